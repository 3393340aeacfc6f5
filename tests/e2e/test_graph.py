import csv
import io
import os
import re
import subprocess

import pytest
from whole_programs import build, by_ends, by_name, tool

COUNTS = {("worker", "jumper"): 300, ("jumper", "work"): 300, ("main", "ping"): 10, ("ping", "pong"): 40,
          ("pong", "ping"): 40, ("ping", "work"): 50, ("main", "descend"): 10, ("descend", "descend"): 60,
          ("descend", "work"): 70, ("main", "sorter"): 10, ("main", "leave"): 1, ("leave", "work"): 1}


@pytest.fixture
def graph(perflaw):
    perflaw("record", "--every", "1", "--", build(perflaw, "callers"))
    return perflaw.json("graph")


def test_arcs_are_exact_over_threads_and_tail_calls(graph):
    arcs = by_ends(graph["arcs"])
    assert {ends: arcs[ends]["calls"] for ends in COUNTS} == COUNTS
    assert arcs["jumper", "work"]["tail_calls"] == 300
    assert ("worker", "work") not in arcs
    assert re.search(r"callers\.c:\d+$", arcs["ping", "work"]["line"])


def test_recursion_counts_once(graph):
    functions, arcs, [cycle] = by_name(graph), by_ends(graph["arcs"]), graph["cycles"]
    assert sorted(cycle["members"]) == ["ping", "pong"]
    assert (cycle["calls"], cycle["inner_calls"]) == (10, 80)
    assert cycle["total_ns"] == functions["ping"]["total_ns"] == arcs["main", "ping"]["total_ns"]
    assert functions["descend"]["recursive_calls"] == 60
    assert functions["descend"]["total_ns"] == arcs["main", "descend"]["total_ns"]
    assert graph["total_ns"] == pytest.approx(functions["main"]["total_ns"] + functions["worker"]["total_ns"], rel=0.02)


def test_a_call_that_never_returns_has_its_callees_time(graph):
    leave = by_name(graph)["leave"]
    assert leave["total_is_lower_bound"]
    assert leave["total_ns"] == by_ends(graph["arcs"])["leave", "work"]["total_ns"] > 0


def test_callbacks_are_not_their_callers_own_time(graph):
    functions = by_name(graph)
    arc = by_ends(graph["indirect_arcs"])["sorter", "compare"]
    assert arc["total_ns"] == pytest.approx(functions["compare"]["total_ns"], rel=0.02)
    assert functions["sorter"]["self_ns"] == pytest.approx(functions["sorter"]["total_ns"] - arc["total_ns"], abs=2)


def test_percentiles_and_laws(perflaw, graph):
    work = by_name(graph)["work"]
    assert work["p50_ns"] < work["p90_ns"] <= work["p99_ns"]
    [inferred] = perflaw.json("infer", "-f", "work")["annotations"]
    assert work["law"]["cases"] == inferred["cases"] and inferred["cases"][0]["seen"]
    assert "law" not in by_name(graph)["leave"]
    text = perflaw("graph", "-f", "work").stdout
    assert re.search(r"300 +from jumper \(tail call\)", text) and "law:" in text
    assert "near names: sorter" in perflaw("graph", "-f", "sortr", status=2).stderr


def test_a_rare_caller_is_charged_what_its_calls_cost(perflaw):
    truth = float(perflaw("record", "--every", "1", "-f", "work", "--", build(perflaw, "callers"), "shares", 3).stdout)
    arcs = by_ends(perflaw.json("graph", "--no-laws")["arcs"])
    rare, frequent = arcs["rare", "work"], arcs["frequent", "work"]
    assert (rare["calls"], frequent["calls"]) == (3, 9000)
    # Time in the probes is the frequent caller's by the program's clock, so the truth is a floor.
    assert rare["total_ns"] / (rare["total_ns"] + frequent["total_ns"]) > 0.9 * truth


@pytest.mark.parametrize("flags", [[], ["-no-pie"]])
def test_gmon_out_agrees_with_gprof(perflaw, flags):
    program = build(perflaw, "service", "-pg", *flags)
    tool(perflaw, program, "113")
    graph = perflaw.json("graph", program, "gmon.out")
    assert graph == perflaw.json("graph", "gmon.out", program)
    functions = by_name(graph)
    rows = [row.split() for row in tool(perflaw, "gprof", "-bp", program).splitlines()]
    theirs = {row[6]: (float(row[2]), int(row[3])) for row in rows if len(row) == 7 and row[3].isdigit()}
    assert len(theirs) == 8
    for name, (seconds, calls) in theirs.items():
        assert functions[name]["calls"] == calls
        assert functions[name]["self_ns"] / 1e9 == pytest.approx(seconds, abs=0.011)
    assert functions["parse"]["total_ns"] == functions["parse"]["self_ns"] + functions["find_key"]["self_ns"]


def test_a_wrong_gmon_out_is_refused(perflaw):
    program = build(perflaw, "service", "-pg")
    tool(perflaw, program, "5")
    assert "name its program too" in perflaw("graph", "gmon.out", status=2).stderr
    assert "does not fit" in perflaw("graph", perflaw.path, "gmon.out", status=2).stderr
    (perflaw.folder / "short").write_bytes((perflaw.folder / "gmon.out").read_bytes()[:-3])
    assert "cut short" in perflaw("graph", program, "short", status=2).stderr


def test_wrappers_that_jump_to_one_function_each_get_their_calls(perflaw):
    perflaw("record", "--every", "1", "--exact-counts", "--", build(perflaw, "reentrant"))
    graph = perflaw.json("graph")
    arcs, functions = by_ends(graph["arcs"]), by_name(graph)
    assert (arcs["call_script", "call"]["tail_calls"], arcs["call_finaliser", "call"]["tail_calls"]) == (41, 80)
    assert graph["cycles"][0]["total_ns"] <= functions["main"]["total_ns"]
    assert perflaw.json("explain", "main")["path"] == ["main", "protect", "call_script", "call", "heavy"]


def test_a_recursion_through_code_without_probes_counts_once(perflaw):
    perflaw("record", "--no-sample", "--every", "1", "-f", "even", "-f", "compare", "--", build(perflaw, "recursions"))
    totals = by_name(perflaw.json("graph", "--no-laws"))
    calls = list(csv.DictReader(io.StringIO(perflaw("export", "--format", "csv").stdout)))
    for function, feature, outermost in [("even", "n", "50"), ("compare", "::depth", "0")]:
        times = [float(call["time"]) for call in calls if (call["function"], call[feature]) == (function, outermost)]
        assert len(times) == 8 and totals[function]["total_ns"] == pytest.approx(sum(times), rel=0.1)


def test_a_short_run_that_shares_its_processor_is_known_to_have_waited(perflaw):
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    program = build(perflaw, "reentrant")
    rivals = [subprocess.Popen([*pinned, "sh", "-c", "while :; do :; done"]) for _ in range(5)]
    try:
        tool(perflaw, *pinned, perflaw.path, "record", "--every", "1", "--exact-counts", "--", program)
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    assert perflaw.json("explain", "main")["path"][-1] == "heavy"
