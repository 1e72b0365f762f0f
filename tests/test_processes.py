"""Other processes, and the cache of compiled code."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ascendsim

ADD_ONE = """
import numpy as np
from ascendsim import lang

@lang.kernel(compiled=False)
def add_one(core, y):
    tile = core.buffer(8, lang.int32)
    core.duplicate(tile, 5, 8)
    core.adds(tile, tile, 1, 8)
    y.set_value(0, tile.get_value(0))

print(lang.launch(add_one, 1, lang.Output(1, np.int32), check=False).outputs[0][0])
"""


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(method):
    x = np.array([3, 1, 3])
    expected = ascendsim.simulate("unique", x)
    with multiprocessing.get_context(method).Pool(1) as pool:
        run = pool.apply_async(ascendsim.simulate, ("unique", x)).get(timeout=300)
    assert (run.outputs[0].tolist(), run.notes, run.counts) == ([1, 3], expected.notes, expected.counts)


@pytest.fixture
def install(tmp_path):
    package = Path(ascendsim.__file__).parent
    return shutil.copytree(package, tmp_path / "ascendsim", ignore=shutil.ignore_patterns("__pycache__"))


def add_one(install, home):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(install.parent), "HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    command = [sys.executable, "-B", "-c", ADD_ONE]
    return int(subprocess.run(command, cwd=install.parent, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def add_one_with_cache(install, cache, first=""):
    environment = os.environ | {"PYTHONPATH": str(install.parent), "NUMBA_CACHE_DIR": str(cache)}
    command = [sys.executable, "-B", "-c", first + ADD_ONE]
    return int(subprocess.run(command, cwd=install.parent, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def test_a_cache_serves_another_installation_and_survives_damage(install, tmp_path):
    def files():
        return {path.name: path.stat().st_mtime_ns for path in (tmp_path / "cache").rglob("*.code")}

    assert add_one_with_cache(install, tmp_path / "cache") == 6
    built = files()
    elsewhere = shutil.copytree(install, tmp_path / "elsewhere" / "ascendsim", copy_function=shutil.copy)
    assert add_one_with_cache(elsewhere, tmp_path / "cache") == 6
    assert files() == built

    (empty,), (cut,), (flipped,) = (
        list((tmp_path / "cache").rglob(f"{it}_*.code")) for it in ("adds", "duplicate", "buffer")
    )
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:100])
    flipped.write_bytes(wrong := flipped.read_bytes()[:500] + b"damage" + flipped.read_bytes()[506:])
    assert add_one_with_cache(install, tmp_path / "cache") == 6
    assert empty.stat().st_size and cut.stat().st_size > 100 and flipped.read_bytes() != wrong


def test_an_edit_to_another_file_never_runs_stale_code(install, tmp_path):
    assert add_one(install, tmp_path) == 6
    assert list(install.rglob("run_loop*.code"))
    source = install / "simulator" / "isa" / "operations.py"  # the cached loop is in loops.py
    source.write_text(source.read_text().replace("old: b,", "old: b - 2,", 1))
    assert add_one(install, tmp_path) == 4


def test_a_process_that_outlives_an_edit_leaves_no_stale_code(install, tmp_path):
    source = install / "simulator" / "isa" / "operations.py"
    edited = source.read_text().replace("old: b,", "old: b - 2,", 1)
    edit = f"import pathlib, ascendsim.lang\npathlib.Path({str(source)!r}).write_text({edited!r})\n"
    assert add_one_with_cache(install, tmp_path / "cache", edit) == 6
    assert add_one_with_cache(install, tmp_path / "cache") == 4


@pytest.mark.parametrize("home_is_writable", [True, False])
def test_an_install_that_cannot_be_written_to(install, tmp_path, home_is_writable):
    for folder in [install, *(path for path in install.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()  # a file in the folder's place stops root too, which permissions do not
    home = tmp_path / "home"
    home.mkdir() if home_is_writable else home.touch()
    assert add_one(install, home) == 6
    assert bool(list(tmp_path.rglob("*.code"))) == home_is_writable


def test_idle_cores_of_many_chips_do_not_stop_a_fork():
    """Their untouched pages exceed the host's memory, and Linux would count adjacent mappings as one."""
    script = """
import os
from ascendsim.simulator.runtime.arenas import Arena
arenas, memory = [Arena(1 << 22, True)], os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
arenas += [Arena(1 << 22, True) for _ in range(2 * memory // len(arenas[0]._memory))]
os._exit(os.wait()[1] if os.fork() else 0)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
