"""What a project's host code makes of one call: its outputs' dtypes and shapes, and then its tiling."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import as_array
from ...chips import Chip
from ...findings import Finding, KernelError, Kind, Location
from ..errors import BuildError, NotModelledError
from .binding import DETERMINISTIC, FORMATS, Reference, fitting, members
from .definitions import Combination, Form, Parameter
from .formats import Formats
from .host import Host, Tensor, Tensors, logged_errors
from .toolkit import CODE_OF, DATA_TYPES, FORMAT_NAMES, ND, dtype_name

Shape = tuple[int, ...]
_INVALID_KEY = 2**64 - 1
_MOST_BLOCKS = 65535


@dataclass(frozen=True, kw_only=True)
class Tiling:
    """`outputs` has each output's shapes: none, one, or a list's. A computed shape is the largest that it can be."""

    combination: Combination
    outputs: Sequence[Sequence[Shape]]
    key: int
    data: bytes
    blocks: int
    blocks_line: Location | None
    schedule_mode: int
    workspace_bytes: int
    deterministic: bool
    reasons: tuple[str, ...]


class Call:
    def __init__(
        self, host: Host, chip: Chip, arguments: Mapping[str, Any], reference: Reference, updates: Sequence[str]
    ) -> None:
        self._host, self._definition, self._chip = host, host.definition, chip
        self._arguments, self._reference = arguments, reference
        self._changed = host.definition.changed_inputs(updates)
        self._reasons: list[str] = []
        given = arguments.get(FORMATS)  # unless the operator has a parameter of that name
        self._formats = Formats(host.definition, given if isinstance(given, Mapping) else {})

    def _given(self, parameter: Parameter) -> tuple[Any, ...]:
        return members(self._arguments.get(parameter.key))

    def _ask(self, question: str, combination: Combination, shapes: Sequence[Sequence[Shape]]) -> dict[str, Any]:
        __tracebackhide__ = True
        combination = self._formats.seen_by_host(combination)
        inputs: Tensors = [
            [
                Tensor(form, it.shape or (1,) * parameter.is_scalar, it.tobytes() if self._host.reads(at) else None)
                for it in self._given(parameter)
            ]
            for at, (parameter, form) in enumerate(zip(self._definition.inputs, combination.inputs, strict=True))
        ]
        outputs = [
            [Tensor(form, shape) for shape in its] for form, its in zip(combination.outputs, shapes, strict=True)
        ]
        attributes = [(it, self._arguments[it.key]) for it in self._definition.attributes]
        return self._host.ask(question, self._chip, inputs, outputs, attributes, bool(self._arguments[DETERMINISTIC]))

    @cached_property
    def _counts(self) -> list[int]:
        """A list of outputs that was not given is as long as the first list of inputs, or else as the reference's."""
        lists = [len(self._given(it)) for it in self._definition.inputs if it.is_list]
        counts: list[int | None] = [
            len(self._given(it)) if it.key in self._arguments else next(iter(lists), None) if it.is_list else 1
            for it in self._definition.outputs
        ]
        if None in counts and (not self._reference.function or counts.count(None) > 1):
            key = self._definition.outputs[counts.index(None)].key
            raise ValueError(
                f"{key} is a list of outputs of no known length; pass {key}=[lang.Output(shape, dtype), ...]"
            )
        return [len(self._expected) - sum(filter(None, counts)) if it is None else it for it in counts]

    @cached_property
    def _expected(self) -> list[np.ndarray]:
        """The reference's outputs. Where op_host is silent we allocate for these, as an aclnn caller would."""
        result = self._reference(**self._arguments)
        arrays = [as_array("the reference's result", it) for it in (result if isinstance(result, tuple) else [result])]
        return arrays[: len(arrays) - sum(len(self._given(it)) for it in self._changed)]

    def _has_expected(self) -> bool:
        return self._reference.function is not None and len(self._expected) == sum(self._counts)

    def _by_output(self, flat: Sequence[Any]) -> list[list[Any]]:
        ends = np.cumsum(self._counts, dtype=int)
        return [list(flat[end - count : end]) for count, end in zip(self._counts, ends, strict=True)]

    def _blank(self) -> list[list[Shape]]:
        return [[()] * count for count in self._counts]

    def _combination(self) -> Combination:
        """Where the inputs leave the outputs' dtypes open, InferDataType decides, and failing that the reference."""
        __tracebackhide__ = True
        found = sorted(
            self._formats.fitting(fitting(self._definition, self._arguments)),
            key=lambda it: (
                any(form.dtype not in DATA_TYPES for form in it.outputs),
                sum(form.format != ND for form in (*it.inputs, *it.outputs)),
            ),
        )

        def dtypes(combination: Combination) -> list[int]:
            return [
                form.dtype for form, count in zip(combination.outputs, self._counts, strict=True) for _ in range(count)
            ]

        if any(dtypes(it) != dtypes(found[0]) for it in found) and self._host.owner_of("dtypes"):
            inferred = self._ask("dtypes", found[0], self._blank())["dtypes"]
            found = [it for it in found if dtypes(it) == inferred] or found
        if any(dtypes(it) != dtypes(found[0]) for it in found):
            expected = [CODE_OF.get(it.dtype) for it in self._expected] if self._has_expected() else None
            found = [it for it in found if dtypes(it) == expected] or found
            source = "the reference's" if dtypes(found[0]) == expected else "the first that the definition lists"
            self._reasons.append(f"op_host leaves the outputs' dtypes open, so they are {source}.")
        return found[0]

    def _known_shapes(self, output: Parameter) -> list[Shape] | None:
        return [it.shape for it in self._given(output)] if output.key in self._arguments else None

    def _fallback(self, output: Parameter, position: int) -> list[Shape]:
        """For an output whose shape no InferShape gives."""
        inputs, count = [it for it in self._definition.inputs if self._given(it)], self._counts[position]
        followed = next((it for it in inputs if it.name == output.shape_of), None)
        if not followed and not output.is_computed and self._has_expected():
            self._reasons.append(f"op_host gives no shape for {output.key}, so it has the reference's.")
            return [it.shape for it in self._by_output(self._expected)[position]]
        source = followed or max(inputs, key=lambda it: self._given(it)[0].size, default=None)
        if not source or len(self._given(source)) != count:
            raise ValueError(f"op_host gives no shape for {output.key}; pass {output.key}=lang.Output(shape, dtype)")
        if not followed:
            self._reasons.append(f"op_host gives no shape for {output.key}, so it has that of {source.key}.")
        return [it.shape for it in self._given(source)]

    def _shapes(self, combination: Combination) -> list[list[Shape]]:
        __tracebackhide__ = True
        outputs = self._definition.outputs
        shapes = [self._known_shapes(it) for it in outputs]
        for question in ("shapes", "ranges"):  # a range gives the room for a shape that is computed
            if None in shapes and self._host.owner_of(question):
                answer = self._by_output(self._ask(question, combination, self._blank())["shapes"])
                for at, inferred in enumerate(answer):
                    if shapes[at] is None and all(extent >= 0 for shape in inferred for extent in shape):
                        shapes[at] = list(map(tuple, inferred))
        return [self._fallback(outputs[at], at) if it is None else it for at, it in enumerate(shapes)]

    def _require_modelled(self, output: Parameter, form: Form) -> None:
        if form.dtype not in DATA_TYPES and self._arguments.get(output.key) is not False:
            raise NotModelledError(
                f"ascendsim does not model an output of {dtype_name(form.dtype)}, as {output.key} is"
            )

    def tiling(self) -> Tiling:
        __tracebackhide__ = True
        definition = self._definition
        if not self._host.owner_of("tiling"):
            raise BuildError(f"no host file registers a tiling function for {definition.op_type} on {self._chip}")
        combination = self._combination()
        for output, form in zip(definition.outputs, combination.outputs, strict=True):
            self._require_modelled(output, form)
        if formats := {FORMAT_NAMES[it.format] for it in combination.inputs if it.format != ND}:
            self._reasons.append(f"The arrays are taken to be in {' and '.join(sorted(formats))} as they are.")
        if not definition.names_the_chip:
            self._reasons.append("The definition has no AddConfig for this chip, so the vendor would not build it.")
        shapes = self._shapes(combination)
        answer = self._ask("tiling", combination, shapes)
        line = Location(*answer["blocks_line"]) if answer["blocks_line"][0] else None
        is_empty = bool(shapes) and not any(math.prod(shape) for its in shapes for shape in its)
        if answer["key"] == _INVALID_KEY:
            raise KernelError(f"the tiling of {definition.op_type} made no valid tiling key{logged_errors(answer)}")
        if not (answer["blocks"] or is_empty) or answer["blocks"] > _MOST_BLOCKS:
            what = f"sets {answer['blocks']} blocks" if line else "never calls SetBlockDim"
            message = f"the tiling of {definition.op_type} {what}, and a launch takes from 1 to {_MOST_BLOCKS}"
            finding = Finding(kind=Kind.ILLEGAL_INSTRUCTION, message=message, location=line)
            raise KernelError(str(finding), (finding,))
        return Tiling(
            combination=combination,
            outputs=shapes,
            key=answer["key"],
            data=bytes(answer["data"]),
            blocks=answer["blocks"],
            blocks_line=line,
            schedule_mode=answer["schedule_mode"],
            workspace_bytes=answer["workspace"],
            deterministic=bool(self._arguments[DETERMINISTIC]),
            reasons=tuple(self._reasons),
        )
