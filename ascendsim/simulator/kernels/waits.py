"""The vendor's usual three lines of a wait."""

from ..language import Core, helper


@helper
def wait(core: Core, source: int, target: int) -> None:
    """Hold `target` until `source` has finished all that it has been given."""
    event = core.fetch_event_id(source, target)
    core.set_flag(source, target, event)
    core.wait_flag(source, target, event)
