"""Knuth's 64-bit linear congruential generator, for the choices of a seeded schedule."""

from .formulas import formula


@formula
def next_random(state: int) -> int:
    return state * 6364136223846793005 + 1442695040888963407


@formula
def random_below(state: int, limit: int) -> int:
    return (state >> 33 & (1 << 31) - 1) % limit
