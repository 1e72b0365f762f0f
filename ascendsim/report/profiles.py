"""A profile in words and tables, which the terminal and the page both show."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rich.console import RenderableType
from rich.filesize import decimal

from ..profiles import Advice, Comparison, Profile
from .terminal import _source_line, counted, describe_chip, fields, plain, section, spaced, table

_MOST_ROWS = 12
_MOST_WAITS = 6
_MOST_OTHERS = 11
_WORDS = ("line", "call", "pipe", "holds", "for", "")  # the headings of the columns that are not numbers


class Sheet(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    left_out: int = 0

    @property
    def numeric(self) -> list[str]:
        return [it for it in self.headings if it not in _WORDS]


def spelled_time(microseconds: float | None) -> str:
    return "-" if microseconds is None else f"{microseconds:,.0f}" if microseconds >= 10 else f"{microseconds:.2g}"


def _bytes(count: int) -> str:
    return decimal(count) if count else "-"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def headline(profile: Profile) -> list[str]:
    """Sentences on the estimate and the bottleneck."""
    if profile.microseconds is None:
        estimate = f"There is no estimate of the time, since {profile.reason}."
    else:
        estimate = f"Estimated time: about {spelled_time(profile.microseconds)} µs. It is a model's, not a measurement."
    limit = ", and memory bandwidth is the limit" * profile.is_memory_bound
    busiest = [f"The busiest pipe is {profile.bottleneck}{limit}."] if profile.bottleneck else []
    return [estimate, *busiest, *profile.caveats]


def _sizes(profile: Profile) -> str:
    sizes = sorted(profile.copies.sizes.items())
    return ", ".join(f"{count:,} of {size:,} to {2 * size - 1:,} bytes" for size, count in sizes)


def facts(profile: Profile) -> Iterator[tuple[str, str]]:
    blocks, copies = profile._blocks, profile.copies
    launches = f" in {profile.launches:,} launches" * (profile.launches > 1)
    ran = f"{len(profile.cores)} ran" + f" {counted(blocks, 'block')}{launches}" * bool(blocks)
    yield "chip", describe_chip(profile.chip)
    yield "cores", f"{ran}; the busiest has {profile.imbalance:.2f} times the mean work"
    yield "global memory", f"{decimal(profile.bytes_read)} read, {decimal(profile.bytes_written)} written"
    if copies.total:
        yield "copies", _sizes(profile)
        unaligned = (
            f"{copies.straddling_rows:,} straddle an extra L2 line, {copies.off_block_rows:,} start off 32 bytes"
        )
        yield (
            "their rows",
            f"{copies.rows:,}: {unaligned if copies.straddling_rows + copies.off_block_rows else 'all aligned'}",
        )
    if profile.lane_fill is not None:
        yield "vector lanes", f"{_percent(profile.lane_fill)} full"
    for name, use in profile.memories.items():
        shares = f"{_percent(use.reserved / use.capacity)} reserved and {_percent(use.written / use.capacity)} written"
        yield name, f"{shares}, of {use.capacity:,} bytes"
    for label, wanted in (("can overlap", True), ("never overlap", False)):
        if pairs := [pair for pair, overlaps in profile.overlaps.items() if overlaps == wanted]:
            yield label, ", ".join(pairs)


def sheets(profile: Profile) -> list[Sheet]:
    pipes = [
        (name, f"{it.instructions:,}", _bytes(it.bytes_read), _bytes(it.bytes_written), spelled_time(it.microseconds))
        for name, it in profile.pipes.items()
    ]
    lines = [
        (
            it.location or "-",
            it.instruction,
            it.pipe or "-",
            f"{it.instructions:,}" if it.instructions else "-",
            _bytes(it.bytes_read + it.bytes_written),
            _percent(it.lane_fill),
            spelled_time(it.microseconds),
        )
        for it in profile.lines
    ]
    waits = [
        (it.location or "-", it.instruction, it.pipe, it.source, spelled_time(it.microseconds)) for it in profile.waits
    ]

    def sheet(title: str, headings: tuple[str, ...], rows: list[Any], most: int = _MOST_ROWS) -> Sheet:
        return Sheet(title, (*headings, "est. µs"), rows[:most], max(0, len(rows) - most))

    every = (
        sheet("Pipes, with the time of the busiest core", ("pipe", "instructions", "read", "written"), pipes),
        sheet("Lines, with the mean time of a core", ("line", "call", "pipe", "times", "moved", "lanes"), lines),
        sheet("Waits, with the mean hold-up of a core", ("line", "call", "holds", "for"), waits, _MOST_WAITS),
    )
    return [it for it in every if it.rows]


def changes(comparison: Comparison) -> Sheet:
    def column(profile: Profile) -> dict[str, str]:
        return {
            "estimated µs": spelled_time(profile.microseconds),
            "busiest pipe": profile.bottleneck or "-",
            "cores": str(len(profile.cores)),
            "busiest core / mean": f"{profile.imbalance:.2f}",
            "read": _bytes(profile.bytes_read),
            "written": _bytes(profile.bytes_written),
            "vector lanes": _percent(profile.lane_fill),
            **{f"{name} instructions": f"{it.instructions:,}" for name, it in profile.pipes.items()},
            **{pair: "can overlap" if it else "never overlap" for pair, it in profile.overlaps.items()},
        }

    first, second = column(comparison.first), column(comparison.second)
    rows = [(name, first.get(name, "-"), second.get(name, "-")) for name in first | second]
    return Sheet(f"{comparison.first.name} against {comparison.second.name}", ("", "first", "second"), rows)


def merged_advice(profile: Profile) -> list[Advice]:
    """Each message once, with all its lines."""
    merged: dict[str, Advice] = {}
    for advice in profile.advice:
        first = merged.setdefault(advice.message, advice)
        if first is not advice and advice.location:
            merged[advice.message] = replace(first, others=(*first.others, advice.location, *advice.others))
    return list(merged.values())


def _render_sheet(sheet: Sheet) -> RenderableType:
    more = [plain(f"and {sheet.left_out:,} more", "dim")] if sheet.left_out else []
    return section(sheet.title, table(sheet.headings, sheet.rows, sheet.numeric), *more)


def _render_advice(advice: Sequence[Advice]) -> RenderableType:
    def one(it: Advice) -> RenderableType:
        rows = [("at", _source_line(it.location)), *(("and", _source_line(line)) for line in it.others[:_MOST_OTHERS])]
        rows += [("", plain(f"and {len(it.others) - _MOST_OTHERS} more", "dim"))] * (len(it.others) > _MOST_OTHERS)
        return section(plain(it.kind, "yellow"), plain(it.message), *([fields(rows)] if it.location else []))

    return section("Advice", *map(one, advice)) if advice else plain("No advice", "bold green")


def render_profile(profile: Profile) -> RenderableType:
    return spaced(
        section(f"Profile of {profile.name}", fields(facts(profile))),
        *map(_render_sheet, sheets(profile)),
        section("Estimate", *map(plain, headline(profile))),
        *([_render_advice(merged_advice(profile))] if profile.pipes else []),
    )


def render_comparison(comparison: Comparison) -> RenderableType:
    return spaced(_render_sheet(changes(comparison)), plain(comparison.message, "bold"))
