import math

import pytest

from ascendsim.triton import CompilationError

from .standins import extension, libdevice, tl, torch, triton


@triton.jit
def apply(function: tl.constexpr, x_ptr, out_ptr, SHAPE: tl.constexpr, LANES: tl.constexpr):
    result = function(tl.load(x_ptr + tl.arange(0, LANES)).reshape(SHAPE))
    tl.store(out_ptr + tl.arange(0, result.numel), result.ravel())


def check(function, x, expected, **tolerances):
    """`function` is a lambda of our own language's functions, which the compiler calls as it would `tl.sum`."""
    function.__module__ = "ascendsim.triton"
    out = torch.empty_like(expected, memory_format=torch.contiguous_format)
    apply[(1,)](function, x, out, tuple(x.shape), x.numel())
    torch.testing.assert_close(out, expected, equal_nan=True, **tolerances)


@triton.jit
def chain(earlier_scale, earlier_shift, scale, shift):
    return earlier_scale * scale, earlier_shift * scale + shift


@triton.jit
def later_unless_small(earlier, later):
    if later > 0:
        return later
    return earlier


def recurrence(x):
    rows = [x[:, 0]]
    for column in x.T[1:]:
        rows.append(rows[-1] * column + column)
    return torch.stack(rows, 1)


BLOCKS = {
    "sum of rows": (lambda x: tl.sum(x, 1), lambda x: x.sum(1)),
    "sum of columns": (lambda x: x - tl.sum(x, 0, keep_dims=True), lambda x: x - x.sum(0)),
    "sum of all": (tl.sum, torch.sum),
    "max": (lambda x: tl.max(x, -1), lambda x: x.amax(1)),
    "argmax takes the first": (lambda x: tl.argmax(tl.floor(x), 1), lambda x: x.floor().argmax(1).int()),
    "argmin": (lambda x: tl.argmin(x, 0), lambda x: x.argmin(0).int()),
    "cumsum": (lambda x: tl.cumsum(x, 1), lambda x: x.cumsum(1)),
    "cumprod backwards": (lambda x: tl.cumprod(x, 0, reverse=True), lambda x: x.flip(0).cumprod(0).flip(0)),
    "scan of pairs": (lambda x: tl.associative_scan((x, x), 1, chain)[1], recurrence),
    "reduction in order": (lambda x: tl.reduce(x * x, 1, later_unless_small), lambda x: x[:, -1] ** 2),
    "sort": (lambda x: tl.sort(x, descending=True), lambda x: x.sort(1, descending=True)[0]),
    "topk": (lambda x: tl.topk(x, 3), lambda x: x.topk(3)[0]),
    "trans": (lambda x: x.T, lambda x: x.T),
    "permute": (lambda x: x.reshape(3, 2, 38).permute(2, 0, 1), lambda x: x.reshape(3, 2, 38).permute(2, 0, 1)),
    "flip": (lambda x: tl.flip(x, 1), lambda x: x.flip(1)),
    "join": (lambda x: tl.join(x, -x), lambda x: torch.stack([x, -x], 2)),
    "split": (lambda x: x.reshape(6, 19, 2).split()[1], lambda x: x[:, 1::2]),
    "gather": (lambda x: tl.gather(x, (x > 0).to(tl.int32) * 5, 0), lambda x: x.gather(0, (x > 0) * 5)),
    "dot": (lambda x: tl.dot(x.T, x, x.sum(0)[None, :] * 1.0), lambda x: x.T @ x + x.sum(0)),
    "histogram": (
        lambda x: tl.histogram((x > 0).to(tl.int32).ravel(), 3),
        lambda x: (x > 0).int().ravel().bincount(minlength=3).int(),
    ),
    "extract_slice": (lambda x: extension.extract_slice(x, (1, 3), (2, 9), (2, 4)), lambda x: x[1:4:2, 3:36:4]),
    "insert_slice": (
        lambda x: extension.insert_slice(x, tl.zeros((2, 38), x.dtype), (4, 0), (2, 38), (1, 1)),
        lambda x: x * (torch.arange(6) < 4)[:, None],
    ),
    "get_element": (lambda x: extension.get_element(x, (2, 7)), lambda x: x[2, 7]),
}


@pytest.mark.parametrize("name", BLOCKS)
def test_blocks(clean, name):
    function, reference = BLOCKS[name]
    x = torch.randn(6, 38, generator=torch.Generator().manual_seed(0))
    check(lambda block: function(block), x, reference(x), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    "name",
    ["exp", "exp2", "log", "sin", "erf", "rsqrt", "tanh", "asinh", "log1p", "erfinv", "lgamma", "trunc", "isnan"],
)
def test_functions_are_within_two_ulps(clean, name):
    x = torch.cat(
        [torch.linspace(-110, 110, 999), torch.linspace(-1, 1, 99), torch.tensor([math.inf, -math.inf, math.nan])]
    )
    expected = getattr(torch, name)(x.double())
    expected = expected.float() if expected.is_floating_point() else expected
    check(lambda block: getattr(libdevice, name)(block), x, expected, rtol=2**-22, atol=2**-149)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_narrow_floats_round_at_each_step(clean, dtype):
    x = (torch.randn(4096, generator=torch.Generator().manual_seed(0)) * 50).to(dtype)
    check(lambda block: (block * block + block) - block * block, x, (x * x + x) - x * x, rtol=0, atol=0)


@pytest.mark.parametrize(("ours", "torchs"), [(tl.float8e4nv, torch.float8_e4m3fn), (tl.float8e5, torch.float8_e5m2)])
def test_float8_rounds_to_even_and_saturates(clean, ours, torchs):
    x, most = torch.arange(-(2**15), 2**15, 5).short().view(torch.float16).float(), torch.finfo(torchs).max
    check(lambda block: block.to(ours).to(tl.float32), x, x.clamp(-most, most).to(torchs).float(), rtol=0, atol=0)


def test_integer_division_truncates_and_never_traps(clean):
    x = torch.tensor([-7, 7, -(2**31), 0], dtype=torch.int32)
    check(
        lambda block: tl.join(block // 2, block % 2), x, torch.tensor([[-3, -1], [3, 1], [-(2**30), 0], [0, 0]]).int()
    )
    check(lambda block: block // (block * 0) + block // (block * 0 - 1), x, -x)


def test_casts_follow_their_overflow_mode(clean):
    x = torch.tensor([300, -300, 5], dtype=torch.int32)
    check(lambda block: block.to(tl.int8), x, x.to(torch.int8))
    check(lambda block: block.to(tl.int8, overflow_mode="saturate"), x, torch.tensor([127, -128, 5], dtype=torch.int8))


def test_philox_gives_its_published_answer(clean):
    zeros = torch.zeros(1, dtype=torch.int32)
    check(lambda block: tl.randint(0, block).to(tl.int64), zeros, torch.tensor([0x6627E8D5]))


@triton.jit
def collatz(x_ptr, out_ptr):
    value, steps = tl.load(x_ptr + tl.program_id(0)), 0
    if value < 1:
        return
    while value != 1:
        value = value // 2 if value % 2 == 0 else 3 * value + 1
        steps += 1
    tl.store(out_ptr + tl.program_id(0), steps)


def test_branches_loops_and_returns(clean):
    out = torch.full((4,), -1)
    collatz[(4,)](torch.tensor([27, 1, 0, 6]), out)
    assert out.tolist() == [111, 0, -1, 8]


@triton.jit
def ping_pong(a_ptr, b_ptr, rounds):
    lanes = tl.arange(0, 5)
    source, target, older, newer = a_ptr, b_ptr, lanes * 0, lanes
    passes = tl.zeros_like(lanes)
    for _ in range(rounds, 0, -1):
        older, newer = newer, older + newer
        tl.store(target + lanes, tl.load(source + lanes) + newer)
        source, target, passes = target, source, passes + 1
    tl.device_assert(passes == rounds)


def test_a_loop_swaps_pointers_and_blocks(clean):
    a, b = torch.zeros(5, dtype=torch.int32), torch.zeros(5, dtype=torch.int32)
    ping_pong[(1,)](a, b, 4)
    assert (a.tolist(), b.tolist()) == ([0, 11, 22, 33, 44], [0, 6, 12, 18, 24])


@triton.jit
def matmul(a_ptr, b_ptr, c_ptr, M, N, K, BLOCK: tl.constexpr):
    row, column = tl.program_id(0) * BLOCK, tl.program_id(1) * BLOCK
    a = tl.make_block_ptr(a_ptr, (M, K), (K, 1), (row, 0), (BLOCK, BLOCK), (1, 0))
    b = tl.make_block_ptr(b_ptr, (K, N), (1, K), (0, column), (BLOCK, BLOCK), (0, 1))
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for _ in range(0, K, BLOCK):
        total += tl.dot(tl.load(a, boundary_check=(0, 1)), tl.load(b, boundary_check=(0, 1)))
        a, b = tl.advance(a, (0, BLOCK)), b.advance((BLOCK, 0))
    tl.make_tensor_descriptor(c_ptr, [M, N], [N, 1], [BLOCK, BLOCK]).store([row, column], total)


def test_block_pointers_and_descriptors(clean):
    a, b, c = torch.randint(9, (37, 50)).half(), torch.randint(9, (21, 50)).half(), torch.empty(37, 21)
    matmul[(3, 2)](a, b, c, 37, 21, 50, BLOCK=16)
    assert torch.equal(c, a.float() @ b.float().T)


@triton.jit
def tally(x_ptr, counts_ptr, greatest_ptr, first_ptr):
    x = tl.load(x_ptr + tl.program_id(0) * 4 + tl.arange(0, 4))
    tl.atomic_add(counts_ptr + x, 1, mask=x != 2)
    tl.atomic_max(greatest_ptr, tl.sum(x).to(tl.float32))
    tl.atomic_cas(first_ptr, -1, tl.program_id(0))


def test_atomics(clean):
    counts, greatest, first = torch.zeros(4, dtype=torch.int32), torch.zeros(1), torch.tensor([-1], dtype=torch.int32)
    tally[(2,)](torch.tensor([1, 1, 2, 3, 0, 1, 1, 1]), counts, greatest, first)
    assert (counts.tolist(), greatest.item(), first.item()) == ([1, 5, 0, 1], 7, 0)


@triton.jit
def through_addresses(table_ptr, out_ptr):
    source = tl.load(table_ptr + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(out_ptr + tl.program_id(0), tl.sum(tl.load(source + tl.arange(0, 3))))


def test_pointers_from_integers_reach_the_tensors_whose_addresses_were_taken(clean):
    parts, out = [torch.ones(3), torch.arange(9.0)[4:]], torch.empty(2)
    through_addresses[(2,)](torch.tensor([it.data_ptr() for it in parts]), out)
    assert out.tolist() == [3, 15]


@triton.jit
def typed(x_ptr):
    x = tl.load(x_ptr)
    half = 0.5
    tl.static_assert((x * 0.5).dtype == tl.float16 and (x * half).dtype == tl.float32 and (x / x).dtype == tl.float32)
    tl.static_assert(tl.load(x_ptr.to(tl.pointer_type(tl.int1))).dtype == tl.int8)
    tl.static_assert(tl.sum(tl.zeros((4,), tl.int8)).dtype == tl.int8)


def test_ascends_rules_for_types(clean):
    typed[(1,)](torch.zeros(1, dtype=torch.float16))


@triton.jit
def mistaken(x_ptr, n, WHICH: tl.constexpr):
    x = tl.load(x_ptr + tl.arange(0, 4))
    if WHICH == "tl.no_such_thing is not modelled":
        tl.no_such_thing(x)
    elif WHICH == "are not compatible":
        x + tl.arange(0, 8)
    elif WHICH == "a constexpr is needed":
        tl.arange(0, n)
    elif WHICH == "math.exp cannot take a tensor":
        math.exp(x)
    elif WHICH == "its type must stay the same":
        for _ in range(n):
            x = x.to(tl.float16)
    elif WHICH == "has no `break`":
        while n > 0:
            break
    elif WHICH == "a condition must be a scalar":
        if x > 0:
            pass
    elif WHICH == "more than 32 deep":
        mistaken(x_ptr, n, WHICH)


@pytest.mark.parametrize(
    ("message", "line"),
    [
        ("tl.no_such_thing is not modelled", "tl.no_such_thing(x)"),
        ("are not compatible", "x + tl.arange(0, 8)"),
        ("a constexpr is needed", "tl.arange(0, n)"),
        ("math.exp cannot take a tensor", "math.exp(x)"),
        ("its type must stay the same", "for _ in range(n):"),
        ("has no `break`", "break"),
        ("a condition must be a scalar", "if x > 0:"),
        ("more than 32 deep", "mistaken(x_ptr, n, WHICH)"),
    ],
)
def test_mistakes_are_refused_at_their_line(mode, message, line):
    with pytest.raises(CompilationError, match=message) as refusal:
        mistaken[(1,)](torch.zeros(4), 4, message)
    assert refusal.value.location.source == line


@triton.jit
def talkative(x_ptr, STOPS: tl.constexpr):
    x = tl.load(x_ptr + tl.arange(0, 3), mask=tl.arange(0, 3) < 2, care_padding=False)
    if STOPS:
        breakpoint()
    else:
        print("x", x + tl.program_id(0))


def test_print_shows_blocks_as_arrays(clean, capsys):
    talkative[(2,)](torch.tensor([1, 2]), False)
    assert capsys.readouterr().out == "pid (0, 0, 0) x [1 2 --]\npid (1, 0, 0) x [2 3 --]\n"


def test_a_breakpoint_stops_in_a_frame_with_the_kernels_line_and_blocks(clean, monkeypatch):
    import linecache
    import sys

    seen = []

    def hook():
        frame = sys._getframe(1)
        line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
        seen.append((frame.f_code.co_name, line, frame.f_locals["x"].tolist()))

    monkeypatch.setattr(sys, "breakpointhook", hook)
    talkative[(1,)](torch.tensor([1, 2]), True)
    assert seen == [("talkative", "breakpoint()", [1, 2, None])]


@triton.jit
def store_transposed(x_ptr, out_ptr, height, width, MASKED: tl.constexpr):
    rows, columns = tl.arange(0, 4)[:, None], tl.arange(0, 8)[None, :]
    inside = (rows < height) & (columns < width)
    x = tl.load(x_ptr + rows * width + columns, mask=inside)
    tl.store(out_ptr + columns * height + rows, x, mask=inside if MASKED else columns < width)


def test_a_transposed_store_is_checked_in_runs_of_adjacent_elements(mode):
    x, out = torch.arange(21.0).view(3, 7), torch.empty(7, 3)
    store_transposed[(1,)](x, out, 3, 7, True)
    assert out.tolist() == x.T.tolist() and not mode.findings
    store_transposed[(1,)](x, out, 3, 7, False)
    assert [it.message for it in mode.findings] == ["tl.store writes out_ptr[18:22], but that tensor has 21 elements"]
