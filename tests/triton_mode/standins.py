"""The stand-in packages, for kernels that are defined as a test module is imported."""

import pytest

from ascendsim.triton import TritonMode

torch = pytest.importorskip("torch")
with TritonMode():
    import triton
    import triton.language as tl
    from triton.language.extra.cann import extension, libdevice

__all__ = ["extension", "libdevice", "tl", "torch", "triton"]
