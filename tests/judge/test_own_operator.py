import numpy as np
import pytest

from ascendsim import Plan, judge, lang, simulate
from ascendsim.judging.deciding import judge_run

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


def test_a_tolerance_stands_in_for_the_orders_of_atomics_that_were_not_sampled():
    x = np.random.default_rng(0).standard_normal(48).astype(np.float32) * np.float32([1e4, 1] * 24)
    operator = total(atol=1.0)
    sums = [simulate(operator, x, schedule=seed).outputs[0] for seed in range(16, 60)]
    assert {judge(operator, it, x).kind for it in (min(sums), max(sums))} <= {"reordered", "identical"}
    verdict = judge(operator, sums[0] + np.float32(0.5), x)
    assert (verdict.kind, verdict.method) == ("reordered", "tolerance")
    assert judge(operator, sums[0] + 2, x).kind == "unexplained"
    assert judge(operator, x[:1] + np.float32(0.5), x[:1]).kind == "unexplained"  # one add has one order


@lang.kernel(compiled=False)
def copy_some(core, x, y, count):
    for at in range(count):
        y.set_value(at, x.get_value(at))
    core.data_cache_clean_and_invalid(y)


def copier(count):
    def host(device, plan, x):
        y = device.output("y", x.shape, x.dtype)
        device.launch(copy_some, 1, device.input("x", x), y, count)
        return device.read(y)

    return lang.operator(
        "copy", reference=lambda x: x, tiling=lambda chip, x: Plan(cores_used=1), launch=host, rtol=1e-5
    )


def test_last_bits_do_not_bury_the_elements_that_are_wrong():
    observed = np.nextafter(X, np.float32(0))
    assert judge(copier(X.size), observed, X).count == X.size
    observed[4] = 7
    verdict = judge(copier(X.size), observed, X)
    assert (verdict.kind, verdict.count, [it.position for it in verdict.elements]) == ("unexplained", 1, [4])


def test_a_runs_own_output_is_blamed_on_its_finding():
    operator = copier(2)
    verdict = judge_run(operator, simulate(operator, X), {"x": X})
    assert "mend the unwritten_output" in verdict.summary and "not simulated" not in verdict.message
