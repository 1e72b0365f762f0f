"""What the machine needs of a kernel, in whatever language it is written."""

from collections.abc import Callable
from typing import Any, Self

from ...chips import Chip
from ...findings import Finding
from ..state.dialects import PYTHON, Dialect
from ..target.cores import AI_CORE, TRITON_PROGRAM, VECTOR_CORE, VECTOR_ONLY, CoreKind, Mix

Entry = Callable[..., None]  # of a Core and the launch's arguments


class NeedsOtherCores(Exception):
    """Raised by a kernel that names its cores in its own first statement. The launch starts again on those."""

    def __init__(self, mix: Mix) -> None:
        self.mix = mix


class Launchable:
    name: str
    function: Entry  # runs a block as plain Python
    architecture: int | None
    auto_sync: bool
    flushes_cache: bool
    pipes: bool
    mix: Mix = VECTOR_ONLY
    dialect: Dialect = PYTHON
    assumptions: tuple[str, ...] = ()  # sentences for the plan, on how it was built

    @property
    def _core_kind(self) -> CoreKind:
        return AI_CORE if self.mix.cubes else VECTOR_CORE if self.pipes else TRITON_PROGRAM

    def parameter_names(self, count: int) -> list[str]:
        """What the kernel calls that many arguments after the core."""
        return [f"argument {position}" for position in range(count)]

    def for_chip(self, chip: Chip) -> Self:
        """The kernel as it is built for that chip."""
        return self

    def around_launch(
        self, device: Any, arguments: tuple[Any, ...], proceed: Callable[[tuple[Any, ...]], None]
    ) -> None:
        """`proceed` runs the blocks. A front end may change their arguments, or the process that they run in."""
        __tracebackhide__ = True
        proceed(arguments)

    def _entry(self, arguments: tuple[Any, ...], largest: int) -> Entry:
        """What to call with a core and these arguments, whose largest tensor has that many elements."""
        return self.function

    def _remark(self, entry: Entry) -> Finding | None:
        """A note on how a launch is run."""
        return None
