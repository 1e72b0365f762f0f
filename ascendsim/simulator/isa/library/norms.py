"""Normalisations and their gradients, in float64, and Welford's steps, in float32. Padding stays as it is."""

import numpy as np

from ...access.arrays import Lanes, joined, lane_by_lane
from ...target.dtypes import FLOAT32, FLOATS, INT32, code_set
from ...target.memories import BLOCK, REPEAT
from ..parameters import OMITTED
from ..rules import Dtypes
from .calls import Call, Shape, library
from .defects import DEEP_NORM_STORES_VARIANCE
from .elementwise import REALS
from .operands import Local, Source, round_up

_DTYPES, _SINGLE = Dtypes(FLOATS, REALS), code_set(FLOAT32)
_FLOAT = 4


def _sums(lanes: Lanes, axis: int = 1) -> Lanes:
    return lanes.reduced(np.add, axis)


def _means(lanes: Lanes, axis: int = 1) -> Lanes:
    return _sums(lanes, axis) / lanes.shape[axis]


def _reciprocal_root(variances: Lanes, epsilon: Source) -> Lanes:
    return 1 / lane_by_lane(np.sqrt, variances + epsilon.number(np.float32))


class _Rows:
    def __init__(self, call: Call, dst: Local, shape: Shape) -> None:
        self.call, self.dst = call, dst
        self.rows, self.columns, self.pitch = call.rows_of(shape)
        call.require_whole_blocks(dst, self.pitch if self.rows > 1 else 0, "the pitch of its rows")

    def load(self, src: Local) -> Lanes:
        src.require_code(self.dst.code)
        return src.load_real(self.rows, self.columns, self.pitch)

    def _check(self, tensor: Local) -> Local:
        self.call.require(tensor.region != 0, f"needs a tensor for {tensor.name}")
        tensor.require_dtype(code_set(FLOAT32) | code_set(self.dst.code))
        return tensor

    def load_weights(self, weights: Local) -> Lanes:
        return self._check(weights).load_real(1, self.columns)

    def load_statistic(self, statistic: Local) -> Lanes:
        return self._check(statistic).load_real(self.rows, 1)

    def store_statistic(self, statistic: Local, lanes: Lanes) -> None:
        if statistic:
            self._check(statistic).store(lanes)

    def store_scaled(self, lanes: Lanes, gamma: Local, beta: Local | None = None) -> None:
        lanes = lanes * self.load_weights(gamma) if gamma else lanes
        self.dst.store(lanes + self.load_weights(beta) if beta else lanes, self.pitch)

    def uses_scratch(self, row_copies: int) -> None:
        """For one row at a time."""
        self.call.uses_scratch(0 if self.call.on_950 else row_copies * self.pitch * _FLOAT)


@library("LayerNorm", _DTYPES)
def layer_norm(
    call: Call,
    dst: Local,
    src: Local,
    shape: Shape,
    epsilon: Source,
    gamma: Source = OMITTED,
    beta: Source = OMITTED,
    means: Source = OMITTED,
    variances: Source = OMITTED,
    rstds: Source = OMITTED,
    residual: Source = OMITTED,
    alpha: Source = OMITTED,
) -> None:
    """dst = (src - mean) * rstd * gamma + beta for each row, where rstd = 1 / sqrt(variance + epsilon).

    With a `residual` it is DeepNorm, which normalises alpha * src + residual.
    """
    rows = _Rows(call, dst, shape)
    lanes = rows.load(src)
    if residual:
        lanes = lanes * alpha.number(dst.dtype) + rows.load(residual)
        if variances:
            call.note(DEEP_NORM_STORES_VARIANCE)
    mean = _means(lanes)
    centred = lanes - mean
    variance = _means(centred * centred)
    rstd = _reciprocal_root(variance, epsilon)
    rows.store_scaled(centred * rstd, gamma, beta)
    for target, statistic in ((means, mean), (variances, variance), (rstds, rstd)):
        rows.store_statistic(target, statistic)
    rows.uses_scratch(row_copies=2)


@library("BatchNorm", Dtypes(FLOATS, FLOATS))
def batch_norm(
    call: Call,
    dst: Local,
    src: Local,
    shape: Shape,
    epsilon: Source,
    gamma: Local,
    beta: Local,
    means: Local,
    variances: Local,
) -> None:
    """As `layer_norm`, with the statistics of each column, and a gamma and a beta for each row."""
    rows = _Rows(call, dst, shape)
    lanes = rows.load(src)
    mean = _means(lanes, axis=0)
    centred = lanes - mean
    variance = _means(centred * centred, axis=0)
    scaled = centred * _reciprocal_root(variance, epsilon) * rows.load_statistic(gamma)
    dst.store(scaled + rows.load_statistic(beta), rows.pitch)
    rows.store_statistic(means, mean)
    rows.store_statistic(variances, variance)
    call.uses_scratch(0 if call.on_950 else 3 * rows.rows * BLOCK)


@library("GroupNorm", Dtypes(FLOATS, FLOATS))
def group_norm(
    call: Call,
    dst: Local,
    src: Local,
    shape: Shape,
    groups: int,
    epsilon: Source,
    gamma: Local,
    beta: Local,
    means: Local,
    variances: Local,
) -> None:
    """As `layer_norm`, with the statistics of each group of channels, and a gamma and a beta for each channel.

    The shape is (N, C, H * W). Each plane starts on a block, and its padding joins the mean, so it must be zeros.
    """
    call.require(len(shape) == len("NCP") and 0 not in shape, f"takes the shape (N, C, H * W), not {shape}")
    batch, channels, plane = shape
    call.require(groups > 0 and channels % groups == 0, f"cannot make {groups} groups of {channels} channels")
    members, pitch = channels // groups, round_up(plane, dst.per_block)
    for operand in (src, gamma, beta, means, variances):
        operand.require_code(dst.code)
    lanes = src.load_real(batch * groups, members * pitch)
    mean = _sums(lanes) / (members * plane)
    centred = lanes - mean
    deviations = centred.reshape(-1, pitch)[:, :plane].reshape(batch * groups, -1)
    variance = _means(deviations * deviations)
    normalised = (centred * _reciprocal_root(variance, epsilon)).reshape(batch, channels, pitch)
    dst.store((normalised * gamma.load_real(channels, 1) + beta.load_real(channels, 1)).reshape(1, -1))
    means.store(mean)
    variances.store(variance)
    call.uses_scratch(0 if call.on_950 else 2 * members * pitch * _FLOAT)


@library("Normalize", _DTYPES)
def normalize(
    call: Call,
    dst: Local,
    src: Local,
    shape: Shape,
    means: Local,
    variances: Local,
    epsilon: Source,
    gamma: Source = OMITTED,
    beta: Source = OMITTED,
    rstds: Source = OMITTED,
) -> None:
    """As `layer_norm`, with each row's mean and variance given."""
    rows = _Rows(call, dst, shape)
    rstd = _reciprocal_root(rows.load_statistic(variances), epsilon)
    rows.store_scaled((rows.load(src) - rows.load_statistic(means)) * rstd, gamma, beta)
    rows.store_statistic(rstds, rstd)
    rows.uses_scratch(row_copies=2)


@library("RmsNorm", _DTYPES)
def rms_norm(call: Call, dst: Local, src: Local, shape: Shape, epsilon: Source, gamma: Local) -> None:
    """dst = src / sqrt(mean(src ** 2) + epsilon) * gamma for each row."""
    rows = _Rows(call, dst, shape)
    lanes = rows.load(src)
    rows.store_scaled(lanes * _reciprocal_root(_means(lanes * lanes), epsilon), gamma)
    rows.uses_scratch(row_copies=1 if dst.code == FLOAT32 else 2)


@library("LayerNormGrad", _DTYPES)
def layer_norm_grad(
    call: Call,
    dst: Local,
    normalised: Local,
    grad: Local,
    src: Local,
    shape: Shape,
    means: Local,
    variances: Local,
    gamma: Local,
    epsilon: Source,
) -> None:
    """dst = the gradient of `layer_norm` for src. `normalised` gets (src - mean) * rstd."""
    rows = _Rows(call, dst, shape)
    normalised.require_code(dst.code)
    slopes, centred = rows.load(grad) * rows.load_weights(gamma), rows.load(src) - rows.load_statistic(means)
    rstd = _reciprocal_root(rows.load_statistic(variances), epsilon)
    stretch = _means(slopes * centred) * rstd * rstd
    dst.store((slopes - _means(slopes) - stretch * (centred - _means(centred))) * rstd, rows.pitch)
    normalised.store(centred * rstd, rows.pitch)
    rows.uses_scratch(row_copies=4)


@library("LayerNormGradBeta", _DTYPES)
def layer_norm_grad_weights(
    call: Call, gamma_grad: Local, beta_grad: Local, normalised: Local, grad: Local, shape: Shape
) -> None:
    """The gradients of `layer_norm` for gamma and beta: the sums over all rows of grad * normalised, and of grad."""
    rows = _Rows(call, gamma_grad, shape)
    beta_grad.require_code(gamma_grad.code)
    slopes = rows.load(grad)
    gamma_grad.store(_sums(slopes * rows.load(normalised), axis=0))
    beta_grad.store(_sums(slopes, axis=0))
    rows.uses_scratch(row_copies=1)


@library("WelfordUpdate", Dtypes(FLOATS, REALS, of="src"))
def welford_update(
    call: Call,
    means: Local,
    spreads: Local,
    old_means: Local,
    old_spreads: Local,
    src: Local,
    count: int,
    weight: Source,
    length: int = 0,
) -> None:
    """One step of Welford's algorithm in each lane. A spread is a sum of squared deviations, and `weight` is 1 / step.

    The lanes from `count` up to `length` get the old values.
    """
    for statistic in (means, spreads, old_means, old_spreads):
        statistic.require_code(FLOAT32)
    lanes = src.load(1, count).astype(np.float32)
    old_mean, old_spread = (it.load(1, max(count, length)) for it in (old_means, old_spreads))
    deviation = lanes - old_mean[:, :count]
    mean = old_mean[:, :count] + deviation * weight.number(np.float32)
    means.store(joined([mean, old_mean[:, count:]], axis=1))
    spreads.store(joined([old_spread[:, :count] + deviation * (lanes - mean), old_spread[:, count:]], axis=1))
    call.uses_scratch(0 if call.on_950 else min(REPEAT, count * _FLOAT))


@library("WelfordFinalize", Dtypes(_SINGLE, _SINGLE))
def welford_finalize(
    call: Call,
    mean: Local,
    variance: Local,
    means: Local,
    spreads: Local,
    count: int,
    steps: Source,
    mean_weight: Source,
    variance_weight: Source,
    tail: Shape = (),
) -> None:
    """mean[0] and variance[0] from the lanes of `welford_update`. The weights multiply the sums over all steps.

    `steps` is how many each lane took: a number, or a tensor of int32. `tail` is (lanes, steps) for the last lanes.
    """
    call.require(count > 0, "was given a count of 0")
    for statistic in (variance, means, spreads):
        statistic.require_code(FLOAT32)
    lanes, spread = means.load(1, count), spreads.load(1, count)
    if steps.region:
        steps.require_code(INT32)
    taken = steps.load(1, count).astype(np.float32) if steps.region else Lanes(steps.number(np.float32))
    if tail:
        call.require(
            len(tail) == 2 and tail[0] <= count, f"takes a tail of (lanes, steps), not {tail} of {count} lanes"
        )
        taken = lane_by_lane(np.where, np.arange(count) < count - tail[0], taken, np.float32(tail[1]))
    overall = _sums(lanes * taken * mean_weight.number(np.float32))
    mean.store(overall)
    variance.store(_sums((spread + (lanes - overall) * (lanes - overall) * taken) * variance_weight.number(np.float32)))
    call.uses_scratch(0 if call.on_950 else 2 * REPEAT)
