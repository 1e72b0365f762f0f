"""Projects that are wrong, in their host code or in how it fits the kernel."""

import re
from pathlib import Path

import numpy as np
import pytest

import ascendsim
from ascendsim import KernelError, Kind, ascendc
from ascendsim.ascendc.compilers import find_compiler
from ascendsim.ascendc.projects import compiling, toolkit

from .projects import KEEP_POSITIVE, SCALE, X

pytestmark = pytest.mark.usefixtures("any_compiler")
HOST, TILING = "op_host/scale.cpp", "op_host/keep_positive_tiling.cpp"
LINE_13 = "tiling->length = length;"
VALUES = np.arange(6, dtype=np.int32)
CRASHES = """switch (length) {
    case 1: context->GetInputShape(9)->GetStorageShape().GetShapeSize(); break;
    case 2: exit(3);
    case 3: for (volatile int i = 0; i < 1;) {} break;
    case 4: length /= length - 4; break;
    case 5: throw std::runtime_error("five");
    case 6: return ge::GRAPH_SUCCESS;
}"""


def test_a_crash_in_tiling_is_reported_with_its_line(compiler, edited):
    op = ascendc.operator(edited("scale", (HOST, LINE_13, CRASHES + LINE_13)))
    for length, message in enumerate(["segmentation fault", "would end the process", "still running", "by zero"], 1):
        with pytest.raises(KernelError, match=f"the tiling of Scale failed: .*{message}") as caught:
            ascendsim.plan(op, X[:length])
        assert str(caught.value.findings[0].location) == f"scale.cpp:{13 + length}"
    with pytest.raises(KernelError, match="it threw 'five'"):
        ascendsim.plan(op, X[:5])
    with pytest.raises(KernelError, match="never calls SetBlockDim"):
        ascendsim.plan(op, X[:6])
    assert ascendsim.plan(op, X).cores_used == 12


def test_a_barrier_needs_its_schedule_mode(edited):
    op = ascendc.operator(edited(KEEP_POSITIVE), auto_sync=True)
    old, new = (ascendsim.simulate(op, VALUES, 0, chip=it) for it in ("Ascend910B2", "Ascend950PR_9589"))
    assert (old.findings, [it.kind for it in old.notes]) == ((), [Kind.HANG])
    (finding,) = new.findings
    assert finding.kind == Kind.HANG and "SetScheduleMode(1)" in finding.message
    assert "SetBlockDim" in finding.location.source and "SyncAll" in finding.other.source
    assert new.outputs[0].tolist() == [1, 2, 3, 4, 5]

    edited(KEEP_POSITIVE, (TILING, "context->SetTilingKey", "context->SetScheduleMode(1), context->SetTilingKey"))
    assert ascendsim.simulate(op, VALUES, 0, chip="Ascend950PR_9589").findings == ()


def test_a_workspace_without_the_systems_part_is_overrun(edited):
    folder = edited(KEEP_POSITIVE, (TILING, "= WorkspaceBytes();", "= 64;"))
    finding = ascendsim.simulate(ascendc.operator(folder), VALUES, 0).findings[0]
    assert (finding.kind, finding.tensor) == (Kind.OUT_OF_BOUNDS_WRITE, "workspace")
    assert Path(finding.location.file) == folder.parent.parent / "common/inc/op_kernel/scalars.h"


def test_a_key_that_the_kernel_lacks_is_a_finding(edited):
    op = ascendc.operator(edited(KEEP_POSITIVE, (TILING, "SetTilingKey(7)", "SetTilingKey(8)")))
    (finding,) = ascendsim.simulate(op, VALUES, 0).findings
    assert finding.message.endswith("the key 8, which the kernel lacks: it tests only for 7")


def test_template_arguments_must_be_declared_and_selected(edited):
    op = ascendc.operator(edited("scale", (HOST, "tile = 1024", "tile = length")))
    (finding,) = ascendsim.simulate(op, X[:2]).findings
    assert "no ASCENDC_TPL_ARGS_SEL selects T=float, TILE=2, HAS_BIAS=0" in finding.message
    with pytest.raises(KernelError, match="TILE is 4, which its ASCENDC_TPL_UINT_DECL does not list"):
        ascendsim.plan(op, X[:4])


def test_a_host_function_that_nothing_defines_is_refused_when_it_is_called(edited):
    op = ascendc.operator(edited(KEEP_POSITIVE, (TILING, ": BLOCKS", ": BlocksOnThe950()")))
    with pytest.raises(ascendc.NotModelledError, match=r"keep_positive_tiling.cpp:\d+: .*BlocksOnThe950\(\)"):
        ascendsim.plan(op, VALUES, 0)


def test_a_build_error_names_the_users_line(edited):
    with pytest.raises(ascendc.BuildError, match=r"scale.cpp:13: lenght is not declared|scale.cpp:13: .*lenght"):
        ascendc.operator(edited("scale", (HOST, LINE_13, "tiling->length = lenght;")))


def test_a_kernel_must_match_its_definition(edited):
    op = ascendc.operator(edited("scale", ("op_kernel/scale.cpp", "GM_ADDR workspace, ", "")))
    with pytest.raises(ascendc.BuildError, match=r"passes \(x, bias, y, workspace, tiling\)"):
        ascendsim.simulate(op, X)


def test_bad_folders_and_settings_are_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match="has no op_host"):
        ascendc.operator(tmp_path)
    for part in ("op_host", "op_kernel"):
        (tmp_path / part).mkdir()
    with pytest.raises(ascendc.BuildError, match="OP_ADD"):
        ascendc.operator(tmp_path)
    with pytest.raises(ValueError, match=r"name must be one of .*\(Scale\)"):
        ascendc.operator(SCALE, name="Add")
    with pytest.raises(TypeError, match="reference must be a function"):
        ascendc.operator(SCALE, reference=3)
    with pytest.raises(ValueError, match="has no reference"):
        ascendsim.judge(ascendc.operator(SCALE), X, X)


def test_files_as_users_save_them_and_an_edited_header(edited, tmp_path):
    folder = edited("scale").rename(tmp_path / "我的 算子 #1")
    for file in folder.rglob("*.*"):
        file.write_bytes("// 切分\r\n".encode("gbk") + file.read_bytes().replace(b"\n", b"\r\n"))
    op = ascendc.operator(folder)
    np.testing.assert_array_equal(ascendsim.simulate(op, X).outputs[0], X * 2)
    header = folder / "op_kernel/scale_key.h"
    header.write_bytes(header.read_bytes().replace(b"length, share", b"share, spare, length"))
    run = ascendsim.simulate(op, X)
    np.testing.assert_array_equal(run.outputs[0], X * 2)
    assert list(run.plan.tiling) == ["share", "spare", "length", "factor"]


def test_our_host_headers_have_no_warnings(compiler):
    headers = [
        it
        for it in sorted(toolkit.HEADERS.rglob("*.h"))
        if not re.search("kernel", str(it.relative_to(toolkit.HEADERS)))
    ]
    text = "".join(f'#include "{it}"\n' for it in (*headers, *compiling.FRAMEWORK))
    words = ["-std=c++17", "-Wall", "-Wextra", "-fsyntax-only", *compiling.Options().words(), "-x", "c++", "-"]
    done = find_compiler().run(words, text.encode())
    assert (done.returncode, done.stderr.decode()) == (0, "")
