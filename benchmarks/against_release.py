"""Time this checkout beside an older one: against_release.py OLDER_CHECKOUT [part of a workload's name ...]

Each runs in a process of its own, and the two take turns. A figure is this checkout's CPU time over the other's.
"""

import multiprocessing
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from timing import print_header, print_row, restart_on_a_warm_heap

ROUNDS = 15


def serve(checkout: str, connection: Connection) -> None:
    sys.path.insert(0, checkout)
    from workloads import PATHS, headline

    import ascendsim

    assert Path(checkout).resolve() in Path(ascendsim.__file__).resolve().parents
    workloads, made, job = {it.name: it for it in (*headline(), *PATHS)}, None, None
    connection.send(list(workloads))
    for name, check in iter(connection.recv, None):
        if name != made:
            made, job = name, workloads[name].make(np.random.default_rng(0))
        start = time.process_time()
        ascendsim.simulate(job.operator, **job.arguments, check=check)
        connection.send(time.process_time() - start)


if __name__ == "__main__":
    restart_on_a_warm_heap()
    older, *wanted = sys.argv[1:]
    context, connections = multiprocessing.get_context("spawn"), []
    for checkout in (older, str(Path(__file__).resolve().parent.parent)):
        ours, theirs = context.Pipe()
        context.Process(target=serve, args=(checkout, theirs), daemon=True).start()
        connections.append(ours)
    names, _ = (connection.recv() for connection in connections)
    print_header("work", "unchecked", "checked", "checked, in ms")
    for name in (it for it in names if any(part in it for part in wanted or [""])):
        times = np.empty((ROUNDS, 2, len(connections)))
        for turn, check, side in np.ndindex(times.shape):
            connections[side].send((name, bool(check)))
            times[turn, check, side] = connections[side].recv()
        unchecked, checked = times.min(axis=0)
        ratios = (f"{now / then:.2f}×" for then, now in (unchecked, checked))
        print_row(name, *ratios, " → ".join(f"{1000 * it:.1f}" for it in checked))
