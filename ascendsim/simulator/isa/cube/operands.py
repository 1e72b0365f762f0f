"""Where the cube unit's operands must lie, and what their elements are."""

from ....findings import Kind
from ...checks.bounds import MISALIGNED
from ...checks.legality import OTHER_KIND_OF_CORE, refuse_operand, require, rule
from ...checks.problems import problem, report_on
from ...jit.elements import size_of
from ...jit.formulas import column
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.cube import KNOWN_MATRICES
from ...state.handles import Tensor
from ...target import narrow_formats
from ...target.dtypes import UINT8
from ...target.memories import BIAS_TABLE, BLOCK, FIXPIPE_BUFFER, FRACTAL, GM, L0A, L0B, L0C, MEMORIES, MEMORY_NAMES
from ..rules import Range
from .staging import NIBBLE_BITS

# What a tensor's bytes hold. The machine has no dtype for the others, so their tensors are of uint8.
AS_TYPED, PACKED_INT4, FLOAT8_E4M3, FLOAT8_E5M2, HIFLOAT8, FLOAT4_E2M1, FLOAT4_E1M2 = ELEMENT_FORMATS = range(7)
NARROW_FORMAT_OF = {
    PACKED_INT4: narrow_formats.INT4,
    FLOAT8_E4M3: narrow_formats.E4M3,
    FLOAT8_E5M2: narrow_formats.E5M2,
    HIFLOAT8: narrow_formats.HIFLOAT8,
    FLOAT4_E2M1: narrow_formats.E2M1,
    FLOAT4_E1M2: narrow_formats.E1M2,
}
FORMAT = Range(AS_TYPED, ELEMENT_FORMATS[-1], "element format")
BYTE_FIELD, SHORT_FIELD, WORD_FIELD = Range(0, 255), Range(0, 65535), Range(0, (1 << 32) - 1)
EXTENT = Range(0, 4095)
SUM_BYTES = 4
SUM_ROW = 64  # bytes in a row of a fractal of L0C

_BOUNDARIES = {GM: 1, L0A: FRACTAL, L0B: FRACTAL, L0C: SUM_ROW, BIAS_TABLE: 64, FIXPIPE_BUFFER: 128}
_boundary_of = column(_BOUNDARIES.get(memory, BLOCK) for memory in range(MEMORIES))

WRONG_MEMORY = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, given, allowed: (
        f"{event.instruction} needs {event.tensor} in "
        f"{' or '.join(name for memory, name in enumerate(MEMORY_NAMES) if allowed >> memory & 1)}, "
        f"not in {MEMORY_NAMES[given]}"
    ),
)
TOO_LARGE = problem(
    Kind.ILLEGAL_INSTRUCTION,
    lambda event, length, memory: (
        f"{event.instruction} takes {length} bytes of {MEMORY_NAMES[memory]}, "
        f"which holds {event.state.memories[memory].capacity}"
    ),
)
NOT_BYTES = rule("takes packed elements only in tensors of uint8")


@inlined
def require_cube(core: State) -> None:
    require(core, core.is_cube != 0, OTHER_KIND_OF_CORE())


@routine
def require_boundary(tensor: Tensor, boundary: int) -> None:
    past = (tensor.address - tensor.region.floor) & (boundary - 1)
    if past:
        report_on(tensor, MISALIGNED(past=past, boundary=boundary))


@routine
def require_in(tensor: Tensor, allowed: int) -> None:
    """In one of these memories, which have a bit each, and on that memory's boundary."""
    memory = tensor.region.memory
    if not allowed >> memory & 1:
        refuse_operand(tensor.core, WRONG_MEMORY(memory, allowed), tensor.region, tensor.address)
    require_boundary(tensor, _boundary_of(memory))


@inlined
def require_room(core: State, memory: int, length: int) -> None:
    require(core, length <= core.memories[memory].capacity, TOO_LARGE(length, memory))


@inlined
def element_bits(tensor: Tensor, form: int) -> int:
    require(tensor.core, form == AS_TYPED or tensor.code == UINT8, NOT_BYTES())
    return NIBBLE_BITS if form == PACKED_INT4 or form >= FLOAT4_E2M1 else 8 * size_of(tensor.code)


@routine
def note_matrix(
    tensor: Tensor, rows: int, columns: int, width: int, row_stride: int, column_stride: int, is_transposed: bool
) -> None:
    """For printing. The strides are in bytes, from a fractal to the one below it and to the one beside it."""
    cube = tensor.core.cube
    matrix = cube.matrices[cube.matrix_count % KNOWN_MATRICES]
    cube.matrix_count += 1
    matrix.start, matrix.rows, matrix.columns, matrix.width = tensor.address, rows, columns, width
    matrix.row_stride, matrix.column_stride, matrix.is_transposed = row_stride, column_stride, is_transposed
