"""Building: the cache, users' files as they are saved, and what a build error says."""

import pickle
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from ascendsim import ascendc, lang
from ascendsim.ascendc import cache, generation, loading
from ascendsim.ascendc.compilers import LANGUAGE, find_compiler
from ascendsim.ascendc.launch_syntax import rewrite_launches
from ascendsim.cli import main
from ascendsim.cli.commands import demo

from .snippets import mark, out


def first(kernel, **settings):
    return lang.launch(kernel, 1, out(1, np.int32), **settings).outputs[0][0]


def test_an_edit_of_any_included_file_is_seen(tmp_path, compiler):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc/outer.h").write_text('#include "inner.h"')
    (tmp_path / "k.cpp").write_text('#include "outer.h"\nvoid k(int* y) { y[0] = VALUE * SCALE; }')
    kernel = ascendc.kernel(tmp_path / "k.cpp", "k", include=[tmp_path / "inc"], defines={"SCALE": 10})
    for value in (1, 2, 1):
        (tmp_path / "inc/inner.h").write_text(f"#define VALUE {value}")
        assert first(kernel) == 10 * value
    assert first(pickle.loads(pickle.dumps(kernel))) == 10


def test_a_kernel_is_built_for_the_chip_of_each_launch(cpp, any_compiler):
    kernel = cpp("__gm__ int* y", "y[0] = __NPU_ARCH__;")
    assert [first(kernel, chip=chip) for chip in ("Ascend950PR_9589", "Ascend910B2", None)] == [3510, 2201, 2201]
    assert first(cpp("__gm__ int* y", "y[0] = __NPU_ARCH__;", architecture=lang.ASCEND_950)) == 3510


def test_builders_that_race_all_get_a_whole_entry(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path))

    def fill(folder):
        for number in range(50):
            (folder / str(number)).touch()

    with ThreadPoolExecutor(8) as pool:
        counts = pool.map(lambda _: len(list(cache.entry("kind", "key", fill).glob("[0-9]*"))), range(8))
        assert set(counts) == {50}
    assert [it.name for it in (tmp_path / "kind").iterdir()] == ["key"]


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_damaged_entry_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv(cache.VARIABLE, str(tmp_path))
    for _ in range(2):
        path = cache.entry("kind", "key", lambda folder: (folder / "file").write_text("whole")) / "file"
        assert path.read_text() == "whole"
        damage(path)


def test_a_finding_quotes_the_line_as_it_is_after_an_edit(tmp_path, any_compiler):
    (tmp_path / "k.cpp").touch()
    kernel = ascendc.kernel(tmp_path / "k.cpp", "k")
    for text in ("first", "the second"):
        (tmp_path / "k.cpp").write_text(f"void k(int* y) {{ y[0] = y[1] = 0; }}  // {text}")
        assert mark(lang.launch(kernel, 1, out(1, np.int32)).findings[0].location) == text


def test_launches_from_several_threads_keep_apart(cpp, any_compiler):
    kernel = cpp("__gm__ int* y, int value", "y[0] = value;")
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda value: lang.launch(kernel, 1, out(1, np.int32), value), range(8))
        assert [run.outputs[0][0] for run in runs] == list(range(8))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("gbk", "\n")])
def test_files_as_users_save_them(tmp_path, compiler, encoding, newline):
    path = tmp_path / "我的 算子" / "加 法.cpp"
    path.parent.mkdir()
    text = """#include "kernel_operator.h"
// 越界的写入。
void k(__gm__ int* y) {
    AscendC::TPipe pipe;
    AscendC::TBuf<> scratch;
    pipe.InitBuffer(scratch, 32);  /* 缓冲区 */
    scratch.Get<int>().SetValue(8, 1);  // here
    y[1] = 1;  // ascendsim: ignore[out_of_bounds_write] on purpose
    y[0] = 1;
}"""
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    (finding,) = lang.launch(ascendc.kernel(str(path), "k"), 1, out(1, np.int32)).findings
    assert (finding.location.file, finding.location.line, finding.tensor) == (str(path), 7, "scratch")
    assert mark(finding.location) == "here"


def test_a_name_that_ascend_c_has_too_is_one_error(cpp, compiler):
    kernel = cpp("", "\nRmsNorm op;\nop.Init();\n", before="struct RmsNorm { void Init() {} };")
    with pytest.raises(ascendc.BuildError, match="rename yours or write ::RmsNorm") as error:
        lang.launch(kernel, 1)
    assert "not declared" not in str(error.value)


def test_a_compile_error_shows_the_users_line_and_none_of_ours(cpp, compiler):
    kernel = cpp("", "\nfloat x = Cast<int, half, RoundMode::CAST_ODD>(1);\nint y = ;\n")
    with pytest.raises(ascendc.BuildError) as error:
        lang.launch(kernel, 1)
    message = str(error.value)
    assert "float x = Cast<int, half" in message
    assert "int y = ;" in message
    assert "ascendsim/ascendc" not in message
    assert len(message.splitlines()) <= 8


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("AscendC::NoSuchInstruction(1);", "NoSuchInstruction"),
        ("TPipe pipe; pipe.NoSuchMethod();", "NoSuchMethod"),
        ("TPipe pipe; TBufPool<TPosition::A1> left; pipe.InitBufPool(left, 32);", "cube unit"),
    ],
)
def test_what_is_not_modelled_is_refused_by_name_at_its_line(cpp, compiler, statement, name):
    with pytest.raises(ascendc.NotModelledError, match=rf"kernel0.cpp:\d+: ascendsim does not model .*{name}") as error:
        lang.launch(cpp("", f"\n{statement}\n"), 1)
    assert statement in str(error.value)


def test_a_wrong_entry_lists_the_kernels(tmp_path, compiler):
    path = tmp_path / "k.cpp"
    path.write_text("namespace ops { template <class T, int N> __global__ void fill(T* y) { y[0] = N; } }")
    assert first(ascendc.kernel(path, "ops::fill<int, 7>")) == 7
    for entry in ("ops::fill", "full"):
        with pytest.raises(ascendc.BuildError, match="whose kernels are: fill"):
            first(ascendc.kernel(path, entry))


def test_an_undefined_function_is_named(cpp, any_compiler):
    with pytest.raises(ascendc.BuildError, match=r"uses elsewhere\(int\), which is not defined"):
        lang.launch(cpp("", "elsewhere(1);", before="void elsewhere(int);"), 1)


def test_without_a_compiler_the_message_says_what_to_install(cpp, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("ASCENDSIM_CXX", raising=False)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    with pytest.raises(ascendc.BuildError, match="apt install clang"):
        lang.launch(cpp("", ""), 1)
    assert "apt install clang" in demo._missing_wait()[0]["skipped"]
    assert main(["doctor"]) == 0
    assert "needs a C++ compiler" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"source": "missing.cpp"}, FileNotFoundError, "source"),
        ({"source": 3}, TypeError, "source"),
        ({"entry": "k; evil()"}, ValueError, "entry"),
        ({"defines": ["A"]}, TypeError, "defines"),
        ({"defines": {"-A": 1}}, ValueError, "defines"),
        ({"defines": {"A": [1]}}, TypeError, "defines"),
        ({"include": ["missing"]}, NotADirectoryError, "include"),
        ({"auto_sync": "off"}, TypeError, "auto_sync"),
        ({"architecture": 910}, ValueError, "architecture"),
    ],
)
def test_bad_arguments_are_named(arguments, error, words):
    with pytest.raises(error, match=words):
        ascendc.kernel(**{"source": __file__, "entry": "k"} | arguments)


@pytest.mark.parametrize(
    ("before", "callee", "after"),
    [
        ("", "k", ""),
        ("if (a < b) ", "ops::k<Pair<int, half>, (N > 1)>", ""),
        ("return ", "::k<T>\n", ""),
        ("puts(\"a<<<b>>>(c)\"); char c = '\"'; int n = 1'000; ", "k", ""),
        ("friend S& operator<<<T>(S&, T); ", "k", " x >>= 1;"),
    ],
)
def test_launch_syntax_is_rewritten_on_its_own_lines(before, callee, after):
    text = f"{before}{callee}<<<n >> 1,\n0, s>>>\n(x, y);{after}".encode()
    rewritten = rewrite_launches(text).decode()
    assert rewritten.startswith(f'{before}::ascendsim::launcher("k", ')
    assert f"{{ {callee}(ascendsim_arguments...); }}" in rewritten
    assert rewritten.endswith(f"n >> 1,\n0, s)\n(x, y);{after}")
    assert rewritten.count("\n") == text.count(b"\n")


def test_our_cpp_has_no_warnings(compiler):
    headers = "".join(
        f'#include "{it}"\n'
        for it in (
            "tikicpulib.h",
            "ascendsim/entries.h",
            "tiling/tiling_api.h",
            "c_api/asc_simd.h",
            "simt_api/asc_fp16.h",
        )
    )
    runtime = "".join(f'#include "{it}"\n' for it in (*loading.SOURCES.glob("*.cpp"), "stubs.cpp"))
    folders = generation.generated(), generation.INCLUDE, generation.INCLUDE / "host"
    words = [*LANGUAGE, "-Wall", "-Wextra", "-fsyntax-only", *(f"-I{it}" for it in folders)]
    macros = ["-DASCENDSIM_AUTO_SYNC=1", "-D__CCE_AICORE__=1"]
    for text, architecture in ((headers, 2201), (headers, 3510), (runtime, 0)):
        done = find_compiler().run([*words, *macros, f"-D__NPU_ARCH__={architecture}", "-x", "c++", "-"], text.encode())
        assert (done.returncode, done.stderr.decode()) == (0, "")


@pytest.mark.skipif(not shutil.which("clang-format"), reason="clang-format is not installed")
def test_our_cpp_is_formatted():
    files = [it for it in Path(ascendc.__file__).parent.rglob("*") if it.suffix in (".h", ".cpp")]
    done = subprocess.run(["clang-format", "--dry-run", *files], capture_output=True, text=True, check=False)
    assert files
    assert done.stderr == ""


def test_a_call_that_only_older_chips_have_is_refused_by_name(cpp, any_compiler):
    with pytest.raises(ascendc.NotModelledError, match="RpSort16, which only chips before the 910B have"):
        lang.launch(cpp("", "LocalTensor<half> scores; RpSort16(scores, scores, 1);"), 1)
