"""An SVG drawing. ElementTree writes it, so whatever text goes in stays text."""

import base64
import math
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ..terminal import plain

WIDTH, LEFT, RIGHT = 880, 84, 860
INK, GREY, RULE, PALE = "#1f2933", "#616e7c", "#cbd2d9", "#f0f3f6"
BLUE, LIGHT_BLUE, TEAL, AMBER, VIOLET = "#2f6db3", "#a9c8ec", "#1a8577", "#b26a00", "#7454b8"
RED, LIGHT_RED = "#d1242f", "#fde7e7"
LETTER = 7  # about the width of one, in pixels
MONOSPACE = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace"
_SANS = "system-ui,'Segoe UI',Helvetica,Arial,sans-serif"


@dataclass(frozen=True)
class Picture:
    """A picture that Jupyter shows. `svg` is a whole SVG document."""

    title: str
    caption: str
    svg: str = field(repr=False)

    def _address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg.encode()).decode()}"

    def _repr_svg_(self) -> str:
        return self.svg


class Scale(NamedTuple):
    """Maps the numbers from `start` to `stop` onto the pixels from `low` to `high`."""

    start: int
    stop: int
    low: float = LEFT
    high: float = RIGHT

    def __call__(self, value: float) -> float:
        return self.low + (value - self.start) / max(1, self.stop - self.start) * (self.high - self.low)


def shortened(value: Any, letters: int) -> str:
    text = plain(value).plain
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def round_step(least: float) -> int:
    """The first of 1, 2, 5, 10, 20 and so on that reaches `least`."""
    power = 10 ** math.floor(math.log10(max(least, 1)))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)


def _attribute(value: Any) -> str:
    return f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else str(value)


class Canvas:
    """A picture under its title and caption. `top` is where the drawing may start."""

    def __init__(self, title: str, caption: str) -> None:
        self._title, self._caption = plain(title).plain, plain(caption).plain
        self._root = ElementTree.Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
        self._root.attrib |= {"font-family": _SANS, "font-size": "12", "fill": INK, "aria-label": self._title}
        self.add("rect", width="100%", height="100%", fill="white")
        self.text(16, 24, shortened(title, 90), font_size=15, font_weight=600)
        lines = textwrap.wrap(self._caption, 132, max_lines=4, placeholder="…")
        for at, line in enumerate(lines):
            self.text(16, 43 + 16 * at, line, fill=GREY)
        self.top = 44 + 16 * len(lines)

    def add(self, tag: str, tip: str = "", **attributes: Any) -> ElementTree.Element:
        """`tip` shows when the pointer rests on the shape."""
        named = {name.replace("_", "-"): _attribute(value) for name, value in attributes.items()}
        element = ElementTree.SubElement(self._root, tag, named)
        if tip:
            ElementTree.SubElement(element, "title").text = plain(tip).plain
        return element

    def text(self, x: float, y: float, value: Any, anchor: str = "", **attributes: Any) -> None:
        attributes |= {"text_anchor": anchor} if anchor else {}
        self.add("text", x=x, y=y, **attributes).text = plain(value).plain

    def box(self, left: float, top: float, right: float, bottom: float, fill: str, tip: str = "", **more: Any) -> None:
        """At least a pixel each way, so that nothing is too small to see."""
        self.add("rect", tip, x=left, y=top, width=max(1, right - left), height=max(1, bottom - top), fill=fill, **more)

    def path(self, steps: Iterable[Any], tip: str = "", **attributes: Any) -> None:
        if outline := " ".join(map(_attribute, steps)):
            self.add("path", tip, d=outline, **attributes)

    def line(self, *points: float, stroke: str = RULE, **attributes: Any) -> None:
        self.path(("M", *points), stroke=stroke, fill="none", **attributes)

    def axis(self, scale: Scale, y: float, name: str) -> None:
        """A ruler under a drawing, which takes 20 pixels."""
        room = LETTER * len(f"{scale.stop:,}") + 14
        step = round_step((scale.stop - scale.start) * max(room, 60) / (scale.high - scale.low))
        inner = range(-(-scale.start // step) * step, scale.stop, step)
        self.text(LEFT - 14, y + 17, name, "end", fill=GREY)
        self.line(scale.low, y, scale.high, y, stroke=GREY)
        for value in (*(it for it in inner if scale(it) < scale.high - 1.3 * room), scale.stop):
            self.line(scale(value), y, scale(value), y + 4, stroke=GREY)
            self.text(scale(value), y + 17, f"{value:,}", "end" if value == scale.stop else "middle", fill=GREY)

    def legend(self, y: float, entries: Iterable[tuple[str, str]]) -> None:
        x = LEFT
        for colour, meaning in entries:
            self.box(x, y - 10, x + 12, y + 2, colour)
            self.text(x + 17, y, meaning, fill=GREY)
            x += 30 + LETTER * len(meaning)

    def finish(self, height: float) -> Picture:
        self._root.attrib |= {"width": str(WIDTH), "height": f"{height:.0f}", "viewBox": f"0 0 {WIDTH} {height:.0f}"}
        return Picture(self._title, self._caption, ElementTree.tostring(self._root, encoding="unicode"))


def remark(title: str, caption: str) -> Picture:
    """In place of a picture that would be empty."""
    canvas = Canvas(title, caption)
    return canvas.finish(canvas.top)
