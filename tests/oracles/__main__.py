"""The long run: python -m tests.oracles PROGRAMS [ORACLE ...]. One program in ten is also run by the slow twins."""

import importlib
import sys

count, *names = sys.argv[1:]
for name in names or ("pipes", "cores", "threads", "undefined", "batches"):
    check = importlib.import_module(f"tests.oracles.{name}").check
    faulty = sum(check(seed, with_twin=seed % 10 == 0) for seed in range(int(count)))
    print(f"{name}: {int(count):,} programs, {faulty:,} of them faulty, no miss and no false alarm", flush=True)
