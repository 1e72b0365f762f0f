from ....defects import Defect
from ....findings import Kind

DEFECTS = (
    Defect(
        name="simt_flat_operand",
        trigger=(
            "SIMT, and an operand of `index_expr` is laid out unlike `index`, or another operand of `post_expr` is "
            "not dense: a bias row."
        ),
        effect=(
            "Threads ignore an operand's own strides and read it at the index's or the output's offset, "
            "so they get other elements, or read past its end."
        ),
        repair="Each such operand is read through its own strides.",
        upstream="Not fixed; pull request 1783 mended only the arrays that `post_expr` shares with `index_expr`.",
        symptoms=(Kind.OUT_OF_BOUNDS_READ, Kind.UNINITIALIZED),
    ),
    Defect(
        name="simt_magic_overflow",
        trigger="SIMT with 32-bit addresses, over 2**31 positions, and a divisor that is no power of two.",
        effect=(
            "The sum inside the magic division wraps, so that 3221225472 / 3 gives 0, "
            "and late positions read other elements."
        ),
        repair="Such shapes get 64-bit addresses.",
        symptoms=(Kind.INTEGER_WRAP, Kind.OUT_OF_BOUNDS_READ, Kind.UNINITIALIZED),
    ),
)
