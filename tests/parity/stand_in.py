"""A stand-in for torch_npu and its card. It routes calls as CANN's host code does, and its kernels are the simulator's.

So it can show that `npu` makes the right calls, and nothing about a chip. `test_wheel.py` holds it to the real wheel.
"""

import contextlib
import csv
import multiprocessing
import sys
from pathlib import Path
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode

import ascendsim

aten = torch.ops.aten

KERNELS = """
    _to_copy _unique2 abs add.Tensor amax amin bitwise_and.Scalar bitwise_or.Tensor div.Tensor eq.Tensor exp exp2 floor
    gather ge.Tensor gt.Tensor index_copy_ le.Tensor log2 lt.Tensor masked_select maximum minimum mul.Tensor ne.Tensor
    neg relu scatter_add_ sub.Tensor sum.dim_IntList where.self
""".split()  # noqa: SIM905
COLUMNS = "Name", "Type", "Accelerator Core", "Block Num"
_COPIED = {torch.float32, torch.float16, torch.bfloat16, torch.int8, torch.uint8, torch.int32, torch.int64}


class Card(TorchDispatchMode):
    """Set `fault` to fail the next launch, `rewrite` to change the profiler's rows, or `spoil` to change results."""

    def __init__(self):
        super().__init__()
        self.name, self.cores, self.visible = "Ascend950PR_9589", 64, True
        self.fault = self.pending = None
        self.rewrite = self.spoil = lambda it: it
        self.launches, self.flags, self.held, self.under_gems = [], [], [], False
        self.module = SimpleNamespace(
            npu=SimpleNamespace(
                is_available=lambda: self.visible,
                get_device_name=lambda: self.name,
                get_device_properties=lambda: SimpleNamespace(vector_core_num=self.cores),
                synchronize=self.synchronize,
                utils=SimpleNamespace(get_cann_version=lambda module: "stand-in", is_support_inf_nan=lambda: True),
            ),
            profiler=SimpleNamespace(
                profile=self.profile,
                tensorboard_trace_handler=lambda dir_name: Path(dir_name),
                _ExperimentalConfig=lambda profiler_level: profiler_level,
                ProfilerActivity=SimpleNamespace(CPU="CPU", NPU="NPU"),
                ProfilerLevel=SimpleNamespace(Level1="Level1"),
            ),
        )

    def synchronize(self):
        error, self.pending = self.pending, None
        if error:
            raise RuntimeError(error)

    @contextlib.contextmanager
    def profile(self, *, activities, on_trace_ready, experimental_config):
        assert "NPU" in activities
        assert experimental_config == "Level1"  # below it, the table has no type and no block count
        first = len(self.launches)
        yield
        print("[INFO] profiler.py: Start parsing profiling data")
        multiprocessing.set_start_method("fork", force=True)
        folder = on_trace_ready / "host_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
        folder.mkdir(parents=True)
        with (folder / "kernel_details.csv").open("w", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *self.rewrite(self.launches[first:])])

    @contextlib.contextmanager
    def use_gems(self, include):
        self.under_gems = "_unique2" in include
        try:
            yield
        finally:
            self.under_gems = False

    def _launch(self, kind, blocks=1, unit="AI_VECTOR_CORE"):
        self.launches.append((f"aclnn_{kind}", kind, unit, blocks))
        self.flags.append(torch.are_deterministic_algorithms_enabled())
        self.pending, self.fault = self.fault or self.pending, None

    def _simulate(self, kind, operator, *tensors, **options):
        held = {it.untyped_storage().data_ptr() for it in self.held}
        assert tensors[0].untyped_storage().data_ptr() in held, "the tensor is on the host"
        chip = ascendsim.Chip(self.cores, ascendsim.Chip.named(self.name).ub_bytes, architecture=self._architecture)
        run = ascendsim.simulate(operator, *tensors, **options, chip=chip, check=False)
        self._launch(kind, run.plan.cores_used)
        return self.spoil(run.outputs[0]), *run.outputs[1:]

    @property
    def _architecture(self):
        return ascendsim.Chip.named(self.name).architecture

    def _scatter_add(self, var, dim, index, updates):
        sorts = torch.are_deterministic_algorithms_enabled() and var.is_floating_point()
        expanded = (dim, var.ndim, index.stride()) == (0, 2, (1, 0))
        if "950" in self.name and expanded and sorts and (len(index) > 32 or updates.numel() > 512):
            ordered, pos = index[:, 0].sort(stable=True)
            arguments = var, updates, ordered, pos.to(index.dtype)
            (result,) = self._simulate(
                "ScatterAddWithSorted", "scatter_add_with_sorted", *arguments, deterministic=True
            )
            return var.copy_(result)
        self._launch("ScatterAdd" if expanded else "ScatterElements")
        return var.scatter_add_(dim, index.long(), updates)

    def _index_copy(self, var, dim, index, updates):
        if var.dtype not in _COPIED:
            raise RuntimeError(f"call aclnnInplaceIndexCopy failed: {var.dtype}")
        if "950" not in self.name:
            self._launch("ScatterUpdate")
            return var.index_copy_(dim, index.long(), updates)
        flag = torch.are_deterministic_algorithms_enabled()
        return var.copy_(*self._simulate("ScatterUpdate", "scatter_update", var, index, updates, deterministic=flag))

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator is aten.scatter_add_.default:
            return self._scatter_add(*args)
        if operator is aten.index_copy_.default:
            return self._index_copy(*args)
        if operator is aten.masked_select.default and "910" in self.name:
            return self._simulate("MaskedSelectV3", "masked_select", *args)[0]
        if operator is aten._unique2.default and self.under_gems:
            inverse, counts = (*args[2:], False, False)[:2]
            options = {"return_inverse": inverse, "return_counts": counts}
            values, *more = self._simulate("simple_unique_flat_kernel", "unique", args[0], **options)
            return values, more[0] if inverse else None, more[-1] if counts else None  # as FlagGems returns them
        if operator in (aten.neg.default, aten.relu.default) and args[0].dtype == torch.int16:
            raise RuntimeError(f"{operator} does not take int16")
        if not operator.is_view:
            self._launch(operator.__name__)
        return operator(*args, **kwargs or {})

    @contextlib.contextmanager
    def installed(self, monkeypatch):
        to = torch.Tensor.to

        def moved(tensor, *args, **kwargs):
            if args != ("npu",):
                return to(tensor, *args, **kwargs)
            self.held = [*self.held[-7:], tensor]
            return to(tensor, torch.float32) if tensor.dtype == torch.float64 else tensor

        monkeypatch.setattr(torch.Tensor, "to", moved)
        monkeypatch.setitem(sys.modules, "torch_npu", self.module)
        monkeypatch.setitem(sys.modules, "flag_gems", SimpleNamespace(use_gems=self.use_gems))
        with torch.library._scoped_library("aten", "IMPL") as library, self:
            for name in KERNELS:
                library.impl(name, lambda *args: None, "PrivateUse1")  # only looked up: the tensors are the CPU's
            yield self
