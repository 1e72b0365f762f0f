import numpy as np
import pytest

from ascendsim import Plan, judge, lang, simulate

X = np.float32([1e8, 1, -1e8, 1, 3, 0.3])


@lang.kernel(architecture=lang.ASCEND_950)
def add_up(core, x, y):
    for _ in core.simt(1):
        core.atomic_add(y, 0, x.load(core.id))


def launch(device, plan, x):
    y = device.inout("y", np.zeros(1, x.dtype))
    device.launch(add_up, plan.cores_used, device.input("x", x), y)
    return device.read(y)


def total(skipped=0, **rule):
    return lang.operator(
        "total",
        reference=lambda x: np.cumsum(x)[-1:],
        tiling=lambda chip, x: Plan(cores_used=x.size - skipped),
        launch=launch,
        architecture=lang.ASCEND_950,
        **rule,
    )


def within_bound(observed, x):
    return abs(observed - x.sum(dtype=float)) <= x.size * 2.0**-24 * abs(x).sum(dtype=float)


def test_without_a_rule_only_the_references_bits_are_right():
    (output,) = simulate(total(), X).outputs
    assert judge(total(), output, X).kind == "identical"
    assert judge(total(), np.nextafter(output, 9), X, same_kernel=False).kind == "unexplained"
    verdict = judge(total(skipped=1), simulate(total(skipped=1), X).outputs, X)
    assert (verdict.kind, verdict.defects) == ("kernel_defect", ())


def test_other_orders_are_found_by_schedules():
    operator = total(admits=within_bound)
    verdicts = [judge(operator, simulate(operator, X, schedule=seed).outputs, X) for seed in range(6)]
    assert {(it.kind, it.method) for it in verdicts} - {("identical", "bits")} == {("reordered", "schedules")}
    verdict = judge(operator, [2.5], X)
    assert (verdict.kind, verdict.right) == ("unexplained", True)
    assert not judge(operator, [1000], X).right


def test_a_rule_must_answer_for_each_element():
    with pytest.raises(TypeError, match="admits of total must return"):
        judge(total(admits=lambda observed, x: True), [2.5], X, same_kernel=False)
