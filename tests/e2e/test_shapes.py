"""The powers that laws state: under misfit, across runs, under a coarse clock, and beyond the usual shapes."""
import math
from random import Random

import pytest


def law_of(perflaw, cost, draw, calls=300, noise=0.05, metric="time"):
    chance = Random(1)
    inputs = [draw(chance) for _ in range(calls)]
    lines = [",".join(map(str, [round(cost(**row) * chance.lognormvariate(0, noise)), *row.values()]))
             for row in inputs]
    (perflaw.folder / "t.csv").write_text("\n".join([",".join([metric, *inputs[0]]), *lines]))
    return perflaw.json("infer", "t.csv")["annotations"][0]


def sizes(low=100, high=100_000):
    return lambda chance: {"n": round(low * (high / low) ** chance.random())}


def formulas(law):
    return [component for case in law["cases"] for component in case["components"]]


def steepest(law):
    return max(factor["power"] for formula in formulas(law) for term in formula["terms"] for factor in term["factors"])


def features(law):
    return {seen["feature"] for seen in law["seen"]}


@pytest.mark.parametrize("calls", [60, 3000])
@pytest.mark.parametrize("cache, step", [(3000, 4), (20_000, 3), (40_000, 5)])
def test_a_cache_that_runs_out_is_a_step_and_no_higher_power(perflaw, calls, cache, step):
    law = law_of(perflaw, lambda n: 500 + 3 * n * (1 + (step - 1) / (1 + (cache / n) ** 2)), sizes(), calls)
    assert steepest(law) == 1
    assert all(formula["intercept"] >= 0 for formula in formulas(law))
    assert len(law["cases"]) > 1 and " up to about " in law["growth"][0]["text"]


@pytest.mark.parametrize("square, power", [(0.0002, 1), (0.01, 2)])
def test_a_higher_power_is_stated_once_it_has_taken_over(perflaw, square, power):
    assert steepest(law_of(perflaw, lambda n: 30 * n + square * n * n, sizes())) == power


def test_a_narrow_range_settles_no_power(perflaw):
    [growth] = law_of(perflaw, lambda n: 2 * n * n, sizes(1000, 2400))["growth"]
    assert not growth["is_settled"] and "linear from quadratic" in growth["text"]


def test_jagged_counts_get_no_terms_that_cancel(perflaw):
    law = law_of(perflaw, lambda n: 40 * n + 16 * 2 ** math.ceil(math.log2(n)), sizes(), 2000, 0, "blocks")
    assert steepest(law) == 1
    assert all(formula["intercept"] >= 0 and term["coefficient"] > 0
               for formula in formulas(law) for term in formula["terms"])


def three_inputs(chance):
    return {"n": sizes(16, 10_000)(chance)["n"], "m": sizes(16, 10_000)(chance)["n"],
            "p": chance.choice([1, 2, 4, 8, 16, 32]), "depth": chance.randint(4, 24)}


@pytest.mark.parametrize("cost, shapes", [
    (lambda p, **_: 1e5 + 3e6 / p, ["/ p"]),
    (lambda p, **_: 1e4 + 3e6 / p ** 2, ["/ p^2"]),
    (lambda n, **_: 300 + 9 * n ** 1.585, ["* n^1.58", "* n^1.59"]),
    (lambda n, m, **_: 200 + 7 * min(n, m), ["* min(m, n)"]),
    (lambda depth, **_: 200 + 3 * 2 ** depth, ["* 2^depth"]),
    (lambda depth, **_: 50 + 3 * 1.618 ** depth, ["* 1.62^depth"]),
    (lambda n, m, p, **_: 100 + 5 * n * m * m / p, ["* m^2 * n / p"]),
], ids=["amdahl", "inverse_square", "karatsuba", "lesser", "subsets", "fibonacci", "three_parameters"])
def test_rarer_shapes_come_out(perflaw, cost, shapes):
    [formula] = formulas(law_of(perflaw, cost, three_inputs))
    assert len(formula["terms"]) == 1 and formula["formula"].endswith(tuple(shapes))


@pytest.mark.parametrize("runs, effect, named", [(6, 1, {"n"}), (12, 2, {"n", "threads"})])
def test_a_setting_of_a_run_is_judged_across_runs(perflaw, runs, effect, named):
    """The levels of the runs happen to follow `threads` a little, which each call would take for proof."""
    chance = Random(1)
    lines = ["time,n,threads,run"]
    for run in range(runs):
        level = [0.8, 1, 1.1, 1.35, 0.95, 1.1][run % 6] * effect ** (run % 2)
        lines += [f"{round((500 + 30 * n) * level * chance.lognormvariate(0, 0.05))},{n},{1 + 3 * (run % 2)},{run}"
                  for n in (sizes(10, 3000)(chance)["n"] for _ in range(300))]
    (perflaw.folder / "t.csv").write_text("\n".join(lines))
    assert features(perflaw.json("infer", "t.csv")["annotations"][0]) == named


@pytest.mark.parametrize("mean", [11, 14.6, 22, 26])
def test_a_coarse_clock_makes_no_modes_and_no_alarm(perflaw, mean):
    chance = Random(1)

    def write(name, ns):
        readings = (10.02 * math.floor((ns * chance.lognormvariate(0, 0.05) + 20) / 10.02 + chance.random())
                    for _ in range(1000))
        (perflaw.folder / name).write_text("\n".join(["time", *(str(round(ns - 18.5)) for ns in readings)]))
        return name

    assert len(formulas(perflaw.json("infer", write("old.csv", mean), "-o", "old.laws")["annotations"][0])) == 1
    perflaw("check", "old.laws", write("same.csv", 1.04 * mean))
    perflaw("check", "old.laws", write("slower.csv", 2 * mean), status=1)
