"""Why a kernel does not compile."""

from ...findings import Location


class CompilationError(Exception):
    """A kernel breaks one of Triton's rules, or uses what is not modelled. `location` is the line."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(f"{location}: {message}\n    {location.source}" if location else message)
        self.location = location


class OutOfResources(Exception):
    """What Triton raises for a block that does not fit. Here that is a finding, so only users' code names this."""
