"""Random expressions as kernels. Run as a script, it computes them with whichever Triton it finds."""

import importlib.util
import pickle
import random
import sys
from pathlib import Path

LANES = 64
INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "bfloat16", "float32", "float64")
KERNEL = """
@triton.jit
def kernel_{number}(a_ptr, b_ptr, floats, integers, kind):
    lanes = tl.arange(0, {lanes})
    a, b = tl.load(a_ptr + lanes), tl.load(b_ptr + lanes)
    result = {expression}
    tl.store(kind, 4 * result.dtype.primitive_bitwidth + 2 * result.dtype.is_floating() + result.dtype.is_int_signed())
    if result.dtype.is_floating():
        tl.store(floats + lanes, result.to(tl.float64))
    else:
        tl.store(integers + lanes, result.to(tl.int64))
"""


def _expression(draw, depth, floating, dtypes):
    """Floats and integers are kept apart only as far as the operators need."""
    if depth == 0:
        name = draw.choice([it for it, dtype in dtypes.items() if floating or dtype in INTEGERS] or ["lanes"])
        return name if not floating or dtypes.get(name) in FLOATS else f"({name} % 100).to(tl.float32)"
    left, right = (_expression(draw, draw.randrange(depth), floating, dtypes) for _ in range(2))
    number = draw.choice(["0.1", "2.5", "3"] if floating else ["1", "3", "100"])
    forms = [
        *(f"({left} {sign} {right})" for sign in "+-*"),
        *(f"({left} {sign} {number})" for sign in "+-*"),
        f"({number} - {left})",
        f"tl.where({left} {draw.choice(['<', '<=', '==', '!=', '>'])} {right}, {left}, {right} + {number})",
        f"tl.abs({left})",
    ]
    if "bfloat16" not in f"{dtypes}{left}{right}":  # which Triton-Ascend widens here, and upstream no longer does
        forms.append(f"tl.{draw.choice(['maximum', 'minimum'])}({left}, {right})")
    if floating:
        forms += [f"({left} / {right})", f"({left} / {number})", f"{left}.to(tl.{draw.choice(FLOATS)})"]
    else:
        forms += [f"({left} {sign} {right})" for sign in "&|^"] + [
            f"(~{left})",
            f"{left}.to(tl.{draw.choice(INTEGERS)})",
        ]
        forms += [f"({left} {sign} 3)" for sign in ("//", "%", "<<", ">>")] + [f"({left} // ({left} % 7 | 1))"]
    return draw.choice(forms)


def draw_cases(seed, count):
    draw, every = random.Random(seed), INTEGERS + FLOATS
    for number in range(count):
        dtypes = {"a": every[number % len(every)], "b": draw.choice(every)}
        yield dtypes, _expression(draw, 3, dtypes["a"] in FLOATS, dtypes)


def write_kernels(path, cases):
    kernels = (KERNEL.format(number=at, lanes=LANES, expression=it) for at, (_, it) in enumerate(cases))
    path.write_text(f"import triton\nimport triton.language as tl\n\nCASES = {cases!r}\n" + "".join(kernels))


def operands(dtypes, seed):
    import torch

    generator = torch.Generator().manual_seed(seed)
    for name in dtypes.values():
        if name in FLOATS:
            scales = 10.0 ** torch.randint(-3, 4, (LANES,), generator=generator)
            yield (torch.randn(LANES, generator=generator, dtype=torch.float64) * scales).to(getattr(torch, name))
        else:
            bits = torch.randint(-(2**63), 2**63 - 1, (LANES,), generator=generator)
            yield (bits >> torch.randint(0, 64, (LANES,), generator=generator)).to(getattr(torch, name))


def compute(path):
    import torch

    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    for number, (dtypes, _) in enumerate(module.CASES):
        outputs = torch.zeros(LANES, dtype=torch.float64), torch.zeros(LANES, dtype=torch.int64), torch.zeros(1).int()
        getattr(module, f"kernel_{number}")[(1,)](*operands(dtypes, number), *outputs)
        yield [it.numpy() for it in outputs]


def mend_bfloat16():
    """The interpreter computes on the raw bits of bfloat16. Its rules for types are left as they are."""
    import ml_dtypes
    import triton.language as tl
    from triton.runtime.interpreter import InterpreterBuilder, TensorHandle, _get_np_dtype

    binary, cast = InterpreterBuilder.binary_op, InterpreterBuilder.cast_impl

    def numbers(handle):
        return handle.data.view(ml_dtypes.bfloat16) if handle.dtype == tl.bfloat16 else handle.data

    def binary_op(builder, left, right, op):
        if left.dtype != tl.bfloat16:
            return binary(builder, left, right, op)
        result = op(numbers(left), numbers(right))
        return TensorHandle(result, tl.int1) if result.dtype == bool else TensorHandle(result.view("u2"), tl.bfloat16)

    def cast_impl(builder, source, target):
        if target.scalar == tl.bfloat16:
            return TensorHandle(source.data.astype(ml_dtypes.bfloat16).view("u2"), tl.bfloat16)
        if source.dtype == tl.bfloat16:
            return TensorHandle(numbers(source).astype(_get_np_dtype(target.scalar)), target.scalar)
        return cast(builder, source, target)

    InterpreterBuilder.binary_op, InterpreterBuilder.cast_impl = binary_op, cast_impl
    InterpreterBuilder.get_bf16 = lambda builder, value: cast_impl(builder, builder.get_fp32(value), tl.bfloat16)


if __name__ == "__main__":
    mend_bfloat16()
    Path(sys.argv[2]).write_bytes(pickle.dumps(list(compute(Path(sys.argv[1])))))
