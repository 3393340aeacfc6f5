import csv
import io

import pytest
from made_up_calls import write_calls
from pytest import approx

LAWS = """
f.time
  seen n in 10..1000, 500 calls
  when mode == CACHED: 300ns ±5%
  when mode == SCAN and n missing: 50ns exactly
  when mode == SCAN: 100ns + 5ns * n ±10%
f.alloc = 48B * n exactly
"""


@pytest.fixture
def predict(perflaw, tmp_path):
    (tmp_path / "app.laws").write_text(LAWS)
    return lambda *words: perflaw.json("predict", "app.laws", *words)["predictions"]


def test_quantiles_for_each_metric(predict):
    time, alloc = predict("f", "n=100", "mode=SCAN")
    assert time["quantiles"] == approx({"p05": 509, "p50": 600, "p95": 707.3}, rel=1e-3)
    assert alloc["quantiles"] == {"p05": 4800, "p50": 4800, "p95": 4800}
    assert predict("f.time", "mode=SCAN", "n=", "-q", "99.9")[0]["quantiles"] == {"p99.9": 50}
    assert predict("f.time", "mode=CACHED")[0]["quantiles"]["p50"] == 300


def test_intervals_widen_past_the_seen_range(predict, perflaw):
    answers = [predict("f.time", "mode=SCAN", f"n={n}")[0] for n in (1000, 10_000, 100_000)]
    widths = [answer["quantiles"]["p95"] / answer["quantiles"]["p05"] for answer in answers]
    assert [answer["outside"] for answer in answers] == [False, True, True]
    assert 2 * widths[0] < widths[1] < widths[2] / 2 and answers[2]["quantiles"]["p50"] == 500_100
    assert "warning: the law has seen only n in 10..1000" in perflaw("predict", "app.laws", "f", "mode=SCAN",
                                                                     "n=1e5").stdout


def test_minima_exponentials_and_divisors(perflaw, tmp_path):
    (tmp_path / "new.laws").write_text("f.time\n seen n in 4..24, m in 1..30, p in 1..8\n 3ns * 2^min(n, m) / p ±5%")

    def answer(*words):
        return perflaw.json("predict", "new.laws", "f", *words)["predictions"][0]

    assert answer("n=20", "m=10", "p=4")["quantiles"]["p50"] == 768
    assert answer("m=30", "p=3", "--budget", "1.1us")["largest"]["p50"] == 10
    for overflowing in ["n=5000", "m=5000", "p=1"], ["n=5", "m=5", "p=0"]:
        assert answer(*overflowing)["quantiles"]["p50"] == approx(1e100)
        assert all(isinstance(cost, (int, float)) for cost in answer(*overflowing)["quantiles"].values())


def test_growth_is_shown_beyond_the_seen_range(predict, perflaw):
    within, beyond = (perflaw("predict", "app.laws", "f.time", "mode=SCAN", f"n={n}").stdout for n in (500, 5000))
    assert "grows" not in within and "note: grows linearly with n (power " in beyond


def test_a_bend_in_a_timing_need_not_go_on(perflaw, tmp_path):
    law = "f.{0}\n  seen n in 10..1000\n  3{1} * n + 0.001{1} * n^2 ±1%\n"
    (tmp_path / "bent.laws").write_text(law.format("time", "ns") + law.format("alloc", "B"))
    time, alloc = (answer["quantiles"] for answer in perflaw.json("predict", "bent.laws", "f", "n=1e5")["predictions"])
    assert time["p50"] == alloc["p50"] == approx(10.3e6)
    # At the end of the range the cost is 4,000 and the exponent 1.25, from which the uncertainty takes 0.25.
    assert time["p05"] == approx(4000 * 100, rel=0.01) and alloc["p05"] == approx(10.3e6 / 100 ** 0.1, rel=0.01)


def test_the_largest_input_within_a_budget(predict):
    assert predict("f", "mode=SCAN", "--budget", "2us")[0]["largest"] == {"p50": 380, "p95": 319}
    assert predict("f.alloc", "--budget", "1KiB")[0]["largest"]["p50"] == 21
    assert predict("f.time", "mode=SCAN", "--budget", "1ns")[0]["largest"]["p50"] == "none"


def test_intervals_hold_new_calls(perflaw, tmp_path):
    perflaw("infer", "-o", "app.laws", write_calls(tmp_path / "old.csv"))
    table = write_calls(tmp_path / "new.csv", seed=2)
    rows = list(csv.DictReader(io.StringIO(perflaw("predict", "app.laws", "--table", table).stdout)))
    assert [row["n"] for row in rows] == [row["n"] for row in csv.DictReader(io.StringIO(table.read_text()))]
    inside = sum(float(row["p05"]) <= float(row["time"]) <= float(row["p95"]) for row in rows)
    assert inside / len(rows) == approx(0.9, abs=0.04)


def test_a_table_of_inputs_as_a_spreadsheet_saves_it(predict, perflaw):
    table = '\ufeffPlans;;\r\n\r\nN;Mode;remark\r\n100,5;SCAN;"a;b"\r\n7;JOIN;\r\n'
    done = perflaw("predict", "app.laws", "-q", "50", "--table", "-", input=table)
    assert done.stdout == 'N;Mode;remark;p50\n100,5;SCAN;"a;b";602,5\n7;JOIN;;\n'
    assert "1 of 2 rows have no prediction" in done.stderr


def test_a_table_reads_as_it_does_for_infer(perflaw, tmp_path):
    rows = "function,cold,time\n" + ",TRUE,900\n,false,100\n" * 20
    (tmp_path / "t.csv").write_text(rows + "# second run\n" + rows)
    perflaw("infer", "-o", "t.laws", "t.csv")
    answers = list(csv.DictReader(io.StringIO(perflaw("predict", "t.laws", "--table", "t.csv").stdout)))
    assert [row["p50"] for row in answers] == ["900", "100"] * 40
    assert perflaw.json("predict", "t.laws", "table", "cold=true")["predictions"][0]["quantiles"]["p50"] == 900


@pytest.mark.parametrize("table, message", [
    ("n,mode\n", "a header but no rows"),
    ('n,mode,remark\n1,SCAN,"a\nb"\nx,SCAN\n', "line 4, column 1: 'x' is not a number"),
    ('n,mode\n1,"SCAN\n', "line 2, column 2: a quote"),
])
def test_bad_tables_name_the_place(predict, perflaw, table, message):
    assert message in perflaw("predict", "app.laws", "--table", "-", input=table, status=2).stderr


@pytest.mark.parametrize("words, message", [
    (["g"], "there is no law for 'g'"),
    (["f.time", "mode=SCAN"], "depends on n"),
    (["f.time", "mode=SCAN", "n=many"], "n takes a plain number"),
    (["f.time", "mode=scan", "n=1"], "mode is one of CACHED, SCAN"),
    (["f.time", "mode=SCAN", "--budget", "5"], "expected a time"),
    (["f", "n=1", "-q", "100"], "above 0 and below 100"),
])
def test_bad_inputs_name_the_fix(predict, perflaw, words, message):
    assert message in perflaw("predict", "app.laws", *words, status=2).stderr


def test_an_input_that_the_case_does_not_name_leaves_its_interval_alone(predict, perflaw):
    near, far = (predict("f.time", "mode=CACHED", f"n={n}")[0] for n in (100, 1e9))
    assert far["quantiles"] == near["quantiles"] and far["outside"]
    assert "may not hold\n" in perflaw("predict", "app.laws", "f.time", "mode=CACHED", "n=1e9").stdout
