from ...chips import ARCHITECTURES, CHIPS, DEFAULT_CHIPS, Chip
from ...operators import OPERATORS
from ...report.terminal import fields, section, spaced, table
from ..console import finish
from ..options import AsJson


def _operators_on(architecture: int | None) -> list[str]:
    return [name for name, operator in OPERATORS.items() if operator.architecture in (None, architecture)]


def _family(architecture: int) -> list[tuple[int, str, str]]:
    alike: dict[tuple[int, int], list[Chip]] = {}
    for chip in CHIPS.values():
        if chip.architecture == architecture:
            alike.setdefault((chip.cores, chip.ub_bytes), []).append(chip)
    return [(cores, f"{ub_bytes:,}", " ".join(map(str, chips))) for (cores, ub_bytes), chips in sorted(alike.items())]


def command(as_json: AsJson = False) -> None:
    """List the named chips, and the operators that run on each."""
    families = [
        section(
            f"{name} architecture",
            fields([("runs", ", ".join(_operators_on(architecture))), ("default", DEFAULT_CHIPS[architecture])]),
            table(("cores", "UB bytes", "names"), _family(architecture), numeric=("cores", "UB bytes")),
        )
        for architecture, name in ARCHITECTURES.items()
    ]
    chips = [{**vars(chip), "operators": _operators_on(chip.architecture)} for chip in CHIPS.values()]
    finish({"chips": chips}, spaced(*families, "Any operator runs on --chip CORES,UB_BYTES."), as_json=as_json)
