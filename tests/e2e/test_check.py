"""`check` against inferred laws, budgets and shapes, on tables."""
import math
import subprocess
import xml.etree.ElementTree as xml

import pytest
from made_up_calls import linear, write_calls
from pytest import approx


@pytest.fixture
def judge(perflaw, tmp_path):
    """Checks calls that cost `new` against laws inferred from calls that cost `old`, or against a text."""
    def verdicts(old, new, *options, status, old_table={}, **table):
        if isinstance(old, str):
            (tmp_path / "app.laws").write_text(old)
        else:
            perflaw("infer", "-o", "app.laws", write_calls(tmp_path / "old.csv", old, **{**table, **old_table}))
        write_calls(tmp_path / "new.csv", new, seed=2, **table)
        return perflaw.json("check", *options, "app.laws", "new.csv", status=status)["verdicts"]
    return verdicts


def only(verdicts, effect="worse"):
    [finding] = [each for verdict in verdicts for each in verdict["findings"] if each["effect"] == effect]
    return finding


def scaled(factor, cost=linear):
    return lambda call, rng: cost(call, rng) * (factor(call) if callable(factor) else factor)


def quadratic(call, rng):
    return 100 + 5 * call["n"] + 0.02 * call["n"] ** 2


def hit_or_miss(hits, factor=1):
    return lambda call, rng: 100 if rng.random() < hits else factor * (1000 + 5 * call["n"])


def by_mode(factor):
    return lambda call, rng: 300 * factor if call["mode"] == "CACHED" else linear(call, rng)


def test_the_tolerance_decides(judge):
    assert judge(linear, scaled(1.07), status=0)[0]["status"] == "holds"
    finding = only(judge(linear, scaled(1.07), "--tolerance", "4%", status=1))
    assert (finding["kind"], finding["ratio"]) == ("level", approx(1.07, abs=0.02))


def test_an_improvement_is_reported_and_passes(judge):
    verdicts = judge(linear, scaled(0.5), status=0)
    assert verdicts[0]["status"] == "improved"
    assert only(verdicts, "better")["ratio"] == approx(0.5, rel=0.05)


@pytest.mark.parametrize("sizes", [(16, 10_000), (20_000, 200_000)])
def test_a_new_shape_is_caught_with_any_inputs(judge, sizes):
    verdicts = judge(linear, quadratic, status=1, sizes=sizes, old_table={"sizes": (16, 10_000)})
    finding = only(verdicts)
    assert (finding["kind"], finding["feature"], finding["outside"]) == ("shape", "n", sizes[0] > 10_000)
    assert finding["exponent"] == approx(0.9, abs=0.2)
    assert all(example["cost"] > 2 * example["expected"] for example in finding["examples"])
    assert "n^2" in verdicts[0]["new_law"]["cases"][0]["components"][0]["formula"]


def test_unchanged_calls_outside_the_range_pass_with_a_note(judge):
    verdicts = judge(linear, linear, status=0, sizes=(1, 1_000_000), old_table={"sizes": (100, 1000)})
    assert only(verdicts, "note")["kind"] == "outside"


def test_a_slow_range_is_named(judge):
    finding = only(judge(linear, scaled(lambda call: 1.5 if 200 < call["n"] < 900 else 1), status=1))
    assert finding["kind"] == "range"
    assert (finding["min"], finding["max"], finding["ratio"]) == approx((200, 900, 1.5), rel=0.06)


def test_a_slow_case_is_named(judge):
    assert only(judge(by_mode(1), by_mode(2), status=1))["message"].startswith("when mode == CACHED: 2 times slower")


def test_mixtures_tell_probabilities_from_levels(judge):
    finding = only(judge(hit_or_miss(0.7), hit_or_miss(0.45), status=1))
    assert (finding["kind"], finding["share"]) == ("mixture", approx(0.55, abs=0.06))
    finding = only(judge(hit_or_miss(0.7), hit_or_miss(0.7, 1.5), status=1))
    assert (finding["kind"], finding["component"], finding["ratio"]) == ("level", 1, approx(1.5, rel=0.05))


@pytest.mark.parametrize("fixed", [lambda call, rng: 300, lambda call, rng: 130, scaled(0.1, hit_or_miss(0.1))])
def test_a_fix_is_no_new_mixture(judge, fixed):
    judge(scaled(8, hit_or_miss(0.8)), fixed, status=0)


def test_a_new_tail_is_traced_to_a_feature_that_the_law_lacks(judge):
    finding = only(judge(linear, scaled(lambda call: 4 if call["m"] > 900 else 1), status=1))
    assert (finding["kind"], finding["feature"], finding["min"]) == ("tail", "m", approx(900, abs=10))


def test_preemption_and_a_slow_stretch_are_not_the_code(judge):
    judge(linear, lambda call, rng: linear(call, rng) + (2e6 if rng.random() < 0.015 else 0), status=0)
    verdicts = judge(linear, scaled(lambda call: 1.6 if call["progress"] < 0.7 else 1), status=0)
    assert only(verdicts, "doubtful")["ratio"] > 1.4


def test_a_swing_seen_in_the_baseline_is_allowed_for(judge):
    old = scaled(lambda call: 1.5 if 0.4 < call["progress"] < 0.55 else 1)
    judge(old, scaled(1.45), status=0)
    judge(old, scaled(2.5), status=1)


def test_a_law_that_fits_badly_holds_for_its_own_program(judge, tmp_path):
    def wavy(call, rng):
        return linear(call, rng) * (1 + 0.12 * math.sin(4 * math.log(call["n"])))
    judge(wavy, wavy, "--tolerance", "4%", status=0, noise=0.02, count=2000)


def test_rows_count_by_weight(perflaw, tmp_path):
    (tmp_path / "app.laws").write_text("f.time = 100ns ±5%")
    for slow_weight, status in [(0.01, 0), (100, 1)]:
        rows = [f"{slow_weight},{300 + i % 7}" if i % 3 else f"1,{97 + i % 7}" for i in range(300)]
        perflaw("check", "app.laws", "-", input="\n".join(["weight,time", *rows]), status=status)


def test_shape_only_allows_one_factor_for_all_laws(judge):
    functions = ("f", "g", "h")
    judge(linear, scaled(3), "--shape-only", status=0, functions=functions)
    verdicts = judge(linear, scaled(lambda call: 6 if call["function"] == "g" else 3), "--shape-only",
                     status=1, functions=functions)
    assert (verdicts[0]["function"], only(verdicts)["ratio"]) == ("g", approx(2, rel=0.05))
    judge(linear, scaled(3, quadratic), "--shape-only", status=1)


@pytest.mark.parametrize("ns, status", [(3e8, 1), (2e7, 2)])
def test_one_timing_fails_only_by_more_than_any_wait(perflaw, tmp_path, ns, status):
    (tmp_path / "app.laws").write_text("f.time = 1µs * n")
    (tmp_path / "one.csv").write_text(f"n,time\n1000,{ns}\n")
    perflaw("check", "app.laws", "one.csv", status=status)


def test_exact_laws_need_few_calls(judge):
    exact = {"metric": "alloc", "noise": 0, "count": 4, "old_table": {"count": 100}}
    judge(linear, linear, status=0, **exact)
    judge(linear, scaled(1.2), status=1, **exact)
    judge(scaled(0), lambda call, rng: 16, status=1, **exact)


def test_budgets(judge):
    exact = {"metric": "alloc", "noise": 0}
    judge("f.alloc <= 100B + 5B * n", linear, status=0, **exact)
    finding = only(judge("f.alloc <= 100B + 5B * n", lambda call, rng: linear(call, rng) + (call["progress"] == 0),
                         status=1, **exact))
    assert finding["calls"] == 1 and finding["examples"][0]["cost"] == finding["examples"][0]["expected"] + 1
    judge("f.time <= 400ns when mode == CACHED", by_mode(1), status=0)
    judge("f.time p60 <= 500ns", hit_or_miss(0.7), status=0)
    assert only(judge("f.time p90 <= 500ns", hit_or_miss(0.7), status=1))["share"] == approx(0.3, abs=0.05)


@pytest.mark.parametrize("shape, cost, status", [
    ("n", linear, 0),
    ("n*log2(n)", linear, 0),
    ("n", scaled(lambda call: 3 if call["n"] > 400 else 1), 0),
    ("n + m", lambda call, rng: 5 * call["n"] + 80 * call["m"], 0),
    ("1", scaled(lambda call: 1 + call["progress"] / 10, lambda call, rng: 500), 0),
    ("1", linear, 1),
    ("n", lambda call, rng: 9 * call["n"] * math.log2(call["n"]), 1),
    ("n*log2(n)", quadratic, 1),
    ("n + m", lambda call, rng: call["n"] * call["m"], 1),
    ("n", lambda call, rng: 100 if rng.random() < 0.6 else quadratic(call, rng), 1),
])
def test_shapes(judge, shape, cost, status):
    judge(f"f.time is O({shape})", cost, status=status)


@pytest.mark.parametrize("shape, cost, sizes, status", [
    ("min(n, m)", lambda call, rng: 50 + 9 * min(call["n"], call["m"]), (16, 10_000), 0),
    ("min(n, m)", linear, (16, 10_000), 1),
    ("min(n, m)", lambda call, rng: min(call["n"], call["m"]) ** 2, (1000, 10_000), 1),
    ("2^n", lambda call, rng: 50 + 9 * 2 ** call["n"], (4, 24), 0),
    ("2^n", lambda call, rng: 9 * 2.3 ** call["n"], (4, 24), 1),
    ("n^3", lambda call, rng: 9 * 2 ** call["n"], (4, 24), 1),
    ("2^n", quadratic, (16, 100_000), 0),
    ("2^n + m", lambda call, rng: 2 ** call["n"] + 900 * call["m"], (4, 24), 0),
    ("1/n", lambda call, rng: 1e7 / call["n"], (1, 64), 0),
    ("1/n", lambda call, rng: 1e6 + 1e7 / call["n"], (1, 64), 1),
])
def test_shapes_of_minima_exponentials_and_divisors(judge, shape, cost, sizes, status):
    judge(f"f.time is O({shape})", cost, status=status, sizes=sizes)


def test_a_law_with_a_minimum_and_a_divisor(judge):
    def cost(call, rng):
        return 9 * min(call["n"], call["m"]) + 1e5 / call["n"]

    law = "f.time = 9ns * min(n, m) + 100us / n ±5%"
    judge(law, cost, status=0)
    judge(law, scaled(1.5, cost), status=1)


def test_what_cannot_be_tested_is_said(judge):
    laws = "ff.time = 1ns\nf.alloc <= 0\nf.time = 1ns * size\nf.time <= 1s when mode == JOIN\n"
    assert [verdict["findings"][0]["kind"] for verdict in judge(laws, linear, status=2)] == [
        "no_calls", "no_metric", "feature_gone", "empty_case"]
    judge(laws + "f.time <= 1s", linear, status=0)
    judge(laws + "f.time <= 1s", linear, "--strict", status=2)
    assert only(judge("f.time = 1ns", linear, status=2, count=2), "note")["kind"] == "few_calls"
    assert only(judge("f.time is O(n)", linear, status=2, sizes=(9, 9)), "note")["kind"] == "few_sizes"


def test_names_stay_text_in_every_report(perflaw, tmp_path):
    name = "operator<|```&\"</failure>"
    perflaw("infer", "-o", "app.laws", write_calls(tmp_path / "old.csv", functions=(name, "g")))
    write_calls(tmp_path / "new.csv", scaled(2), functions=(name,))
    text = perflaw("check", "--junit", "out.xml", "--markdown", "out.md", "app.laws", "new.csv", status=1).stdout
    assert f"BROKEN    {name}.time" in text and "2 times slower" in text and "untested  g.time" in text
    suite = xml.parse(tmp_path / "out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["2", "1", "1"]
    assert suite.find("testcase[failure]").get("name") == f"{name}.time"
    assert "| **broken** | ```` operator<\\|```&\"</failure>.time ```` |" in (tmp_path / "out.md").read_text()


def test_writing_a_law_file_loses_nothing(perflaw, tmp_path):
    table = write_calls(tmp_path / "old.csv")
    before = table.read_text()
    assert "will not replace" in perflaw("infer", "-o", table, table, status=2).stderr
    assert table.read_text() == before
    (tmp_path / "app.laws").write_text("# Agreed.\nf.time p99 <= 1ms\n")
    for option, precious in ("--junit", "app.laws"), ("--markdown", table):
        assert "would replace" in perflaw("check", option, precious, "app.laws", table, status=2).stderr
    perflaw("infer", "-o", "app.laws", table)
    first = (tmp_path / "app.laws").read_text()
    perflaw("infer", "-o", "app.laws", table)
    assert "# Agreed.\nf.time p99 <= 1ms\n" in first and (tmp_path / "app.laws").read_text() == first
    assert "dropped 1" in perflaw("infer", "-o", "app.laws", write_calls(table, functions=("g",))).stderr


@pytest.mark.parametrize("mode", [0o600, 0o666])
def test_a_replaced_file_keeps_its_permissions(perflaw, tmp_path, mode):
    laws = tmp_path / "app.laws"
    laws.touch()
    laws.chmod(mode)
    perflaw("infer", "-o", laws, write_calls(tmp_path / "old.csv", count=50))
    assert "f.time" in laws.read_text() and laws.stat().st_mode & 0o777 == mode


def test_links_and_redirected_output_are_written_through(perflaw, tmp_path):
    table = write_calls(tmp_path / "old.csv")
    (tmp_path / "link.laws").symlink_to("app.laws")
    for _ in "created", "replaced":
        perflaw("infer", "-o", "link.laws", table)
        assert (tmp_path / "link.laws").is_symlink() and "f.time" in (tmp_path / "app.laws").read_text()
    with open(tmp_path / "log", "w") as log:
        subprocess.run([perflaw.path, "check", "--markdown", "/dev/fd/1", tmp_path / "app.laws", table], stdout=log)
    assert (tmp_path / "log").read_text().count("1 holds") == 2


def test_a_law_file_holds_all_that_was_inferred(perflaw, tmp_path):
    table = write_calls(tmp_path / "old.csv", lambda call, rng: 300 if call["m"] < 400 else hit_or_miss(0.6)(call, rng))
    [inferred] = perflaw.json("infer", "-o", "app.laws", table)["annotations"]
    [change] = perflaw.json("diff", "app.laws", "app.laws")["changes"]
    assert change["old"] == inferred


def test_bad_requests_name_the_fix(perflaw, tmp_path):
    table = write_calls(tmp_path / "new.csv")
    (tmp_path / "bad.laws").write_text("f.time <= 1s\nf.time <= 3 * n\n")
    assert "bad.laws:2:11: expected a time" in perflaw("check", "bad.laws", table, status=2).stderr
    assert "a law file comes first" in perflaw("check", table, "bad.laws", status=2).stderr
    assert "such as 10%" in perflaw("check", "--tolerance", "0.1", "bad.laws", table, status=2).stderr
    assert "a law file holds no calls" in perflaw("infer", "bad.laws", status=2).stderr


@pytest.mark.parametrize("metric, status", [("energy", 0), ("switches", 0), ("blocks", 1)])
def test_a_slow_stretch_breaks_only_the_law_of_a_metric_without_noise(perflaw, metric, status):
    def disturbed(call, rng):
        return linear(call, rng) * (1.5 if call["progress"] < 0.6 else 1)
    perflaw("infer", "-m", metric, "-o", "f.laws", write_calls(perflaw.folder / "old.csv", metric=metric))
    perflaw("check", "f.laws", write_calls(perflaw.folder / "new.csv", disturbed, seed=2, metric=metric), status=status)
