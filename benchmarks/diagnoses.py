"""Plant each pattern at random in each operator's output, and count how often `judge` names it.

python benchmarks/diagnoses.py [TRIALS] [SEED]
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import ascendsim
from ascendsim import Chip

Random = np.random.Generator
FLOATS = ("float32", "float16", "bfloat16")
MOST_DRAWS = 200  # for one trial: not every call has a tile before another, or a sum of several rows


class Scene(NamedTuple):
    """A call, its simulated output as rows, and the core and tile that store each flat position."""

    operator: str
    arguments: dict[str, Any]
    right: np.ndarray
    writers: np.ndarray


def size_between(random: Random, least: int, most: int) -> int:
    return round(float(np.exp(random.uniform(np.log(least), np.log(most)))))


def values(random: Random, shape: Any, dtype: str) -> np.ndarray:
    return (random.standard_normal(shape) * (1 if dtype in FLOATS else 1000)).astype(dtype)


def scatter_arguments(random: Random, dtype: str, count: int, rows: int, width: int) -> dict[str, Any]:
    var = values(random, (rows, width), dtype) if random.random() < 0.5 else np.zeros((rows, width), dtype)
    return {"var": var, "updates": values(random, (count, width), dtype), "deterministic": random.random() < 0.3}


def arguments_of(random: Random, operator: str, dtype: str) -> dict[str, Any]:
    size, width = size_between(random, 20_000, 200_000), size_between(random, 4, 256)
    rows = size // width
    if operator == "masked_select":
        return {"x": values(random, size, dtype), "mask": random.random(size) < random.uniform(0.2, 0.9)}
    if operator == "unique":
        return {"x": values(random, size, dtype)}
    if operator == "indirect_load":
        return {
            "x": values(random, (rows, width), dtype),
            "index": random.integers(width, size=(rows, width)),
            "axis": 1,
        }
    if operator == "scatter_update":
        count = int(rows * random.uniform(0.3, 1))
        indices = random.integers(rows, size=count) if random.random() < 0.3 else random.permutation(rows)[:count]
        return scatter_arguments(random, dtype, count, rows, width) | {"indices": indices}
    targets = max(8, rows // size_between(random, 1, 16))
    sorted_index = np.sort(random.integers(targets, size=rows))
    return scatter_arguments(random, dtype, rows, targets, width) | {"sorted_index": sorted_index}


def draw_scene(random: Random, operator: str) -> Scene | None:
    arguments = arguments_of(random, operator, str(random.choice([*FLOATS, "int32"])))
    arguments |= {
        "chip": Chip(int(random.choice([2, 4, 8, 24])), int(random.choice([65536, 196608]))),
        "repaired": True,
    }
    try:
        run = ascendsim.simulate(operator, **arguments, check=False)
    except (ValueError, TypeError):
        return None
    return Scene(operator, arguments, run.outputs[0], run.writers())


def blank(random: Random, scene: Scene) -> np.ndarray:
    """The output's memory before the kernel."""
    if "var" in scene.arguments:
        return scene.arguments["var"].reshape(-1)
    return np.full(scene.right.nbytes, random.choice([0, 0xFF, 0xCD]), np.uint8).view(scene.right.dtype)


def shift(random: Random, scene: Scene, flat: np.ndarray) -> np.ndarray | None:
    """Up to 8 elements are dropped or inserted. A vector's length may change with them."""
    count, start = size_between(random, 1, 8), int(random.integers(flat.size * 9 // 10))
    filler = blank(random, scene)[-count:]
    dropped = random.random() < 0.5
    moved = np.delete(flat, np.s_[start : start + count]) if dropped else np.insert(flat, start, filler)
    return moved if scene.right.ndim == 1 and random.random() < 0.5 else np.append(moved, filler)[: flat.size]


def wrong_row(random: Random, scene: Scene, flat: np.ndarray) -> np.ndarray | None:
    """Up to 3 rows hold the data of others."""
    written = np.flatnonzero(scene.writers[:: scene.right.shape[1], 0] >= 0)
    targets, sources = random.choice(written, (2, random.integers(1, 4)), replace=False)
    flat.reshape(scene.right.shape)[targets] = scene.right[sources]
    return flat


def unwritten_tail(random: Random, scene: Scene, flat: np.ndarray) -> np.ndarray | None:
    """From 4 elements to half of the last core's share, at the end of what is stored."""
    written = np.flatnonzero(scene.writers[:, 0] >= 0)
    share = np.count_nonzero(scene.writers[:, 0] == scene.writers[written[-1], 0])
    tail = written[-size_between(random, 4, max(4, share // 2)) :]
    flat[tail] = blank(random, scene)[tail]
    return flat


def unwritten_share(random: Random, scene: Scene, flat: np.ndarray) -> np.ndarray | None:
    cores = np.setdiff1d(scene.writers[:, 0], [-1])
    share = scene.writers[:, 0] == random.choice(cores)
    flat[share] = blank(random, scene)[share]
    return flat if cores.size > 1 else None


def stale_tile(random: Random, scene: Scene, flat: np.ndarray) -> np.ndarray | None:
    """A core stores again what it stored for the tile before."""
    core, tile = scene.writers[random.integers(flat.size)]
    tiles = np.where(scene.writers[:, 0] == core, scene.writers[:, 1], -1)
    if core < 0 or (before := tiles[tiles < tile].max(initial=-1)) < 0:
        return None
    targets, sources = np.flatnonzero(tiles == tile), np.flatnonzero(tiles == before)
    flat[targets[: sources.size]] = flat[sources[: targets.size]]
    return flat


def miscounted(times: int) -> "Planter":
    """One update, or a run of a row's updates as a core would sum them, is added that many times."""

    def plant(random: Random, scene: Scene, flat: np.ndarray) -> np.ndarray | None:
        index, updates = scene.arguments["sorted_index"], scene.arguments["updates"].copy()
        first = int(random.integers(index.size))
        length = random.integers(1, np.count_nonzero(index[first:] == index[first]) + 1) if random.random() < 0.5 else 1
        updates[first : first + length] *= updates.dtype.type(times)
        return ascendsim.simulate(scene.operator, **scene.arguments | {"updates": updates}, check=False).outputs[0]

    return plant


def rounding(random: Random, scene: Scene, flat: np.ndarray) -> np.ndarray | None:
    """From one element to all of them are up to 3 ulps off."""
    if flat.dtype.name not in FLOATS:
        return None
    chosen = random.permutation(np.flatnonzero(flat))[: size_between(random, 1, flat.size)]
    bits = flat.view(f"i{flat.itemsize}")
    bits[chosen] += random.choice([-3, -2, -1, 1, 2, 3], chosen.size).astype(bits.dtype)
    return flat if np.isfinite(flat).all() else None


def unknown(random: Random, scene: Scene, flat: np.ndarray) -> np.ndarray | None:
    """The control: a run of fresh random values, for which no pattern should be named."""
    length = size_between(random, 1, flat.size // 4)
    start = random.integers(flat.size - length)
    flat[start : start + length] = values(random, length, flat.dtype.name)
    return flat


Planter = Callable[[Random, Scene, np.ndarray], np.ndarray | None]
OPERATORS = ("masked_select", "unique", "indirect_load", "scatter_update", "scatter_add_with_sorted")
EXPERIMENTS: dict[str, tuple[Planter, tuple[str, ...]]] = {
    "shift": (shift, OPERATORS),
    "wrong_row": (wrong_row, OPERATORS[2:]),
    "unwritten_tail": (unwritten_tail, OPERATORS),
    "unwritten_share": (unwritten_share, OPERATORS),
    "stale_tile": (stale_tile, tuple(it for it in OPERATORS if it != "unique")),  # a Triton program is one tile
    "lost_update": (miscounted(0), OPERATORS[4:]),
    "doubled_update": (miscounted(2), OPERATORS[4:]),
    "rounding": (rounding, OPERATORS),
    "unknown": (unknown, OPERATORS),
}


def trial(pattern: str, operator: str, seed: tuple[int, ...]) -> "ascendsim.Verdict":
    """The verdict on a planted output. One that is still accepted, as a legal rounding may be, is drawn again."""
    random = np.random.default_rng([*seed, list(EXPERIMENTS).index(pattern), OPERATORS.index(operator)])
    for _ in range(MOST_DRAWS):
        scene = draw_scene(random, operator)
        planted = EXPERIMENTS[pattern][0](random, scene, scene.right.reshape(-1).copy()) if scene else None
        if scene and planted is not None:
            observed = planted.reshape(scene.right.shape) if scene.right.ndim > 1 else planted
            if (verdict := ascendsim.judge(operator, observed, **scene.arguments)).diagnoses:
                return verdict
    raise RuntimeError(f"{pattern} could not be planted in {operator}")


def names_given(pattern: str, operator: str, trials: int, seed: int) -> Iterator[str]:
    """A verdict's patterns as one word, so that a needless second pattern counts as a miss."""
    for number in range(trials):
        verdict = trial(pattern, operator, (seed, number))
        yield "+".join(dict.fromkeys(it.pattern for it in verdict.diagnoses))


def main(trials: int = 100, seed: int = 0) -> None:
    print(f"| planted | {' | '.join(f'`{it}`' for it in OPERATORS)} |\n|{' --- |' * (len(OPERATORS) + 1)}")
    misses: Counter[str] = Counter()
    for pattern, (_, operators) in EXPERIMENTS.items():
        names = {it: list(names_given(pattern, it, trials, seed)) for it in operators}
        rates = (f"{names[it].count(pattern) / trials:.0%}" if it in names else "" for it in OPERATORS)
        print(f"| `{pattern}` | {' | '.join(rates)} |", flush=True)
        misses.update(f"{pattern} in {it} as {name}" for it in names for name in names[it] if name != pattern)
    total = trials * sum(len(operators) for _, operators in EXPERIMENTS.values())
    print(f"\n{total - misses.total()} of {total} were named rightly.")
    print(*(f"{count} × {miss}" for miss, count in misses.most_common()), sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
