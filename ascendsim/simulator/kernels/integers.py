"""The integer arithmetic of host tiling."""


def ceil_div(number: int, divisor: int) -> int:
    return -(-number // divisor)


def round_up(number: int, unit: int = 32) -> int:
    return ceil_div(number, unit) * unit


def round_down(number: int, unit: int = 32) -> int:
    return number // unit * unit


def pieces(total: int, size: int) -> tuple[int, int, int]:
    """`total` cut into pieces of `size`: their number, their size, and the size of the last."""
    count = ceil_div(total, size)
    return count, size, total - (count - 1) * size
