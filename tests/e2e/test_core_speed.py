"""A core that a neighbour slows must neither enter a law nor break one."""
import random
import re

import pytest

from subjects import build, rows

FAST, SLOW = 110, 180
WORK = """
__attribute__((noipa)) int work(int n) { return n; }
int main(void) { for (int n = 0; n < 100; n++) work(n); }
"""


def table(folder, name, slowed, sensitivity=1.0, factor=lambda n: 1, seed=1):
    """Calls of 2µs + 30ns * n. The core is slow in a share of twenty stretches, and `job.phase` nearly tells when."""
    chance = random.Random(seed)
    slow_stretches = chance.sample(range(20), round(20 * slowed))
    lines = ["time,n,job.phase,sys.yardstick_ns"]
    for call in range(1000):
        n, is_slow = round(10 * 300 ** chance.random()), call // 50 in slow_stretches
        loop_ns = (SLOW if is_slow else FAST) * chance.gauss(1, 0.02)
        time = (2000 + 30 * n) * factor(n) * (loop_ns / FAST) ** sensitivity * chance.lognormvariate(0, 0.04)
        lines.append(f"{time:.0f},{n},{int(is_slow != (chance.random() < 0.05))},{loop_ns:.0f}")
    (folder / name).write_text("\n".join(lines))
    return name


def slope(law):
    [case] = law["cases"]
    [component] = case["components"]
    [term] = component["terms"]
    assert term["factors"] == [{"feature": "n", "power": 1, "log": 0}]
    return term["coefficient"]


def verdict(perflaw, laws, calls):
    [found] = perflaw.json("check", laws, calls, status=None)["verdicts"]
    return found["status"], {finding["kind"] for finding in found["findings"]} & {"steadied", "other_speed"}


@pytest.mark.parametrize("slowed, usual", [(0.3, FAST), (0.7, SLOW)])
def test_a_law_is_for_the_usual_speed(perflaw, tmp_path, slowed, usual):
    [law] = perflaw.json("infer", table(tmp_path, "calls.csv", slowed, 0.8))["annotations"]
    assert law["sensitivity"] == pytest.approx(0.8, abs=0.11)
    assert law["yardstick_ns"] == pytest.approx(usual, rel=0.03)
    assert slope(law) == pytest.approx(30 * (usual / FAST) ** 0.8, rel=0.05)


def test_a_function_that_the_core_does_not_slow_is_left_alone(perflaw, tmp_path):
    [law] = perflaw.json("infer", table(tmp_path, "calls.csv", 0.6, 0))["annotations"]
    assert "sensitivity" not in law and slope(law) == pytest.approx(30, rel=0.02)


@pytest.mark.parametrize("old, new, change, expected", [
    (0.0, 0.7, 1.0, ("holds", {"steadied"})),  # The new run shows the sensitivity.
    (0.3, 1.0, 1.0, ("holds", {"steadied"})),  # The old one did.
    (0.0, 0.7, 1.3, ("broken", {"steadied"})),
    (0.3, 1.0, 1.3, ("broken", {"steadied"})),
    (0.0, 1.0, 1.0, ("broken", {"other_speed"})),  # Neither did.
    (0.0, 1.0, 190, ("broken", set())),  # No core is that much slower.
    (1.0, 0.0, 1.0, ("improved", {"other_speed"})),
    (0.0, 0.0, 1.0, ("holds", set())),
])
def test_check_allows_for_the_core_but_not_for_more(perflaw, tmp_path, old, new, change, expected):
    perflaw("infer", "-o", "old.laws", table(tmp_path, "old.csv", old))
    calls = table(tmp_path, "new.csv", new, factor=lambda n: change if n > 500 else 1, seed=2)
    assert verdict(perflaw, "old.laws", calls) == expected


def test_a_slow_core_excuses_nothing_in_a_function_that_it_does_not_slow(perflaw, tmp_path):
    perflaw("infer", "-o", "old.laws", table(tmp_path, "old.csv", 0.3, 0))
    calls = table(tmp_path, "new.csv", 0.7, 0, factor=lambda n: 1.3, seed=2)
    assert verdict(perflaw, "old.laws", calls)[0] == "broken"


def test_a_budget_is_for_the_times_as_they_were(perflaw, tmp_path):
    (tmp_path / "budget.laws").write_text("calls.time median <= 2400ns + 36ns * n\n")
    assert verdict(perflaw, "budget.laws", table(tmp_path, "calls.csv", 0.7)) == ("broken", set())


@pytest.mark.parametrize("every", ["1", "auto"])
def test_each_call_has_a_reference_loop(perflaw, tmp_path, every):
    perflaw("record", "--every", every, "-f", "work", "--", build(tmp_path, WORK))
    assert [row["sys.yardstick_ns"] > 0 for row in rows(perflaw, "work")] == [True] * 100


def test_a_constant_cost_does_not_grow_with_the_reference_loop(perflaw, tmp_path):
    (tmp_path / "calls.csv").write_text("time,n,sys.yardstick_ns\n" + "".join(
        f"{10 * (100 + call % 400)},{1 + call * 37 % 1001},{100 + call % 400}\n" for call in range(2000)))
    (tmp_path / "shape.laws").write_text("calls.time is O(1)\n")
    assert verdict(perflaw, "shape.laws", "calls.csv") == ("holds", set())


def test_a_case_that_sleeps_is_not_scaled_with_the_core(perflaw, tmp_path):
    chance, lines = random.Random(1), ["time,sleeps,sys.yardstick_ns"]
    for call in range(1000):
        sleeps, loop_ns = chance.random() < 0.1, SLOW if call // 50 % 3 == 0 else FAST
        time = 200e6 * chance.gauss(1, 0.001) if sleeps else 300 * loop_ns * chance.lognormvariate(0, 0.2)
        lines.append(f"{time:.0f},{int(sleeps)},{loop_ns}")
    (tmp_path / "calls.csv").write_text("\n".join(lines))
    assert re.search(r"sleeps == 1:.*\n +200ms ±0.1", perflaw("infer", "--no-plot", "calls.csv").stdout)
