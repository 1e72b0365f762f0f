"""Random numbers from the Philox generator (Salmon and others, 2011), with the bits that Triton gives."""

import math

from ..ir import dtypes
from ..ir.dtypes import uint32, uint64
from .arithmetic import cos, log, maximum, sin, sqrt, umulhi
from .tensor import Block, cast, to_tensor, where

ROUNDS = 10
# For each width of counter: the two multipliers, and what each round adds to the two keys.
_CONSTANTS = {
    32: (0xD2511F53, 0xCD9E8D57, 0x9E3779B9, 0xBB67AE85),
    64: (0xD2E7470EE14C6C93, 0xCA5A826395121157, 0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B),
}
_BELOW_ONE = {32: 4.6566127342e-10, 64: 1.0842020432385337e-19}  # keeps the largest integer's product under 1


def philox_impl(c0: Block, c1: Block, c2: Block, c3: Block, k0: Block, k1: Block, n_rounds: int = ROUNDS) -> Block:
    first, second, k0_step, k1_step = _CONSTANTS[c0.dtype.primitive_bitwidth]
    for _ in range(n_rounds):
        c0, c1, c2, c3 = umulhi(second, c2) ^ c1 ^ k0, second * c2, umulhi(first, c0) ^ c3 ^ k1, first * c0
        k0, k1 = k0 + k0_step, k1 + k1_step
    return c0, c1, c2, c3


def philox(seed: Block, c0: Block, c1: Block, c2: Block, c3: Block, n_rounds: int = ROUNDS) -> Block:
    seed, kind = cast(seed, uint64), dtypes.get_int_dtype(to_tensor(c0).dtype.primitive_bitwidth, signed=False)
    w, x, y, z = (cast(it, kind, bitcast=True) for it in (c0, c1, c2, c3))
    return philox_impl(w, x, y, z, cast(seed, kind), cast(seed >> 32 if kind == uint32 else 0, kind), n_rounds)


def randint4x(seed: Block, offset: Block, n_rounds: int = ROUNDS) -> Block:
    offset, zero = to_tensor(offset), cast(0, uint32)
    high = cast(offset >> 32, uint32) if offset.dtype.primitive_bitwidth > 32 else zero
    return philox(seed, cast(offset, uint32), high, zero, zero, n_rounds)


def randint(seed: Block, offset: Block, n_rounds: int = ROUNDS) -> Block:
    return randint4x(seed, offset, n_rounds)[0]


def uint_to_uniform_float(x: Block) -> Block:
    width = x.dtype.primitive_bitwidth
    signed = cast(x, dtypes.get_int_dtype(width, signed=True))
    return where(signed < 0, ~signed, signed) * _BELOW_ONE[width]


def rand4x(seed: Block, offsets: Block, n_rounds: int = ROUNDS) -> Block:
    return tuple(map(uint_to_uniform_float, randint4x(seed, offsets, n_rounds)))


def rand(seed: Block, offset: Block, n_rounds: int = ROUNDS) -> Block:
    return rand4x(seed, offset, n_rounds)[0]


def pair_uniform_to_normal(u1: Block, u2: Block) -> Block:
    """The Box-Muller transform."""
    radius, angle = sqrt(-2.0 * log(maximum(1e-7, u1))), math.tau * u2
    return radius * cos(angle), radius * sin(angle)


def randn4x(seed: Block, offset: Block, n_rounds: int = ROUNDS) -> Block:
    uniform = rand4x(seed, offset, n_rounds)
    return pair_uniform_to_normal(*uniform[:2]) + pair_uniform_to_normal(*uniform[2:])


def randn(seed: Block, offset: Block, n_rounds: int = ROUNDS) -> Block:
    return randn4x(seed, offset, n_rounds)[0]
