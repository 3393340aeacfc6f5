import os
import pty
import re
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

BENCH = Path(__file__).resolve().parents[2] / "bench"


def write(perflaw, header, rows):
    (perflaw.folder / "t.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return "t.csv"


def test_a_stage_of_inference_includes_no_later_one():
    stages = ["prepare", "model", "search", "simplify", "estimate", "diagnose"]
    for rank, stage in enumerate(stages):
        files = list((BENCH.parent / "src/analysis/infer" / stage).iterdir())
        used = {name for file in files for name in re.findall(r'#include "analysis/infer/([\w.]+)', file.read_text())}
        assert stage in used and used <= set(stages[:rank + 1]), stage


def noisy_line(perflaw):
    rng = Random(1)
    sizes = [16, 8192, *(round(2 ** rng.uniform(4, 13)) for _ in range(298))]
    return write(perflaw, "function,time,n",
                 [("scan", (2000 + 300 * n) * rng.lognormvariate(0, 0.05), n) for n in sizes])


@pytest.mark.parametrize("families", [
    "constant_drift constant_wide nlogn two_terms_one_feature product_of_three",
    "two_cliffs label_groups nested null_pointer exclusive_or",
    "clusters crossing_regressions mixture_in_case spikes_in_tree",
    "coarse_constant lookalike exact_by_case negative_costs very_rare_case growing_trend",
    "garbage addresses reference_count",
], ids=["formulas", "trees", "mixtures", "hardships", "false_causes"])
def test_known_laws_come_back(perflaw, families):
    done = subprocess.run([sys.executable, BENCH / "laws.py", "score", "--perflaw", perflaw.path, "--noise", "0.05",
                           "--family", *families.split()], capture_output=True, text=True)
    count = len(families.split())
    assert done.stdout.startswith(f"of {count}: recovered {count}, named a decoy 0"), done.stdout + done.stderr


def test_pre_empted_calls_make_no_mode_but_real_waits_do(perflaw):
    done = subprocess.run([sys.executable, BENCH / "laws.py", "score", "--perflaw", perflaw.path, "--noise", "0.05",
                           "--family", "busy_*", "rare_long_wait"], capture_output=True, text=True)
    assert done.stdout.startswith("of 4: recovered 4, ") and done.stdout.endswith("components 4\n"), done.stdout


@pytest.mark.parametrize("name, named", [("::server.stat_input_bytes", False), ("db.size", True)])
def test_a_mode_follows_a_size_but_not_a_running_total(perflaw, name, named):
    rng = Random(1)
    rows = [(round((3200 if rng.random() < 0.65 else 6000 + 90 * i) * rng.lognormvariate(0, 0.1)), 1000 * i)
            for i in range(200)]
    assert (name in perflaw("infer", "--no-plot", write(perflaw, f"time,{name}", rows)).stdout) == named


def test_no_curve_through_a_few_neighbouring_values(perflaw):
    rng = Random(1)
    costs = {91: 130_000, 92: 70_000, 93: 190_000, 94: 1_200_000, 95: 8_000_000}
    rows = [(round(cost * rng.lognormvariate(0, 0.5)), n) for n, cost in rng.choices(list(costs.items()), k=200)]
    text = perflaw("infer", "--no-plot", write(perflaw, "time,n", rows)).stdout
    assert "when n == 95" in text and " * n" not in text


@pytest.mark.parametrize("sizes, expected", [
    ([240] + [643, 758] * 12, "when n"),
    (range(500, 760, 10), "fits about as well"),
], ids=["one_call_would_decide", "narrow_range"])
def test_high_power_needs_a_range(perflaw, sizes, expected):
    rng = Random(1)
    rows = [(round((1_400_000 + 0.0136 * n ** 3) * rng.lognormvariate(0, 0.005)), n)
            for n in rng.sample(sizes, len(sizes))]
    assert expected in perflaw("infer", "--no-plot", write(perflaw, "time,n", rows)).stdout


def test_text_has_law_range_and_plot(perflaw):
    lines = perflaw("infer", "--intervals", noisy_line(perflaw)).stdout.splitlines()
    assert lines[0].startswith("scan.time  300 calls, ")
    assert lines.pop(1).startswith("  grows linearly with n (power ")
    assert lines[1].endswith("ns * n ±5%") and "µs + " in lines[1]
    assert "95% intervals" in lines[2] and lines[3] == "  seen n in 16..8192"
    assert "n (log-log)" in lines[-1] and "\033" not in "".join(lines)
    top, bottom = (line.split("┤")[1] for line in (lines[-11], lines[-3]))
    assert top.startswith(" " * 40) and len(bottom) < 16


def test_progress_and_colour_on_a_terminal(perflaw):
    ours, theirs = pty.openpty()
    subprocess.run([perflaw.path, "infer", "--no-plot", noisy_line(perflaw)], cwd=perflaw.folder, stdout=theirs,
                   stderr=theirs, env=dict(os.environ, TERM="xterm", NO_COLOR=""), check=True)
    os.close(theirs)
    shown = b""
    while b"held-out" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    assert b"Inferring laws: 1 of 1" in shown and b"\033[1mscan.time" in shown


@pytest.mark.parametrize("header, rows, advice", [
    ("time,n", [(100, 1), (230, 2), (290, 3)], "3 calls are too few"),
    ("time,n", [(100 + i % 7, 64) for i in range(50)], "the inputs never varied (n)"),
    ("time", [(100 + i % 7,) for i in range(50)], "no features were recorded"),
    ("time,n", [(2 ** Random(i).uniform(5, 12), i % 9) for i in range(200)], "depends on something not seen"),
    ("time,n", [(100 + i % 7 + 1e6 * (i % 101 == 50), i % 9) for i in range(500)], "1% of the calls are far off"),
], ids=range(5))
def test_notes_name_what_limits_a_law(perflaw, header, rows, advice):
    assert advice in perflaw("infer", write(perflaw, header, rows)).stdout


def test_costliest_functions_come_first(perflaw):
    table = write(perflaw, "function,time,alloc", [(f"f{k}", 100 * k, 99 - k) for k in range(1, 13) for _ in range(12)])

    def titles(*options):
        return [line.split()[0] for line in perflaw("infer", *options, table).stdout.splitlines() if " in all" in line]

    assert titles("--top", 2) == ["f12.time", "f12.alloc", "f11.time", "f11.alloc"]
    assert titles("-m", "ALLOC", "-f", "f1*") == ["f1.alloc", "f10.alloc", "f11.alloc", "f12.alloc"]
    assert "costliest 10 of 12 functions" in perflaw("infer", table).stdout
    assert len(perflaw.json("infer", table)["annotations"]) == 24


@pytest.mark.parametrize("words, cause", [
    (["-f", "scna", "t.csv"], "near names: scan"),
    (["-m", "alloc", "t.csv"], "no metric called 'alloc', only time"),
    (["--top", "0", "t.csv"], "--top takes a number"),
    (["absent.csv"], "cannot read absent.csv"),
    (["."], "it is a folder"),
    ([], "there is no calls.perflaw here"),
    (["--", "ls"], "use `perflaw run`"),
])
def test_mistakes_name_the_fix(perflaw, words, cause):
    noisy_line(perflaw)
    assert cause in perflaw("infer", *words, status=2).stderr


def test_repeats_of_one_size_in_a_row_count_as_one_observation(perflaw, tmp_path):
    rng = Random(1)
    levels = {1000: 1.2, 2000: 0.85, 4000: 1.15, 8000: 0.9, 16000: 1.0}
    rows = [f"{n * n * level * rng.gauss(1, 0.02)},{n}" for n, level in levels.items() for _ in range(10)]
    (tmp_path / "sizes.csv").write_text("\n".join(["time,n", *rows]))
    [case] = perflaw.json("infer", "sizes.csv")["annotations"][0]["cases"]
    assert [component["formula"] for component in case["components"]] == ["1ns * n^2"]


def test_a_cut_on_the_size_beats_a_stranger_that_differs_in_one_call(perflaw):
    rng = Random(1)
    sizes = [round(2 ** rng.uniform(1, 14)) for _ in range(400)]
    rows = [(10 * n * rng.lognormvariate(0, 0.06), n, 0) if n > 64 else (25 * n * rng.lognormvariate(0, 0.3), n, "")
            for n in sizes]
    rows.insert(200, (2400, 200, ""))
    cases = perflaw.json("infer", write(perflaw, "time,n,key.size", rows))["annotations"][0]["cases"]
    assert {condition["feature"] for case in cases for condition in case["when"]} == {"n"}


def test_a_step_in_an_argument_beats_a_curve_through_four_levels_of_a_bystander(perflaw):
    rng = Random(1)
    calls = [(5001, threads) for threads in (4, 3, 2) for _ in range(100)] + [(20000, 1)] * 120
    rows = [(1.67 * turns * rng.gauss(1, 0.01), turns, threads) for turns, threads in calls]
    [law] = perflaw.json("infer", write(perflaw, "time,turns,sys.threads", rows))["annotations"]
    assert {seen["feature"] for case in law["cases"] for seen in case["seen"]} == {"turns"}
