"""Chip profiles.

Cores and UB sizes are from the platform files of CANN's `runtime` (681ef7610), and the names from torch_npu's
`NpuVariables.cpp` (9e73e708a). The SIMT cache is from the programming guide in `asc-devkit` (0da921b91).
Only `asc-devkit` names the 950PR_957bx, 950PR_958a and 950DT_9582x, so they have the figures of their series.
"""

import difflib
from dataclasses import dataclass, field
from numbers import Integral

ASCEND_910B = 2201
ASCEND_950 = 3510
ARCHITECTURES = {ASCEND_910B: "910B", ASCEND_950: "950"}

MAX_CORES = 1024
MAX_UB_BYTES = 4 * 2**20
SIMT_CACHE_BYTES = 32768  # the least that a SIMT kernel must leave free on a 950
_UNREPORTED_UB_BYTES = {ASCEND_910B: 256, ASCEND_950: 0}


@dataclass(frozen=True)
class Chip:
    """A chip: its vector cores, and the bytes of Unified Buffer that it reports to host tiling.

    One made from these two numbers takes the architecture of whatever kernel it runs, with all of `ub_bytes` usable.
    """

    cores: int
    ub_bytes: int
    name: str | None = field(default=None, kw_only=True)
    architecture: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for argument, most in (("cores", MAX_CORES), ("ub_bytes", MAX_UB_BYTES)):
            value = getattr(self, argument)
            if not isinstance(value, Integral) or isinstance(value, bool):
                raise TypeError(f"{argument} must be an integer, not {value!r}")
            if not 1 <= int(value) <= most:
                raise ValueError(f"{argument} must be from 1 to {most}, not {value}")
            object.__setattr__(self, argument, int(value))
        if self.architecture not in (None, *ARCHITECTURES):
            raise ValueError(f"architecture must be one of {list(ARCHITECTURES)}, not {self.architecture!r}")

    @staticmethod
    def named(name: str) -> "Chip":
        """The profile of a SoC, by the name that torch_npu reports, in any case of letters."""
        if name.lower() not in _BY_LOWER_CASE:
            close = [str(_BY_LOWER_CASE[it]) for it in difflib.get_close_matches(name.lower(), _BY_LOWER_CASE, n=3)]
            hint = f"; did you mean {', '.join(close)}?" if close else "."
            raise ValueError(f"chip {name!r} is not known{hint} `ascendsim chips` lists them")
        return _BY_LOWER_CASE[name.lower()]

    def __str__(self) -> str:
        return self.name or f"a chip with cores={self.cores} and ub_bytes={self.ub_bytes}"


_PROFILES = (
    (ASCEND_910B, 48, 196352, "910B1 910B2 910B2C 910_9381 910_9382 910_9391 910_9392"),
    (ASCEND_910B, 40, 196352, "910B3 910B4 910B4-1 910_9362 910_9363 910_9372"),
    (ASCEND_950, 8, 253952, "950PR_950z"),
    (ASCEND_950, 16, 253952, "950DT_950x 950DT_950y"),
    (ASCEND_950, 56, 253952, "950PR_9579 950PR_957b 950PR_957bx 950PR_957c 950PR_957d"),
    (ASCEND_950, 56, 253952, " ".join(f"950DT_{number}" for number in range(9571, 9579))),
    (ASCEND_950, 64, 253952, "950PR_9589 950PR_958a 950PR_958b 950DT_9582x"),
    (ASCEND_950, 64, 253952, " ".join(f"950DT_{number}" for number in range(9581, 9589))),
    (ASCEND_950, 72, 253952, "950PR_9599 950DT_9591 950DT_9592 950DT_9595 950DT_9596 950DT_95A1 950DT_95A2"),
)
CHIPS = {
    f"Ascend{name}": Chip(cores, ub_bytes, name=f"Ascend{name}", architecture=architecture)
    for architecture, cores, ub_bytes, names in _PROFILES
    for name in names.split()
}
_BY_LOWER_CASE = {name.lower(): chip for name, chip in CHIPS.items()}
DEFAULT_CHIPS = {ASCEND_910B: CHIPS["Ascend910B2"], ASCEND_950: CHIPS["Ascend950PR_9589"]}


def ub_capacity(chip: Chip) -> int:
    """The bytes that a kernel's buffers may take."""
    return chip.ub_bytes + (_UNREPORTED_UB_BYTES[chip.architecture] if chip.architecture else 0)


def simt_capacity(chip: Chip) -> int:
    """The same for a kernel that starts SIMT threads."""
    return ub_capacity(chip) - (SIMT_CACHE_BYTES if chip.architecture else 0)


def resolve_chip(chip: Chip | str | None, architecture: int | None, subject: str) -> Chip:
    """The chip for `subject`, which is written for `architecture`, or for any if that is None."""
    if chip is None:
        return DEFAULT_CHIPS[architecture or ASCEND_910B]
    if isinstance(chip, str):
        chip = Chip.named(chip)
    if not isinstance(chip, Chip):
        raise TypeError(f"chip must be a Chip or a chip's name, not {chip!r}")
    if architecture and chip.architecture not in (None, architecture):
        names = ", ".join(name for name, known in CHIPS.items() if known.architecture == architecture)
        raise ValueError(
            f"chip {chip} cannot run {subject}, which is written for the {ARCHITECTURES[architecture]} "
            f"architecture. It runs on a Chip(cores, ub_bytes), or on {names}"
        )
    return chip
