"""The dispatch mode: it sees each aten call below autograd, and so sees backward passes too."""

import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from ..arrays import as_flag, as_integer, to_torch
from ..chips import ARCHITECTURES, Chip, resolve_chip
from ..findings import Finding, KernelWarning, Kind, Location
from ..operators import Operator, find_operator
from ..results import Run
from ..simulator.execution import announce, execute, make_plan, unwatched
from .coverage import TRANSLATORS, is_composite, is_indexing
from .records import Fallback, SimulatedCall, is_order_dependent, summarize
from .routes import Route, Routes, translate
from .tensors import Call, alias, borrowed, is_plain, require_writable, tensors_in
from .translation import Translation, require

_NOT_CALLERS = (Path(torch.__file__).parent, Path(__file__).parent)
_TORCHS_OWN = {"aten", "prim", "prims", "profiler"}


def _caller() -> tuple[Location, int]:
    """The nearest line outside torch and this package, and its `stacklevel` from the function that asks."""
    for level, (frame, line) in enumerate(traceback.walk_stack(sys._getframe(1)), 1):
        if not any(map(Path(frame.f_code.co_filename).is_relative_to, _NOT_CALLERS)):
            return Location(frame.f_code.co_filename, line), level
    return Location("<autograd thread>", 0), 1


def _name(function: Any) -> str:
    return str(function._opname if function.namespace == "aten" else function._schema.name)


def _translate(call: Call, route: Route | None) -> Translation:
    if route:
        options = {name: alias(it) for name, it in call.options.items()}
        return translate(route, call.function._schema, list(map(alias, call.args)), options)
    translator = TRANSLATORS.get(_name(call.function).removesuffix("_"))
    if translator is None:
        raise ValueError("no built-in operator does this; route it to one of your own")
    try:
        translation = translator(*call.args, **call.options)
    except (IndexError, RuntimeError) as error:
        raise ValueError(error) from None
    for target in call.written:
        require(target.dtype == call.args[0].dtype, "out has another dtype")
        require_writable(target, call.args if call.outs else call.args[1:])
    return translation


def _with_collision(run: Run, translation: Translation) -> Run:
    """Report colliding indices if the kernel is a stand-in or has failed, since its own order then proves nothing."""
    if not translation.collision or is_order_dependent(run) or not (translation.stand_in or run.findings):
        return run
    found = Finding(kind=Kind.ORDER_DEPENDENT, message=translation.collision, location=_caller()[0])
    is_sum = run.plan.operator == "scatter_add_with_sorted"
    amended = replace(run, notes=(found, *run.notes)) if is_sum else replace(run, findings=(found, *run.findings))
    amended._keep_replay(run._replay())
    return amended


class SimulatorMode(TorchDispatchMode):
    """Within it, torch's indexing, gathering and scattering calls run on the simulated kernels.

    A run with findings warns with `KernelWarning`. Unless they are only of order, the caller gets torch's result.

    chip: by default each operator's own. Calls that need a kernel for another architecture run in torch.
    repaired: mend the catalogued vendor defects.
    schedule: a seed for another legal order of cores and threads.
    routes: for any of torch's operators or a custom one, the Operator, or the Route to one, that is to run it.
    """

    def __init__(
        self,
        chip: Chip | str | None = None,
        *,
        repaired: bool = False,
        schedule: int | None = None,
        routes: Mapping[Any, str | Operator | Route] | None = None,
    ) -> None:
        super().__init__()
        self.runs: list[SimulatedCall] = []
        self.fallbacks: list[Fallback] = []
        self._chip = None if chip is None else resolve_chip(chip, None, "SimulatorMode")
        self._repaired = as_flag("repaired", repaired)
        self._schedule = None if schedule is None else as_integer("schedule", schedule)
        self._routes = Routes(routes)
        self._opaque = Counter[str]()

    def summary(self) -> str:
        """Each call's line and kernel, whether it is order-dependent or hit a defect, and all that was left out."""
        return summarize(self.runs, self.fallbacks, self._opaque, self._routes.unused)

    def _accepted(self, translation: Translation) -> tuple[Operator, dict[str, Any]]:
        """The operator and its arguments. Raises ValueError or TypeError if the chip or host tiling refuses them."""
        operator, arguments = find_operator(translation.operator), borrowed(translation.arguments)
        if self._chip and operator.architecture and self._chip.architecture not in (None, operator.architecture):
            written_for = ARCHITECTURES[operator.architecture]
            raise ValueError(f"{self._chip} cannot run {operator.name}, which is written for the {written_for}")
        return operator, arguments

    def _simulate(self, operator: Operator, arguments: dict[str, Any]) -> Run:
        settings: dict[str, Any] = {"chip": self._chip, "repaired": self._repaired, "schedule": self._schedule}
        with unwatched():
            return execute(operator, (), arguments, **settings, surveying=True)

    def _record(self, function: str, translation: Translation, run: Run, *, routed: bool) -> SimulatedCall:
        caller, stacklevel = _caller()
        is_empty = run.plan.path == "empty" and not routed
        call = SimulatedCall(
            function=function,
            caller=caller,
            plan=run.plan,
            findings=run.findings,
            notes=run.notes,
            stand_in="the call is empty, so no kernel has work to do" if is_empty else translation.stand_in,
            routed=routed,
        )
        self.runs.append(call)
        announce(run)
        if call.findings:
            outcome = "may be wrong, so torch's result is used" if call.discarded else "depends on the order of cores"
            lines = [f"{function}, simulated by {run.plan.operator}, {outcome}:", *map(str, call.findings)]
            lines += [f"The kernel is a stand-in: {call.stand_in}."] if call.stand_in else []
            warnings.warn("\n  ".join(lines), KernelWarning, stacklevel=stacklevel)
        return call

    def _fall_back(self, call: Call, reason: str) -> Any:
        try:
            result = call.in_torch()  # first, because a call that torch refuses is no fallback
        except NotImplementedError as error:
            error.add_note(f"SimulatorMode left the call to torch: {reason}")
            raise
        self.fallbacks.append(Fallback(function=_name(call.function), caller=_caller()[0], reason=reason))
        return result

    def _intercept(self, call: Call, route: Route | None, *, plain: bool) -> Any:
        translation = refusal = None
        try:
            require(plain, "only plain, dense tensors on the CPU are simulated")
            translation = _translate(call, route)
            operator, arguments = self._accepted(translation)
            if route:  # only its tiling may refuse: an error in a user's launch is a bug, and is theirs to see
                make_plan(operator, operator.bind(**arguments), self._chip, self._repaired)
            else:
                run = _with_collision(self._simulate(operator, arguments), translation)
        except (ValueError, TypeError) as error:
            refusal = "; ".join(filter(None, (str(error), translation and translation.collision)))
        if refusal is not None or translation is None:
            return self._fall_back(call, refusal or "")

        run = self._simulate(operator, arguments) if route else run
        outputs = run.outputs
        if self._record(_name(call.function), translation, run, routed=bool(route)).discarded:
            try:
                return call.in_torch()
            except NotImplementedError:
                if not route:
                    raise
            expected = operator.reference(**operator.bind(**arguments))  # a custom operator may exist only on a device
            outputs = tuple(map(np.array, expected if isinstance(expected, tuple) else (expected,)))
        return call.deliver(translation.assemble(*map(to_torch, outputs)), _caller()[1])

    def __torch_dispatch__(
        self, func: Any, types: Sequence[type], args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs, route = kwargs or {}, self._routes.find(func)
        if not (route or is_indexing(func) or is_composite(func)):
            if func.namespace not in _TORCHS_OWN:
                self._opaque[_name(func)] += 1
            return func(*args, **kwargs)
        plain = not types and all(map(is_plain, tensors_in([*args, *kwargs.values()])))
        if plain and not route and is_composite(func):
            with self:
                return func._op_dk(torch.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        if route or is_indexing(func):
            return self._intercept(Call(func, args, kwargs), route, plain=plain)
        return func(*args, **kwargs)
