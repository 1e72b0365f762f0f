from hypothesis import strategies as st

from ...chips import CHIPS, Chip
from ...operators import Operator, find_operator

_UB_STEP = 256
_REAL_CHIPS = sorted({(chip.cores, chip.ub_bytes): chip for chip in reversed(CHIPS.values())}.values(), key=str)
_MOST_CORES = max(chip.cores for chip in _REAL_CHIPS)
_MOST_UB_BYTES = max(chip.ub_bytes for chip in _REAL_CHIPS)


@st.composite
def _chips(
    draw: st.DrawFn, real: list[Chip], min_cores: int, max_cores: int, min_ub_bytes: int, max_ub_bytes: int
) -> Chip:
    # A real chip draws the two numbers too, so that shrinking can trade it for a made-up one and keep the data.
    is_real = draw(st.integers(0, 4)) == 4
    cores = draw(st.integers(min_cores, min(max_cores, min_cores + draw(st.sampled_from((3, 3, 15, max_cores))))))
    room = (max_ub_bytes - min_ub_bytes) // _UB_STEP
    steps = draw(st.integers(0, min(room, draw(st.sampled_from((16, 128, room))))))
    if is_real and real:
        return real[(cores + steps) % len(real)]
    return Chip(cores, min_ub_bytes + steps * _UB_STEP)


def chips(
    operator: str | Operator | None = None,
    *,
    min_cores: int = 1,
    max_cores: int = _MOST_CORES,
    min_ub_bytes: int = 8192,
    max_ub_bytes: int = _MOST_UB_BYTES,
) -> st.SearchStrategy[Chip]:
    """Real chips that can run `operator`, and made-up ones. They shrink to the fewest cores and the least UB.

    Most are small, since a small chip reaches the edges of its tiles with little data.
    """
    Chip(min_cores, min_ub_bytes), Chip(max_cores, max_ub_bytes)  # which refuses what is out of range
    if min_cores > max_cores:
        raise ValueError(f"min_cores is {min_cores}, which is more than max_cores, {max_cores}")
    if min_ub_bytes > max_ub_bytes:
        raise ValueError(f"min_ub_bytes is {min_ub_bytes}, which is more than max_ub_bytes, {max_ub_bytes}")
    architecture = None if operator is None else find_operator(operator).architecture
    real = [
        chip
        for chip in _REAL_CHIPS
        if architecture in (None, chip.architecture)
        and min_cores <= chip.cores <= max_cores
        and min_ub_bytes <= chip.ub_bytes <= max_ub_bytes
    ]
    return _chips(real, min_cores, max_cores, min_ub_bytes, max_ub_bytes)


def real_chips(usual: Chip) -> st.SearchStrategy[Chip]:
    """One of each size in the architecture of `usual`."""
    others = (it for it in _REAL_CHIPS if it.architecture == usual.architecture and it.cores != usual.cores)
    return st.sampled_from([usual, *others])
