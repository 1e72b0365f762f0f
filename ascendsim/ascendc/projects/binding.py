"""A call's arguments, held to the operator's definition."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from ...arrays import as_array, as_flag, is_tensor
from ...lang import InOut, Output
from .definitions import Attribute, Combination, Definition, Parameter
from .formats import checked_formats
from .toolkit import CODE_OF, DATA_TYPES, dtype_name

DETERMINISTIC, FORMATS = "deterministic", "formats"
MOST_AXES = 25  # of the framework's shapes
_MOST_SHOWN = 12  # combinations, in a message
_EMPTY = inspect.Parameter.empty
_ZEROS: dict[str, Any] = {"Int": 0, "Float": 0.0, "Bool": False, "String": ""}
_ACCEPTED: dict[str, Any] = {"Int": Integral, "Float": Real, "Bool": bool | np.bool_ | Integral, "String": str}
_WANTED = {"Int": "an integer", "Float": "a number", "Bool": "True or False", "String": "a string"}


def members(value: Any) -> tuple[Any, ...]:
    """What a parameter was given: no tensor, one, or a list's."""
    return () if value is None or value is False else value if isinstance(value, tuple) else (value,)


def _attribute(name: str, kind: str, value: Any) -> Any:
    if is_tensor(value) or isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if kind.startswith("List"):
        if not isinstance(value, Sequence) or isinstance(value, str):
            raise TypeError(f"{name} is a {kind} attribute, so it takes a list, not {value!r:.60}")
        return [_attribute(f"{name}[{at}]", kind.removeprefix("List"), it) for at, it in enumerate(value)]
    if not isinstance(value, _ACCEPTED[kind]):
        raise TypeError(f"{name} must be {_WANTED[kind]}, not {value!r:.60}")
    if kind == "Int" and not -(2**63) <= value < 2**63:
        raise ValueError(f"{name} must fit an int64, and {value} does not")
    return type(_ZEROS[kind])(value)


def _default(attribute: Attribute) -> Any:
    if attribute.default is None:
        return _EMPTY if attribute.is_required else _ZEROS.get(attribute.kind, [])
    if attribute.kind == "Float":  # 1e-05 as it was written, and not as a float32 holds it
        return float(str(np.float32(attribute.default)))
    return attribute.default


def signature_of(definition: Definition) -> inspect.Signature:
    """Inputs go by position or by name. Attributes, `deterministic`, `formats` and outputs go by name."""
    by_position, by_name = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    parameters: dict[str, inspect.Parameter] = {}
    may_be_absent = False
    for it in definition.inputs:
        may_be_absent |= it.is_optional
        parameters[it.key] = inspect.Parameter(it.key, by_position, default=None if may_be_absent else _EMPTY)
    named = [*((it.key, _default(it)) for it in definition.attributes), (DETERMINISTIC, False), (FORMATS, None)]
    for key, default in (*named, *((it.key, None) for it in definition.outputs)):
        parameters.setdefault(key, inspect.Parameter(key, by_name, default=default))
    return inspect.Signature(list(parameters.values()))


def _has_dtype(value: Any) -> bool:
    return hasattr(value, "dtype")


def fitting(definition: Definition, arguments: Mapping[str, Any]) -> list[Combination]:
    """The combinations that have the dtypes of the arrays given. Raises TypeError if there is none."""
    parameters = (*definition.inputs, *definition.outputs)
    given: dict[int, np.dtype] = {}
    for at, parameter in enumerate(parameters):
        dtypes = {np.dtype(it.dtype) for it in members(arguments.get(parameter.key)) if _has_dtype(it)}
        if len(dtypes) > 1:
            raise TypeError(
                f"the tensors of {parameter.key} must have one dtype, not {' and '.join(sorted(map(str, dtypes)))}"
            )
        if dtypes:
            given[at] = dtypes.pop()

    def codes(combination: Combination) -> tuple[int, ...]:
        return tuple((*combination.inputs, *combination.outputs)[at].dtype for at in given)

    found = [it for it in definition.combinations if codes(it) == tuple(map(CODE_OF.get, given.values()))]
    if not found:
        known = list(dict.fromkeys(f"({', '.join(map(dtype_name, codes(it)))})" for it in definition.combinations))
        shown = ", ".join(known[:_MOST_SHOWN]) + f" and {len(known) - _MOST_SHOWN} more" * (len(known) > _MOST_SHOWN)
        names, dtypes_given = ", ".join(parameters[at].key for at in given), ", ".join(map(str, given.values()))
        raise TypeError(f"{definition.op_type} takes ({names}) as {shown}; not as ({dtypes_given})")
    return found


class Binder:
    """An operator's `bind`. An output that was left out stays out of its result."""

    def __init__(self, definition: Definition) -> None:
        self._definition, self.__signature__ = definition, signature_of(definition)

    def __call__(self, /, *positional: Any, **keywords: Any) -> dict[str, Any]:
        definition = self._definition
        try:
            bound = self.__signature__.bind(*positional, **keywords)
        except TypeError as error:
            raise TypeError(f"{definition.op_type}{self.__signature__}: {error}") from None
        bound.apply_defaults()
        given, converted = bound.arguments, dict[int, np.ndarray]()  # so that one tensor given twice stays one array
        for it in definition.inputs:
            if given[it.key] is None and not it.is_optional:
                raise TypeError(f"{definition.op_type}{self.__signature__}: missing a required argument: {it.key!r}")
        arguments = {it.key: self._tensors(it, given[it.key], converted) for it in definition.inputs}
        arguments |= {it.key: _attribute(it.key, it.kind, given[it.key]) for it in definition.attributes}
        arguments.setdefault(DETERMINISTIC, as_flag(DETERMINISTIC, given[DETERMINISTIC]))
        if FORMATS not in arguments and given[FORMATS] is not None:
            arguments[FORMATS] = checked_formats(definition, given[FORMATS])
        for it in definition.outputs:
            if given[it.key] is False and not it.is_optional:
                raise ValueError(f"{it.key} is not an optional output, so it cannot be left out with False")
            if given[it.key] is not None:
                arguments.setdefault(it.key, given[it.key] is not False and self._tensors(it, given[it.key], converted))
        return self._with_plain_numbers_typed(arguments)

    def _tensors(self, parameter: Parameter, value: Any, converted: dict[int, np.ndarray]) -> Any:
        def one(name: str, item: Any) -> Any:
            is_output = all(parameter is not it for it in self._definition.inputs)
            if is_output and isinstance(item, Output):
                shape = tuple(map(int, np.atleast_1d(item.shape)))
                if min(shape, default=0) < 0:
                    raise ValueError(f"{name} has the shape {shape}, and no extent can be negative")
                return Output(shape, np.dtype(item.dtype))
            if isinstance(item, InOut):
                advice = f"give `ascendc.operator` updates=[{parameter.key!r}] if the kernel changes an input"
                raise TypeError(f"{name} takes an array, not an InOut; {advice}")
            if not is_output and not _has_dtype(item):
                return item
            array = converted.setdefault(id(item), as_array(name, item))
            if array.ndim > MOST_AXES:
                raise ValueError(f"{name} has {array.ndim} axes, and the framework's shapes hold {MOST_AXES}")
            return array

        if value is None or not parameter.is_list:
            return value if value is None else one(parameter.key, list(value) if isinstance(value, tuple) else value)
        if not isinstance(value, list | tuple):
            raise TypeError(f"{parameter.key} is a list of tensors, so it takes a list or a tuple, not {value!r:.60}")
        return tuple(one(f"{parameter.key}[{at}]", it) for at, it in enumerate(value))

    def _with_plain_numbers_typed(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Numbers and lists take their dtypes from the first combination that holds them."""
        inputs = self._definition.inputs
        plain = [at for at, it in enumerate(inputs) if not all(map(_has_dtype, members(arguments[it.key])))]
        if not plain:
            return arguments

        def typed(combination: Combination) -> Iterator[tuple[str, Any]]:
            for at in plain:
                key, code = inputs[at].key, combination.inputs[at].dtype
                if code not in DATA_TYPES:
                    raise TypeError(f"{key} must be {dtype_name(code)}, which NumPy lacks")
                arrays = tuple(as_array(key, it, DATA_TYPES[code].dtype) for it in members(arguments[key]))
                yield key, arrays if inputs[at].is_list else arrays[0]

        problems = []
        for combination in fitting(self._definition, arguments):
            try:
                return arguments | dict(typed(combination))
            except TypeError as error:
                problems.append(error)
        raise problems[0]


class Reference:
    """A user's function, given those arguments that it takes: by name, or else the inputs in their order."""

    def __init__(self, function: Callable[..., Any] | None, definition: Definition) -> None:
        self.function, self._op_type, self._binder = function, definition.op_type, Binder(definition)
        self.__module__ = getattr(function, "__module__", None) or __name__  # where a reproducer looks first
        self._inputs = [it.key for it in definition.inputs]
        known = dict.fromkeys([*self._inputs, *(it.key for it in definition.attributes), DETERMINISTIC])
        try:
            parameters = list(inspect.signature(function).parameters.values()) if function else []
        except ValueError:  # as for np.add, which has no signature
            parameters = [inspect.Parameter("inputs", inspect.Parameter.VAR_POSITIONAL)]
        kinds = {it.kind for it in parameters}
        positional = [it for it in parameters if it.kind in (it.POSITIONAL_ONLY, it.POSITIONAL_OR_KEYWORD)]
        required = [it for it in positional if it.default is _EMPTY]
        named = [it.name for it in parameters if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)]
        strangers = [at for at, it in enumerate(required) if it.name not in known or it.name not in named]
        self._takes_all = inspect.Parameter.VAR_POSITIONAL in kinds
        self._by_position = self._inputs if self._takes_all else list(known)[: max(strangers, default=-1) + 1]
        taken = {*self._by_position, *(it.name for it in positional[: len(self._by_position)])}
        wanted = [it for it in known if it in named or (inspect.Parameter.VAR_KEYWORD in kinds and it != DETERMINISTIC)]
        self._by_name = [it for it in wanted if it not in taken]
        if len(self._by_position) <= max(strangers, default=-1):
            raise TypeError(
                f"reference takes {len(required)} arguments, and {self._op_type} has only {', '.join(known)}"
            )

    def __call__(self, /, *positional: Any, **keywords: Any) -> Any:
        if self.function is None:
            raise ValueError(f"{self._op_type} has no reference; give `ascendc.operator` one, as reference=")
        arguments = self._binder(*positional, **keywords)
        leading = [arguments[it] for it in self._by_position if arguments[it] is not None or not self._takes_all]
        result = self.function(*leading, **{it: arguments[it] for it in self._by_name})
        if not isinstance(result, tuple | list):
            return result
        return tuple(item for it in result for item in (it if isinstance(it, tuple | list) else [it]))
