"""With no function named, the first screen says what is slow and how it grows."""
import re
import subprocess

import pytest
from conftest import ROOT
from subjects import build, functions

SIZES = [1500, 4000, 250, 2800, 700, 1000, 400, 2000]


@pytest.fixture
def walks(perflaw):
    return build(perflaw.folder, "walks.c", name="walks")


def findings(perflaw, *inputs):
    return perflaw.json("infer", *inputs)["findings"]


def features_of(law):
    return {factor["feature"] for case in law["cases"] for component in case["components"]
            for term in component["terms"] for factor in term["factors"]}


def law_of(perflaw, function, *inputs):
    return perflaw.json("infer", "-f", function, *inputs)["annotations"][0]


def test_calls_that_get_dearer_are_quadratic(perflaw, walks):
    screen = perflaw("run", "--", walks, "append", 6000).stderr
    assert re.match(r"1\. append  walks\.c:\d+   \d+% of the time, and quadratic\n", screen)
    assert "steadily dearer" in screen and "about 100 times as long" in screen
    assert re.search(r"inlined spin \(walks\.c:\d+\)", screen)
    assert re.search(r"Called from main \(walks\.c:\d+\), 6,000 times", screen)
    first = findings(perflaw)[0]
    assert (first["function"], first["power"], first["growth_from"]) == ("append", 2, "calls")
    assert "call.index" in features_of(law_of(perflaw, "append"))


def test_a_library_call_is_its_callers_under_the_name_in_the_source(perflaw):
    subprocess.run(["gcc", "-O2", "-g", ROOT / "examples/readings.c", "-o", "readings"], cwd=perflaw.folder, check=True)
    perflaw("record", "--", "./readings", 100000)
    first = findings(perflaw)[0]
    assert (first["function"], first["inside"], first["power"]) == ("parse_reading", "sscanf", 2)
    perflaw("record", "-f", "sscanf", "--", "./readings", 50)
    assert sum(function["calls"] for function in functions(perflaw).values()) == 51
    assert findings(perflaw) == []


def test_unknown_growth_comes_with_the_command_that_shows_it(perflaw, walks):
    screen = perflaw("run", "--", "./walks", "pairs", 4000).stderr
    assert screen.startswith("1. all_pairs") and "power" not in findings(perflaw)[0]
    assert screen.endswith("\n  perflaw run --each n=250..4000 -- ./walks pairs {n}\n")
    (perflaw.folder / "my input.txt").write_text("x" * 2000)
    assert "--each 'file=*.txt' -- ./walks pairs {file}" in perflaw("run", "./walks", "pairs", "my input.txt").stderr


def test_steady_calls_are_not_quadratic(perflaw, walks):
    perflaw("record", "--", walks, "steady", 5000)
    assert [(each["function"], each.get("power")) for each in findings(perflaw)[:1]] == [("steady", None)]
    perflaw("record", "--each", "n=30,100,300,1000,3000", "--", walks, "steady", "{n}")
    assert findings(perflaw)[0].get("power", 1) < 1.5


@pytest.mark.parametrize("step, size", [("./walks pairs $n", "run.argv[2]"),
                                        ("./walks pairs $n.txt", "size(run.argv[2])"),
                                        ("./walks pairs < $n.txt", "size(run.stdin)"),
                                        ("cat $n.txt | ./walks pairs", "size(run.stdin)")])
def test_a_shell_loop_over_a_stripped_program(perflaw, walks, step, size):
    subprocess.run(["strip", walks], check=True)
    for n in SIZES:
        (perflaw.folder / f"{n}.txt").write_text("x" * n)
    perflaw("record", "--", "sh", "-c", f"for n in {' '.join(map(str, SIZES * 2))}; do {step}; done")
    first = findings(perflaw)[0]
    assert (first["function"], round(first["power"]), first["size"]) == ("[walks]", 2, size)


def test_pooled_profiles_are_one_job(perflaw, walks):
    names = [f"{i}.perflaw" for i in range(2 * len(SIZES))]
    for name, n in zip(names, SIZES * 2):
        perflaw("record", "-o", name, "--", walks, "pairs", n)
    first = findings(perflaw, *names)[0]
    assert (first["function"], round(first["power"]), first["growth_from"]) == ("all_pairs", 2, "runs")
    assert law_of(perflaw, "[walks]", *names)["calls"] == len(names)


def test_a_program_has_a_law_only_if_its_runs_differ_or_it_is_named(perflaw, walks):
    perflaw("record", "--", walks, "steady", 100)
    assert "[walks]" not in [law["function"] for law in perflaw.json("infer")["annotations"]]
    for budget, status in ("1000s", 0), ("1ns", 1):
        (perflaw.folder / "run.laws").write_text(f"[walks].time <= {budget}\n")
        perflaw("check", "run.laws", "calls.perflaw", status=status)
        perflaw("check", "--retries", 0, "run.laws", "--", walks, "steady", 100, status=status)


def test_a_law_that_explains_nothing_gets_one_line(perflaw, walks):
    perflaw("record", "--", walks, "steady", 500)
    assert "main.time" not in perflaw("infer").stdout
    assert re.search(r"^main\.time .*\(no input explains it\)$", perflaw("infer", "--top", "all").stdout, re.M)
    assert perflaw("infer", "-f", "main").stdout.startswith("main.time")


def test_time_spent_waiting_is_said_to_be(perflaw):
    program = build(perflaw.folder, "#include <unistd.h>\n"
                                    "__attribute__((noipa)) int nap(void) { return usleep(600000) + 1; }\n"
                                    "int main(void) { return nap() - 1; }\n")
    assert re.match(r"1\. nap .*\n +Most of it is spent waiting", perflaw("run", "--", program).stderr)
