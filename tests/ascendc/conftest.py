import itertools
import shutil
from textwrap import dedent

import pytest

from ascendsim import ascendc

from .snippets import PREAMBLE


@pytest.fixture(params=["clang++", "g++"])
def compiler(request, monkeypatch):
    """Each of the two, as the one that is used by default."""
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    monkeypatch.setenv("ASCENDSIM_CXX", request.param)
    return request.param


@pytest.fixture
def any_compiler(monkeypatch):
    """For what does not depend on the compiler."""
    name = next(filter(shutil.which, ("clang++", "g++")), None)
    if not name:
        pytest.skip("neither clang++ nor g++ is installed")
    monkeypatch.setenv("ASCENDSIM_CXX", name)
    return name


@pytest.fixture
def cpp(tmp_path):
    """Makes the kernel `test` from its parameters and its body. `before` stands outside it."""
    numbers = itertools.count()

    def make(parameters, body, before="", **options):
        path = tmp_path / f"kernel{next(numbers)}.cpp"
        path.write_text(
            f"{PREAMBLE}{dedent(before)}\n__global__ __aicore__ void test({parameters}) {{{dedent(body)}}}\n"
        )
        return ascendc.kernel(path, "test", **options)

    return make
