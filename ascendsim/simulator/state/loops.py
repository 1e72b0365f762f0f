"""A lane loop is named by a number, which holds its operation, its two dtypes and the form of its operands."""

from ..jit.formulas import Packing, formula
from ..target.dtypes import CODES

# Forms: two tensors; a tensor and the core's scalar operand; that scalar alone; two tensors and the destination.
TENSORS, WITH_SCALAR, ONLY_SCALAR, ACCUMULATING = FORMS = range(4)
MAX_OPERATIONS = 512

_LOOP = Packing(form=len(FORMS), source=CODES, target=CODES, operation=MAX_OPERATIONS)
LOOPS = _LOOP.words
form_of, source_of, target_of, operation_of = map(_LOOP.field, ("form", "source", "target", "operation"))


@formula
def loop_of(operation: int, target: int, source: int, form: int) -> int:
    return _LOOP.pack(operation=operation, target=target, source=source, form=form)


@formula
def has_second_tensor(loop: int) -> bool:
    return (form_of(loop) == TENSORS) | (form_of(loop) == ACCUMULATING)
