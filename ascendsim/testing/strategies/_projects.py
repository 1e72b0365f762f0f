"""Arguments for an operator project, from a strategy that draws only their shapes."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

from hypothesis import strategies as st

from ...ascendc.projects.binding import fitting
from ...ascendc.projects.definitions import Definition, Parameter
from ...ascendc.projects.toolkit import DATA_TYPES
from ._arrays import draw_values

# A project's reference and tolerance are rarely meant for infinities, or for integers that overflow.
_FLOAT_STYLES, _OTHER_STYLES = ("whole", "spread", "spread"), ("whole",)


def _is_shape(value: Any) -> bool:
    return isinstance(value, tuple) and all(isinstance(it, Integral) for it in value)


def _shapes(parameter: Parameter, value: Any) -> list[tuple[int, ...]] | None:
    """None if the value is an argument already."""
    if _is_shape(value):
        return [value]
    is_listed = parameter.is_list and isinstance(value, list | tuple) and all(map(_is_shape, value))
    return list(value) if is_listed else None


@st.composite
def project_arguments(draw: st.DrawFn, definition: Definition, strategy: st.SearchStrategy[Any]) -> Any:
    """`strategy` draws one shape or length for every required input, or a mapping in which a tuple is a shape."""
    drawn = draw(strategy)
    if isinstance(drawn, Integral):
        drawn = (drawn,)
    if isinstance(drawn, list | tuple) and _is_shape(shape := tuple(drawn)):
        drawn = {it.key: () if it.is_scalar else shape for it in definition.inputs if not it.is_optional}
    if not isinstance(drawn, Mapping):
        return drawn
    wanted = {
        at: shapes for at, it in enumerate(definition.inputs) if (shapes := _shapes(it, drawn.get(it.key))) is not None
    }
    if not wanted:
        return drawn
    rest = {key: value for key, value in drawn.items() if all(definition.inputs[at].key != key for at in wanted)}
    choices = dict.fromkeys(tuple(it.inputs[at].dtype for at in wanted) for it in fitting(definition, rest))
    usable = [codes for codes in choices if all(code in DATA_TYPES for code in codes)]
    if not usable:
        raise ValueError(
            f"{definition.op_type} takes no dtypes that NumPy has, so only the strategy can draw its arrays"
        )
    arrays = {}
    for (at, shapes), code in zip(wanted.items(), draw(st.sampled_from(usable)), strict=True):
        dtype, parameter = DATA_TYPES[code].dtype, definition.inputs[at]
        styles = _OTHER_STYLES if dtype.kind in "iub" else _FLOAT_STYLES
        values = [draw_values(draw, shape, dtype, styles=styles) for shape in shapes]
        arrays[parameter.key] = values if parameter.is_list else values[0]
    return arrays | rest
