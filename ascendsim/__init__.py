"""A bit-for-bit CPU simulator and sanitizer for Huawei Ascend NPU vector kernels."""

from . import npu, reference, simulator
from .arrays import placeholder
from .chips import Chip
from .defects import Defect
from .determinism import Determinism, check_determinism
from .findings import Finding, KernelError, KernelWarning, Kind
from .judging.deciding import judge
from .judging.verdicts import Verdict, VerdictKind
from .operators import Operator, plan, simulate, vendor_defects
from .profiles import Advice, AdviceKind, Profile
from .results import Plan, Run

__all__ = [
    "Advice",
    "AdviceKind",
    "Chip",
    "Defect",
    "Determinism",
    "Finding",
    "KernelError",
    "KernelWarning",
    "Kind",
    "Operator",
    "Plan",
    "Profile",
    "Run",
    "Verdict",
    "VerdictKind",
    "check_determinism",
    "judge",
    "npu",
    "placeholder",
    "plan",
    "reference",
    "simulate",
    "simulator",
    "vendor_defects",
]
