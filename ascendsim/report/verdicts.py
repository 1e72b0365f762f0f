"""The names under which release 0.1 pickled a verdict. They live in `judging`."""

from ..judging.verdicts import Element, Method, Verdict, VerdictKind

__all__ = ["Element", "Method", "Verdict", "VerdictKind"]
