"""SoftMax and its relatives, computed in float64.

A row's statistics come from its first `columns` elements, and its padding is computed like the rest. A statistic fills
a 32-byte block for each row, unless it `is_packed`.
"""

import numpy as np

from ...access.arrays import Lanes, chosen, lane_by_lane
from ...target.dtypes import FLOAT16, FLOAT32, FLOATS, code_set
from ..parameters import OMITTED
from ..rules import Dtypes
from .calls import Call, Shape, declare, library
from .operands import Local, Source

_DTYPES = Dtypes(FLOATS, FLOATS)
_FRACTAL = 16  # columns, in the NZ format
_WORK_LANES, _FLOAT = 64, 4  # the 910B reduces each row through one repeat of float32
_PARTS, _LEAST_SHIFTED = 8, 512  # of a row of SoftmaxFlashV3


class _Matrix:
    def __init__(self, call: Call, dst: Local, shape: Shape, is_nz: int, is_packed: int = False) -> None:
        self.call, self.dst, self.is_nz, self.is_packed = call, dst, is_nz, is_packed
        self.rows, self.columns, self.pitch = call.rows_of(shape)
        call.require(self.columns <= self.pitch, f"was given rows of {self.columns} that are padded to {self.pitch}")
        call.require_whole_blocks(dst, self.pitch, "its rows")
        call.require(not is_nz or self.pitch % _FRACTAL == 0, f"needs rows of whole fractals, not of {self.pitch}")

    def load(self, src: Local) -> Lanes:
        src.require_code(self.dst.code)
        lanes = src.load_real(self.rows, self.pitch)
        if self.is_nz:
            return lanes.moved(lambda it: it.reshape(-1, self.rows, _FRACTAL).swapaxes(0, 1).reshape(self.rows, -1))
        return lanes

    def store(self, lanes: Lanes) -> None:
        if self.is_nz:
            lanes = lanes.moved(lambda it: it.reshape(self.rows, -1, _FRACTAL).swapaxes(0, 1).reshape(self.rows, -1))
        self.dst.store(lanes)

    def reduced(self, combine: np.ufunc, lanes: Lanes) -> Lanes:
        return lanes[:, : self.columns].reduced(combine, axis=1)

    def _width(self, statistic: Local) -> int:
        self.call.require(statistic.region != 0, f"needs a tensor for {statistic.name}")
        statistic.require_dtype(code_set(FLOAT32) | code_set(self.dst.code))
        return 1 if self.is_packed else statistic.per_block

    def load_statistic(self, statistic: Local) -> Lanes:
        return statistic.load(self.rows, 1, self._width(statistic))

    def store_statistic(self, statistic: Local, lanes: Lanes) -> None:
        if statistic:
            statistic.store(lanes.spread(self.rows, self._width(statistic)))

    def uses_scratch(self, row_copies: int) -> None:
        """For one row at a time."""
        if not self.call.on_950:
            self.call.uses_scratch((self.dst.per_block // 2 + row_copies * self.pitch + _WORK_LANES) * _FLOAT)


def _exp(lanes: Lanes) -> Lanes:
    return lane_by_lane(np.exp, lanes)


def _declare_softmax(name: str, ascend_c: str, summary: str, takes_logarithm: bool) -> None:
    def run(
        call: Call,
        dst: Local,
        src: Local,
        shape: Shape,
        sums: Source = OMITTED,
        maxima: Source = OMITTED,
        is_nz: int = False,
    ) -> None:
        matrix = _Matrix(call, dst, shape, is_nz)
        lanes = matrix.load(src)
        greatest = matrix.reduced(np.maximum, lanes)
        powers = _exp(lanes - greatest)
        total = matrix.reduced(np.add, powers)
        shares = powers / total
        # The library takes the logarithm of a float32, in which a tiny share is 0.
        matrix.store(
            lane_by_lane(np.log10, shares.astype(np.float32).astype(np.float64)) if takes_logarithm else shares
        )
        matrix.store_statistic(sums, total)
        matrix.store_statistic(maxima, greatest)
        matrix.uses_scratch(row_copies=1)

    declare(run, name, summary, ascend_c, _DTYPES)


_declare_softmax("softmax", "SoftMax", "dst = e ** (src - max) / sum for each row, with its sum and its max.", False)
_declare_softmax("log_softmax", "LogSoftMax", "As `softmax`, and then the logarithm of dst to base 10, not e.", True)


@library("SimpleSoftMax", _DTYPES)
def simple_softmax(
    call: Call, dst: Local, src: Local, shape: Shape, sums: Local, maxima: Local, is_nz: int = False
) -> None:
    """As `softmax`, with each row's sum and max given."""
    matrix = _Matrix(call, dst, shape, is_nz)
    matrix.store(_exp(matrix.load(src) - matrix.load_statistic(maxima)) / matrix.load_statistic(sums))
    if dst.code == FLOAT16:
        matrix.uses_scratch(row_copies=1)


@library("SoftmaxFlashV2", _DTYPES)
def softmax_flash(
    call: Call,
    dst: Local,
    src: Local,
    shape: Shape,
    sums: Local,
    maxima: Local,
    old_sums: Source = OMITTED,
    old_maxima: Source = OMITTED,
    rescales: Source = OMITTED,
    own_maxima: Source = OMITTED,
    is_packed: int = False,
    is_nz: int = False,
    divides: int = False,
) -> None:
    """One tile of a running softmax: dst = e ** (src - max), where the max and the sum take in the old ones, if given.

    `rescales` then gets e ** (old max - max), and `own_maxima` the tile's own. If it `divides`, as SoftmaxFlash does,
    dst is divided by the sum, and `rescales` is the old tiles' share of the sum.
    """
    matrix = _Matrix(call, dst, shape, is_nz, is_packed)
    lanes = matrix.load(src)
    greatest = own = matrix.reduced(np.maximum, lanes)
    if old_maxima:
        old_greatest, old_total = matrix.load_statistic(old_maxima), matrix.load_statistic(old_sums)
        greatest = lane_by_lane(np.maximum, own, old_greatest)
    powers = _exp(lanes - greatest)
    total = matrix.reduced(np.add, powers)
    if old_maxima:
        rescale = _exp(old_greatest - greatest)
        total = total + rescale * old_total
        matrix.store_statistic(rescales, rescale * old_total / total if divides else rescale)
        matrix.store_statistic(own_maxima, own)
    matrix.store(powers / total if divides else powers)
    matrix.store_statistic(sums, total)
    matrix.store_statistic(maxima, greatest)
    matrix.uses_scratch(row_copies=bool(divides) or dst.code == FLOAT16)


def _part_means(lanes: Lanes) -> Lanes:
    """Those of a row's eighths only where it is 512 wide. Later blocks take turns."""
    rows, width = lanes.shape
    sums = lanes[:, :_LEAST_SHIFTED].reshape(rows, _PARTS, -1).reduced(np.add, axis=2).reshape(rows, _PARTS)
    if width > _LEAST_SHIFTED:
        later = lanes[:, _LEAST_SHIFTED:].reshape(rows, -1, _PARTS, _WORK_LANES // _PARTS)
        sums = sums + later.reduced(np.add, axis=1).reduced(np.add, axis=3).reshape(rows, _PARTS)
    return sums / (width // _PARTS)


@library("SoftmaxFlashV3", Dtypes(code_set(FLOAT16), code_set(FLOAT16)))
def softmax_flash_shifted(
    call: Call,
    dst: Local,
    src: Local,
    shape: Shape,
    means: Local,
    sums: Local,
    maxima: Local,
    alpha: Source,
    tiles: int = 1,
    old_means: Source = OMITTED,
    old_sums: Source = OMITTED,
    old_maxima: Source = OMITTED,
    rescales: Source = OMITTED,
) -> None:
    """As `softmax_flash`, for scores from which `alpha` times their mean has been taken. `tiles` counts this one."""
    matrix = _Matrix(call, dst, shape, is_nz=False)
    is_wide = matrix.columns == matrix.pitch >= _LEAST_SHIFTED and matrix.pitch % _WORK_LANES == 0
    call.require(is_wide, f"needs rows with no padding, of {_LEAST_SHIFTED} or more in steps of {_WORK_LANES}")
    lanes, share = matrix.load(src), alpha.number(np.float64)
    gain, parts = share / (1 - share), _part_means(lanes)
    mean = own_mean = parts.reduced(np.add, axis=1) / _PARTS
    lanes = lanes - ((own_mean - parts) * gain).moved(lambda it: it.repeat(matrix.pitch // _PARTS, axis=1))
    if old_maxima:
        old_mean = matrix.load_statistic(old_means)
        mean = (own_mean + old_mean * (tiles - 1)) / tiles
        old_greatest = matrix.load_statistic(old_maxima) + (old_mean - mean) * gain
    lanes = lanes + (own_mean - mean) * gain
    greatest = matrix.reduced(np.maximum, lanes)
    if old_maxima:
        greatest = lane_by_lane(np.maximum, greatest, old_greatest)
    powers = _exp(lanes - greatest)
    total = matrix.reduced(np.add, powers)
    if old_maxima:
        total = total + _exp(old_greatest - greatest) * matrix.load_statistic(old_sums)
        matrix.store_statistic(rescales, _exp(old_greatest - greatest))
    matrix.store(powers)
    for target, statistic in ((means, mean), (sums, total), (maxima, greatest)):
        matrix.store_statistic(target, statistic)
    matrix.uses_scratch(row_copies=2)


@library("SoftmaxGrad", _DTYPES)
def softmax_grad(
    call: Call, dst: Local, grad: Local, src: Local, shape: Shape, is_front: int = False, is_nz: int = False
) -> None:
    """dst = (grad - sum(grad * src)) * src for each row. If it `is_front`, dst gets only that sum, as a statistic."""
    matrix = _Matrix(call, dst, shape, is_nz)
    slopes, shares = matrix.load(grad), matrix.load(src)
    total = matrix.reduced(np.add, slopes * shares)
    if is_front:
        matrix.store_statistic(dst, total)
    else:
        matrix.store((slopes - total) * shares)
    matrix.uses_scratch(row_copies=3 if dst.code == FLOAT16 else 1)


@library("AdjustSoftMaxRes", _DTYPES)
def adjust_softmax(
    call: Call,
    dst: Local,
    maxima: Local,
    bits: int,
    filler: Source,
    shape: Shape,
    is_packed: int = False,
    is_nz: int = False,
) -> int:
    """Fill each row of dst whose max has these bits. Returns whether there was one."""
    matrix = _Matrix(call, dst, shape, is_nz, is_packed)
    keys = maxima.load_keys(matrix.rows, 1, 1 if is_packed else maxima.per_block).values
    matches = keys.astype(maxima.dtype).view(f"u{maxima.size}") == bits % 256**maxima.size
    if matches.any():
        matrix.store(chosen(Lanes(matches), filler.number(dst.dtype), matrix.load(dst)))
    return int(matches.any())
