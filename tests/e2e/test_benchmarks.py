"""The JSON of Google Benchmark and hyperfine, as Debian's builds of them write it.

Laws of time are tested on stored files, so that a busy machine cannot spoil them. Google Benchmark's is from
subjects/benchmarks.cc, and hyperfine's from a program that sleeps for 3µs * n*log2(n) or 3.3ns * n^2.
"""
import json
import subprocess

import pytest

from conftest import ROOT

GOOGLE = ROOT / "tests/data/google-benchmark-1.7.json"
HYPERFINE = ROOT / "tests/data/hyperfine-1.15.json"


def shapes(perflaw, *words, **options):
    """The factors of each function's law, whose cases and components must be one."""
    found = {}
    for law in perflaw.json("infer", *words, **options)["annotations"]:
        [case] = law["cases"]
        [component] = case["components"]
        found[law["function"]] = [(factor["feature"], factor["power"], factor["log"])
                                  for term in component["terms"] for factor in term["factors"]]
    return found


def test_google_benchmark_gives_the_known_laws(perflaw):
    assert shapes(perflaw, "-m", "cpu", GOOGLE) == {"BM_Sort": [("arg0", 1, 1)], "BM_Pairs": [("n", 2, 0)]}


def test_hyperfine_gives_the_known_laws_from_a_pipe(perflaw):
    found = shapes(perflaw, "-", input=HYPERFINE.read_text())
    assert found == {"./nap sort {n}": [("n", 1, 1)], "./nap pairs {n}": [("n", 2, 0)]}


@pytest.mark.parametrize("path, metric", [(GOOGLE, "cpu"), (HYPERFINE, "time")])
def test_check_and_report_read_them(perflaw, tmp_path, path, metric):
    perflaw("infer", "-m", metric, "-o", "known.laws", path)
    perflaw("check", "known.laws", path)
    slower = json.loads(path.read_text())
    for run in slower.get("benchmarks", []):
        run["cpu_time"] = 3 * run.get("cpu_time", 0)
    for result in slower.get("results", []):
        result["times"] = [3 * seconds for seconds in result["times"]]
    (tmp_path / "slower.JSON").write_text("\ufeff\n" + json.dumps(slower))
    perflaw("check", "known.laws", "slower.JSON", status=1)
    perflaw("report", "-o", "page.html", path)
    assert "airs" in (tmp_path / "page.html").read_text()


def test_google_benchmarks_names_counters_and_aggregates(perflaw, tmp_path):
    subprocess.run(["g++", "-O1", ROOT / "tests/e2e/subjects/benchmarks.cc", "-lbenchmark", "-pthread", "-o", "bench"],
                   cwd=tmp_path, check=True)
    for only in "false", "true":
        subprocess.run(["./bench", "--benchmark_min_time=0.0001", "--benchmark_repetitions=3", "--benchmark_out=b.json",
                        f"--benchmark_report_aggregates_only={only}"], cwd=tmp_path, check=True, capture_output=True)
        names = {law["function"] for law in perflaw.json("infer", "b.json")["annotations"]}
        assert names == {"BM_Sort", "BM_Pairs", "BM_Named<std::string, 2>", "BM_Captured/small"}
        assert shapes(perflaw, "-m", "pairs", "-f", "BM_Pairs", "b.json") == {"BM_Pairs": [("n", 2, 0)]}
    (tmp_path / "arguments.laws").write_text('"BM_Captured/small".time <= 1s * arg.time * arg1\n')
    perflaw("check", "arguments.laws", "b.json")


@pytest.mark.parametrize("words, expected", [
    (["-L", "n", "1,10", "-L", "mode", "a,b", "true 100 {n}0 {mode}", "true x{n}"],
     ["true 100 {n}0 {mode}", "true x{n}"]),
    (["-L", "n", "1", "true 100 {n}"], ["true 100 {n}"]),
    (["-P", "n", "1", "2", "-D", "0.5", "-n", "size {n}", "true {n}"], ["size {n}"]),
    (["-L", "n", "1,2", "-n", "one", "-n", "two", "true {n}"], ["one", "two"]),
    (["-i", "true", "false"], ["false", "true"]),
])
def test_hyperfines_commands_are_named_as_they_were_typed(perflaw, tmp_path, words, expected):
    subprocess.run(["hyperfine", "-N", "-r", "2", "--export-json", "h.json", *words], cwd=tmp_path, check=True,
                   capture_output=True)
    assert sorted(law["function"] for law in perflaw.json("infer", "h.json")["annotations"]) == expected


def test_a_counter_that_is_not_a_number_is_passed_over(perflaw):
    text = GOOGLE.read_text().replace('"threads": 1,', '"threads": 1, "zero": NaN, "rate": -Infinity,')
    assert shapes(perflaw, "-m", "cpu", "-", input=text)["BM_Pairs"] == [("n", 2, 0)]


@pytest.mark.parametrize("text, advice", [
    ("", "it is empty"),
    (GOOGLE.read_text()[:3000], "run to its end"),
    ("Running ./bench\n{}", "--benchmark_out"),
    ('{"version": 1}', "is not that of Google Benchmark"),
    ('{"benchmarks": []}', "no benchmark in it ran"),
    ('{"benchmarks": [7]}', "lacks a name"),
    ('{"benchmarks": [{"name": "a", "real_time": 1, "time_unit": "h"}]}', "time_unit"),
    ('{"results": [{"command": "true"}]}', "lacks a command or its times"),
    ('{"results": [{"command": "true", "times": ["0.1"]}]}', "lacks a command or its times"),
], ids=range(9))
def test_a_bad_file_is_named_with_its_fault(perflaw, tmp_path, text, advice):
    (tmp_path / "bad.json").write_text(text)
    message = perflaw("infer", "bad.json", status=2).stderr
    assert "bad.json" in message and advice in message
