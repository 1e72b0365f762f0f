"""What stops C++ from running at all. What goes wrong while it runs is a finding."""


class BuildError(ValueError):
    """The source does not build, or there is no compiler. `output` holds all that the compiler said."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


class NotModelledError(BuildError):
    """The source uses a part of Ascend C that the simulator lacks."""
