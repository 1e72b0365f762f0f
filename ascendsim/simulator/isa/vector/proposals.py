"""Sorting and merging of proposals. A proposal is 8 bytes: a score at its start, and a uint32 index in its last 4."""

from ...access import flow
from ...access.memory import read
from ...checks.bounds import require_boundary
from ...checks.legality import require, require_code, rule
from ...jit.elements import size_of
from ...jit.routine import inlined, routine
from ...state.cores import State
from ...state.handles import Tensor, end_of, moved, retyped, skipped, staged
from ...state.settings import MERGED_LISTS
from ...target.dtypes import FLOATS, UINT16, UINT32, UINT64
from ...target.memories import REPEAT
from ...target.pipes import S, V
from ..operands import copy_lanes, fetch_lanes, put_lanes, require_apart, require_operand, zero_lanes
from ..parameters import Params, field_count, fields_of
from ..registry import instruction
from ..rules import MAX_UINT12, Dtypes, Range
from .lane_masks import MAX_REPEATS
from .reducing import MAX, NO_LANE, beats

_PROPOSAL = size_of(UINT64)
_SORTED = REPEAT // _PROPOSAL
_SCORES, _REPEATS = Dtypes(FLOATS, FLOATS), Range(0, MAX_REPEATS)
_LENGTHS = tuple(Range(0, MAX_UINT12, f"lengths[{number}]") for number in range(MERGED_LISTS))

NOT_LISTS = rule(f"takes the lengths of 2 to {MERGED_LISTS} lists")


@routine
def _put_in_doubt(proposal: Tensor, influence: int) -> None:
    """Its place depends on undefined scores. A part that is itself undefined keeps its own origin."""
    for part in range(_PROPOSAL // size_of(UINT16)):
        flow.influenced(skipped(retyped(proposal, UINT16), part), 1, influence)


@instruction(ascend_c="Sort32", pipe=V, dtypes=_SCORES, ranges={"repeats": _REPEATS})
def sort32(core: State, dst: Tensor, scores: Tensor, indices: Tensor, repeats: int) -> None:
    """Sort each 32 scores with their uint32 indices into proposals, the greatest first. Equal ones keep their order."""
    require_code(scores, dst.code)
    require_code(indices, UINT32)
    for tensor in (dst, scores, indices):
        require_operand(tensor)
    keys, labels, proposals = staged(core, 0, dst.code), staged(core, REPEAT, UINT32), staged(core, 2 * REPEAT, UINT64)
    for repeat in range(repeats):
        fetch_lanes(keys, skipped(scores, repeat * _SORTED), _SORTED)
        fetch_lanes(labels, skipped(indices, repeat * _SORTED), _SORTED)
        zero_lanes(proposals, _SORTED)
        for lane in range(_SORTED):
            rank, own = 0, end_of(keys, lane)
            for other in range(_SORTED):
                if other < lane:
                    rank += not beats(dst.code, MAX, own, end_of(keys, other))
                else:
                    rank += beats(dst.code, MAX, end_of(keys, other), own)
            proposal = skipped(proposals, rank)
            copy_lanes(retyped(proposal, dst.code), skipped(keys, lane), 1)
            copy_lanes(skipped(retyped(proposal, UINT32), 1), skipped(labels, lane), 1)
        influence = flow.influence_of(keys, _SORTED)
        for rank in range(_SORTED if influence else 0):
            _put_in_doubt(skipped(proposals, rank), influence)
        put_lanes(skipped(retyped(dst, UINT64), repeat * _SORTED), proposals, _SORTED)


@inlined
def _list(first: Tensor, second: Tensor, third: Tensor, fourth: Tensor, number: int, offset: int) -> Tensor:
    return moved(retyped((first, second, third, fourth)[number], UINT64), offset)


@instruction(ascend_c="MrgSort", pipe=V, dtypes=_SCORES, ranges={"lengths": _LENGTHS, "repeats": _REPEATS})
def mrg_sort(
    core: State,
    dst: Tensor,
    src1: Tensor,
    src2: Tensor,
    src3: Tensor,
    src4: Tensor,
    lengths: Params,
    stops_early: int = False,
    repeats: int = 1,
) -> None:
    """Merge as many sorted lists of proposals as there are `lengths`. With `stops_early`, it ends with any one list.

    Only a merge of four lists that does not stop early repeats, each time one total length further on.
    """
    lists, sizes, taken, ends = field_count(lengths), fields_of(lengths), core.settings.merged, core.tallies
    require(core, 2 <= lists <= MERGED_LISTS, NOT_LISTS())
    require_operand(dst)
    total, merged = sum(sizes), staged(core, 0, UINT64)
    for repeat in range(repeats if lists == MERGED_LISTS and not stops_early else min(repeats, 1)):
        offset, count, influence = repeat * total * _PROPOSAL, 0, 0
        for number in range(MERGED_LISTS):
            source, taken[number], ends[number] = _list(src1, src2, src3, src4, number, offset), 0, 0
            if sizes[number]:
                require_boundary(source, _PROPOSAL)
                ends[number] = read(source, sizes[number])
        while count < core.capacity // _PROPOSAL:
            best, head, has_ended = NO_LANE, merged, False
            for number in range(lists):
                if taken[number] == ends[number]:
                    has_ended = True
                    continue
                candidate = _list(src1, src2, src3, src4, number, offset + taken[number] * _PROPOSAL)
                influence = max(influence, flow.influence_of(retyped(candidate, dst.code), 1))
                if best == NO_LANE or beats(dst.code, MAX, candidate.address, head.address):
                    best, head = number, candidate
            if best == NO_LANE or (has_ended and stops_early):
                break
            copy_lanes(skipped(merged, count), head, 1)
            if influence:
                _put_in_doubt(skipped(merged, count), influence)
            taken[best], count = taken[best] + 1, count + 1
        target = moved(retyped(dst, UINT64), offset)
        for number in range(lists):
            require_apart(target, count, _list(src1, src2, src3, src4, number, offset), taken[number])
        put_lanes(target, merged, count)


@instruction(ascend_c="GetMrgSortResult", pipe=S, ranges={"number": Range(0, MERGED_LISTS - 1)})
def get_mrg_sort_result(core: State, number: int) -> int:
    """How many proposals the last merge took from the list of this number, counted from 0."""
    return core.settings.merged[number]
