"""The words in which findings speak to a kernel's author."""

from collections.abc import Sequence

from ...findings import Finding


class Dialect:
    """Python's. Another front end overrides what its language says differently."""

    block = "core"
    core_race_repair = "put sync_all() between them, or give it one owner"
    thread_race_repair = "put a thread barrier between them, or use an atomic"
    l2_bypass = "call bypass_l2() on the tensor"
    budget_advice = "if it does end, launch with a larger `budget`"

    def name(self, instruction: str) -> str:
        """What the language calls one of the registry's instructions."""
        return instruction

    def wait(self, source: str, target: str) -> str:
        """Code that holds the pipe `target` until `source` is done."""
        return f"set_flag({source}, {target}), wait_flag({source}, {target})"

    def barrier(self, pipe: str) -> str:
        return f"pipe_barrier({pipe})"

    def amend(self, finding: Finding, earlier_notes: Sequence[Finding]) -> Finding:
        """Add what only the front end knows, such as a note that is the finding's likely cause."""
        return finding


PYTHON = Dialect()
