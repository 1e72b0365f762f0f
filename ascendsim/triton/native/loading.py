"""From LLVM's assembly to a function of this process, through a cache of object files on disk."""

import contextlib
import ctypes
import ctypes.util
import functools
import hashlib
import os
import tempfile
import threading
from pathlib import Path
from typing import Any

import platformdirs
from llvmlite import binding

from ...progress import working
from .linking import ENTRY

_PROTOTYPE = ctypes.PYFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 6)  # it raises what the function leaves set
_LLVM = threading.Lock()
_DIGEST_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    return Path(os.environ.get("ASCENDSIM_CACHE_DIR") or platformdirs.user_cache_dir("ascendsim")) / "triton"


@functools.cache
def _host() -> tuple[str, str]:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.load_library_permanently(ctypes.util.find_library("m"))
    return binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()


def _target_machine() -> Any:
    cpu, features = _host()
    return binding.Target.from_default_triple().create_target_machine(cpu, features, opt=1, jit=True)


def _compile(assembly: str) -> bytes:
    """The loops are in vectors already, so a few passes do."""
    machine = _target_machine()
    with binding.create_context() as context, binding.parse_assembly(assembly, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        passes = binding.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_sccp_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(1)))
        return machine.emit_object(module)


def _object_code(assembly: str) -> bytes:
    """A file holds the digest of its code and then the code. A damaged or unwritable one costs only time."""
    key = hashlib.sha256(f"{binding.llvm_version_info}{_host()}{assembly}".encode()).hexdigest()
    path = cache_folder() / f"{key}.1"  # the suffix is the format's version
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return stored[_DIGEST_BYTES:]
    with working("Compiling a Triton kernel"):
        code = _compile(assembly)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(hashlib.sha256(code).digest() + code)
        os.replace(file.name, path)
    return code


def load(assembly: str) -> Any:
    with _LLVM:
        engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _target_machine())
        engine.add_object_file(binding.ObjectFileRef.from_data(_object_code(assembly)))
        engine.finalize_object()
        function: Any = _PROTOTYPE(engine.get_function_address(ENTRY))
    function.engine = engine  # which owns the code
    return function
