"""An integer lane that wrapped or was rounded is a finding where it becomes an address or a length. A hash is not.

A scalar carries no mark once a kernel holds it as a plain number. So the read is noted, and `runtime.second_looks`
runs the kernel again with such numbers shifted, to see whether any access moves with them.
"""

from ...findings import Kind
from ..jit.formulas import formula
from ..jit.memory import shift_down, wrapping_add, wrapping_multiply
from ..jit.routine import routine
from ..state.cores import State
from ..state.launches import SITE_DIGESTS
from ..state.origins import WRAPPED, Origin
from ..state.regions import Region
from ..state.requests import Ask, ask
from ..state.sites import label_name, site_at
from ..target.dtypes import NUMPY_DTYPES
from .problems import HASH_FACTOR, problem, report
from .undefined import origin_of

KINDS = {True: Kind.INTEGER_WRAP, False: Kind.LOSSY_CAST}  # by whether the integer wrapped


def describe_loss(origin: Origin, user: str) -> str:
    site = site_at(origin.site)
    maker, dtype = site.instruction if site else "an instruction", NUMPY_DTYPES[origin.code]
    loss = f"wraps around in {dtype}" if origin.reason == WRAPPED else f"rounds an integer that {dtype} cannot hold"
    where = f", in {label_name(origin.label)}[{origin.first}]" if origin.label else ""
    return f"{maker} {loss}{where}, and {user} takes the result as an address or a length; use a wider dtype"


_WRAPPED_ADDRESS, _ROUNDED_ADDRESS = (
    problem(kind, lambda event, mark: describe_loss(origin_of(event, mark), event.other_instruction))
    for kind in KINDS.values()
)


@routine
def report_lossy_address(core: State, region: Region, address: int, mark: int) -> None:
    """The finding is at the line that lost the integer."""
    origin, user = core.launch.origins.entries[mark], core.site
    occurrence = _WRAPPED_ADDRESS(mark, other=user) if origin.reason == WRAPPED else _ROUNDED_ADDRESS(mark, other=user)
    core.site = origin.site if origin.site else user
    report(core, occurrence, region, address)
    core.site = user


@routine
def release_lossy_scalar(core: State, bits: int, mark: int) -> int:
    """The bits with which it becomes a plain number."""
    experiment, origin = core.launch.experiment, core.launch.origins.entries[mark]
    if experiment.address:
        return wrapping_add(bits, experiment.shift) if experiment.site == origin.site else bits
    if not origin.is_released:
        origin.is_released, core.request.mark = 1, mark
        ask(core, Ask.LOSSY_SCALAR.value)
    return bits


@formula
def _mixed(digest: int, word: int) -> int:
    return (digest ^ digest >> 32 ^ word) * HASH_FACTOR


@routine
def digest_access(core: State, region: Region, address: int, length: int) -> None:
    experiment = core.launch.experiment
    digests, step = experiment.digests, _mixed(_mixed(core.serial, core.site), core.threads.item)
    is_new_step, experiment.last_step = step != experiment.last_step, step
    if is_new_step:
        experiment.path = _mixed(experiment.path, core.site)
    slot = shift_down(wrapping_multiply(core.site, HASH_FACTOR), 40)
    for probe in range(SITE_DIGESTS):
        entry = digests[(slot + probe) % SITE_DIGESTS]
        if entry.site == core.site or entry.site == 0:
            entry.site, entry.count = core.site, entry.count + is_new_step
            entry.digest = _mixed(_mixed(entry.digest, address - region.base), length)
            return
