"""The stand-in offers nothing that the real wheel lacks, and `npu` can use nothing else. The wheel is only read."""

import ast
import inspect
import os
import re
import zipfile

import pytest
import torch

from tests.parity.stand_in import COLUMNS, KERNELS, Card

WHEEL = os.environ.get("TORCH_NPU_WHEEL")
pytestmark = pytest.mark.skipif(not WHEEL, reason="TORCH_NPU_WHEEL does not name a torch_npu wheel")


def source(*paths):
    with zipfile.ZipFile(WHEEL) as wheel:
        return "\n".join(wheel.read(f"torch_npu/{path}").decode() for path in paths)


def definitions(*paths):
    """Each public function's or class's parameters, and those of them that have no default."""
    found = {}
    for node in (node for path in paths for node in ast.parse(source(path)).body):
        functions = (
            [it for it in node.body if getattr(it, "name", "") == "__init__"] if type(node) is ast.ClassDef else [node]
        )
        for function in functions:
            if isinstance(function, ast.FunctionDef):
                arguments = function.args
                required = arguments.args[: len(arguments.args) - len(arguments.defaults)]
                names = {it.arg for it in arguments.args + arguments.kwonlyargs}
                found[node.name] = names, {it.arg for it in required} - {"self"}
    return found


def test_each_aten_operator_has_a_kernel_with_torchs_schema():
    supported = (
        source("csrc/aten/npu_native_functions_by_codegen.yaml").split("\nsupported:\n")[1].split("\nsymint:")[0]
    )
    schemas = {text.split("(")[0]: text for text in re.findall(r"^[- ] func: (.*)", supported, re.MULTILINE)}
    assert "\n- _to_copy\n" in supported  # which torch_npu has itself, and lists by name alone
    for name in set(KERNELS) - {"_to_copy"}:
        packet, _, overload = name.partition(".")
        assert torch._C.parse_schema(f"aten::{schemas[name]}") == torch._C._get_schema(f"aten::{packet}", overload)
    assert not [name for name in schemas if "copysign" in name or "bessel_k0" in name]


def test_each_function_exists_and_takes_what_it_is_given():
    module = Card().module
    real = definitions("npu/__init__.py", "npu/utils.py", "profiler/profiler.py", "profiler/experimental_config.py")
    for owner in (module.npu, module.npu.utils, module.profiler):
        for name, function in vars(owner).items():
            if callable(function):
                given = set(inspect.signature(function).parameters)
                assert real[name][1] <= given <= real[name][0], name
    assert all(name in source("profiler/__init__.py") for name in vars(module.profiler))


def test_the_profilers_table_has_these_columns():
    headers = source("profiler/analysis/prof_common_func/_csv_headers.py")
    assert all(f'"{column}"' in headers for column in COLUMNS)
    assert '"kernel_details.csv"' in source("profiler/analysis/prof_view/_kernel_view_parser.py")
