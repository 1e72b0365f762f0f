"""Whole programs, built by `ascendsim cc` or by their own CMake project."""

import shutil
import subprocess

import pytest

from ascendsim.cli import main

KERNEL = """
#include "kernel_operator.h"
template <int SCALE, class T>
__global__ __vector__ void scale(__gm__ T* x, __gm__ T* y) {
    for (int i = 0; i < 16; ++i) y[16 * block_idx + i] = SCALE * x[16 * block_idx + i];  // store
    if (block_idx == 0) AscendC::printf("arch %d, %.1f\\n", __NPU_ARCH__, half(1.5));
}
void Launch(int blocks, void* stream, float* x, float* y) { scale<FACTOR><<<blocks, nullptr, stream>>>(x, y); }
"""
HOST = """
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>
#include <vector>
#include "acl/acl.h"
void Launch(int blocks, void* stream, float* x, float* y);
int main(int count, char** words) {
    std::string mode = count > 1 ? words[1] : "";
    auto host = std::make_shared<std::vector<float>>(32, 2.0f);
    float *xDevice, *yDevice;
    aclrtStream stream;
    aclInit(nullptr);
    aclrtCreateStream(&stream);
    aclrtMalloc((void**)&xDevice, 128, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc((void**)&yDevice, 128, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(xDevice, 128, host->data(), 128, ACL_MEMCPY_HOST_TO_DEVICE);
    if (mode == "graph") {
        aclmdlRI graph;
        aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
        Launch(2, stream, xDevice, yDevice);
        aclrtMemcpyAsync(xDevice, 128, yDevice, 128, ACL_MEMCPY_DEVICE_TO_DEVICE, stream);
        aclmdlRICaptureEnd(stream, &graph);
        aclmdlRIExecuteAsync(graph, stream);
        aclmdlRIExecuteAsync(graph, stream);
    } else if (mode == "misuse") {
        Launch(1, stream, xDevice, yDevice);
        float peek = yDevice[0];  // peek
        aclrtMemset(xDevice + 1, 128, 0, 128);  // overrun
        aclrtFree(xDevice);
        aclrtFree(xDevice);  // twice
    } else {
        Launch(2 + (mode == "wide"), stream, mode == "host" ? host->data() : xDevice, yDevice);
    }
    int status = aclrtSynchronizeStream(stream);
    aclrtMemcpy(host->data(), 128, yDevice, 128, ACL_MEMCPY_DEVICE_TO_HOST);  // out
    std::cout << aclrtGetSocName() << " " << status << " " << host->back() << std::endl;
    if (mode == "misuse") exit(0);
    return mode == "fail" ? 7 : 0;
}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "我的 程序"
    folder.mkdir()
    (folder / "kernel.asc").write_text(KERNEL)
    (folder / "main.cpp").write_text(HOST)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COLUMNS", "200")
    return folder


def run(*words):
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_a_program_runs_with_its_own_output_and_status(folder, compiler):
    assert (
        main(["cc", "kernel.asc", "main.cpp", "-o", "demo", "--npu-arch=dav-3510", "-DFACTOR=3", "-O2", "-Wshadow"])
        == 0
    )
    done = run("./demo", "fail")
    assert (done.returncode, done.stdout) == (7, "arch 3510, 1.5\nAscend950PR_9589 0 6\n")
    assert "Auto-sync is assumed" in done.stderr
    assert ("is off" in done.stderr) == (compiler == "g++")


PLACED = """
#include "kernel_operator.h"
__global__ __vector__ void fill() { AscendC::Duplicate<float>({AscendC::TPosition::VECCALC, 255 * 1024, 256}, 1, 256); }
int main() { fill<<<1>>>(); }
"""


def test_the_950s_reserve_is_given_up_only_by_the_compilers_flags(folder, any_compiler):
    (folder / "placed.asc").write_text(PLACED)
    for flags in ([], ["--cce-disable-asc-reserved-ubuf", "--cce-disable-vf-stack-reserved-ubuf"]):
        assert main(["cc", "placed.asc", "-o", "demo", "--npu-arch=dav-3510", *flags]) == 0
        done = run("./demo")
        assert (done.returncode, "its last 8 KiB" in done.stderr) == ((0, False) if flags else (1, True))


def test_what_goes_wrong_is_printed_and_fails_the_program(folder, any_compiler, monkeypatch):
    assert main(["cc", "kernel.asc", "main.cpp", "-o", "demo", "--cce-auto-sync=off", "-D", "FACTOR=3"]) == 0
    monkeypatch.setenv("ASCENDSIM_CHIP", "Ascend910B4")
    done = run("./demo", "graph")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Ascend910B4 0 18")
    assert "Auto-sync is not assumed" in done.stderr

    assert "reads xDevice[32], but that tensor has 32 elements" in run("./demo", "wide").stderr

    done = run("./demo", "misuse")
    assert done.returncode == 1
    for words in ("reads yDevice through a pointer", "bytes 4 to 132 of xDevice", "not a live allocation"):
        assert words in done.stderr
    for words in ("64 undefined bytes of yDevice", "// peek", "// overrun", "// twice", "// out"):
        assert words in done.stderr

    done = run("./demo", "host")
    assert (done.returncode, done.stdout.split()[1]) == (1, "507035")
    assert "// store" in done.stderr


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
def test_a_cmake_project_builds_unchanged(folder, any_compiler, capsys):
    (folder / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        find_package(ASC REQUIRED)
        project(sample LANGUAGES ASC CXX)
        add_library(kernels SHARED kernel.asc)
        target_compile_definitions(kernels PRIVATE FACTOR=5)
        target_compile_options(kernels PRIVATE $<$<COMPILE_LANGUAGE:ASC>:--npu-arch=dav-2201>)
        add_executable(demo main.cpp)
        set_target_properties(demo PROPERTIES LINKER_LANGUAGE ASC)
        target_link_libraries(demo PRIVATE kernels tiling_api platform m)
    """)
    assert main(["cc", "--print-cmake-dir"]) == 0
    package = capsys.readouterr().out.strip()
    for step in (
        ["-S", ".", "-B", "build", f"-DASC_DIR={package}", f"-DCMAKE_CXX_COMPILER={any_compiler}"],
        ["--build", "build"],
    ):
        done = run("cmake", *step)
        assert done.returncode == 0, done.stdout + done.stderr
    done = run("build/demo")
    assert (done.returncode, done.stdout) == (0, "arch 2201, 1.5\nAscend910B2 0 10\n")


def test_a_test_for_the_cpu_debugger_runs(folder, any_compiler):
    (folder / "test.cpp").write_text("""
        #include "tikicpulib.h"
        #include "tiling/platform/platform_ascendc.h"
        extern "C" __global__ __aicore__ void bump(GM_ADDR x, GM_ADDR y, int at) {
            if (TILING_KEY_IS(2)) ((__gm__ int*)y)[0] = ((__gm__ int*)x)[at] + 1;
        }
        int main() {
            uint8_t* x = (uint8_t*)AscendC::GmAlloc(8);
            uint8_t* y = (uint8_t*)AscendC::GmAlloc(4);
            *(int*)x = platform_ascendc::PlatformAscendCManager::GetInstance()->GetCoreNumAiv();
            AscendC::SetKernelMode(KernelMode::AIV_MODE);
            ICPU_SET_TILING_KEY(2);
            ICPU_RUN_KF(bump, 1, x, y, 0);
            printf("%d\\n", *(int*)y);
            ICPU_RUN_KF(bump, 1, x, y, 1);
            AscendC::GmFree(x);
        }
    """)
    assert main(["cc", "test.cpp", "-DASCENDC_CPU_DEBUG"]) == 0
    done = run("./a.out")
    assert (done.returncode, done.stdout) == (1, "49\n")
    assert "uninitialized" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "needs a source file"),
        (["missing.asc"], "does not exist"),
        (["kernel.asc", "--npu-arch=dav-2002"], "does not model the architecture 'dav-2002'"),
        (["kernel.asc", "--frobnicate"], "does not take --frobnicate"),
        (["kernel.asc", "-o"], "-o needs a value"),
        (["kernel.asc", "-o", "kernel.asc"], "one of the inputs"),
        (["kernel.asc"], "kernel.asc:8: FACTOR is not declared"),
        (["main.cpp"], "Launch"),
        (["kernel.asc", "-DFACTOR=1"], "needs a main()"),
    ],
)
def test_a_bad_command_says_why_and_writes_nothing(folder, any_compiler, capsys, words, message):
    assert main(["cc", *words]) == 2
    assert message in capsys.readouterr().err
    assert sorted(it.name for it in folder.iterdir()) == ["kernel.asc", "main.cpp"]
    assert (folder / "kernel.asc").read_text() == KERNEL


def test_undefined_bytes_are_a_note_only_where_they_fill_up_a_block(folder, any_compiler):
    (folder / "pad.asc").write_text("""
        #include <cstdlib>
        #include "acl/acl.h"
        #include "kernel_operator.h"
        using namespace AscendC;
        __global__ __vector__ void fill(__gm__ float* y, int count) {
            GlobalTensor<float> yGm;
            yGm.SetGlobalBuffer(y);
            LocalTensor<float> row(TPosition::VECCALC, 0, 16);
            Duplicate(row, 1.0f, count);
            PipeBarrier<PIPE_ALL>();
            DataCopy(yGm, row, 16);
        }
        int main(int, char** words) {
            float host[16], *y;
            aclrtMalloc((void**)&y, 64, ACL_MEM_MALLOC_HUGE_FIRST);
            fill<<<1>>>(y, atoi(words[1]));
            aclrtMemcpy(host, 64, y, 64, ACL_MEMCPY_DEVICE_TO_HOST);
        }
    """)
    assert main(["cc", "pad.asc"]) == 0
    padded, short = run("./a.out", "9"), run("./a.out", "8")
    assert (padded.returncode, short.returncode) == (0, 1)
    assert "28 undefined bytes of y" in padded.stderr
    assert "from memory in row" in short.stderr


def test_a_program_finds_its_own_path(folder, compiler):
    (folder / "where.asc").write_text(
        "#include <unistd.h>\n#include <cstdio>\n"
        'int main() { char path[4096] = {}; return readlink("/proc/self/exe", path, 4095) < 0 || puts(path) < 0; }\n'
    )
    assert main(["cc", "where.asc", "-o", "demo"]) == 0
    assert run("./demo").stdout == f"{(folder / 'demo').resolve()}\n"
