"""The results of each benchmarking tool give the laws that their numbers give as a plain table.

The stored files are real output. Those of tools that Debian lacks are made here, in their published shapes.
"""
import csv
import json
import random
import re
import shutil
import subprocess
import xml.etree.ElementTree as xml

import pytest
from conftest import ROOT

DATA = ROOT / "tests/data"
SIZES = [16, 64, 256, 1024, 4096, 16384]


def made_up(repeats=5):
    """Seconds for each size."""
    chance = random.Random(1)
    return {n: [(2e-7 + 3e-9 * n * n) * chance.lognormvariate(0, 0.03) for _ in range(repeats)] for n in SIZES}


def rows_of(name, feature="n", repeats=5):
    return [(name, feature, n, 1e9 * seconds) for n, times in made_up(repeats).items() for seconds in times]


def go(folder):
    text = (DATA / "go-1.19.txt").read_text()
    return text, [(name, "n" if key else "arg0", n, ns)
                  for name, key, n, ns in re.findall(r"^(\w+)/(kind=zeros/n=)?(\d+)-2\s+\d+\s+(\S+)", text, re.M)]


def cargo(folder):
    text = (DATA / "cargo-bench-1.95.txt").read_text()
    return text, [("pairs", "arg0", n, ns.replace(",", "")) for n, ns in re.findall(r"_(\d+) .*: +(\S+) ns", text)]


def catch2(folder):
    path = DATA / "catch-2.13.xml"
    return path.read_text(), [
        ("loops/" + name.split()[0], "n" if "=" in name else "arg0", re.search(r"\d+", name)[0], mean)
        for name, mean in ((each.get("name"), each.find("mean").get("value"))
                           for each in xml.parse(path).iter("BenchmarkResults"))]


def criterion_text(folder):
    text = (DATA / "criterion-0.3.txt").read_text()
    return text, [(name, "arg0", n, float(time) * {"n": 1, "µ": 1e3, "m": 1e6}[unit])
                  for name, n, time, unit in re.findall(r"^(loops.*)/(\d+)\s+time: +\[\S+ \S+ (\S+) (.)s", text, re.M)]


def criterion_folder(folder):
    shutil.copytree(DATA / "criterion-0.3", folder / "results")
    samples = {path.parts[-3]: json.loads(path.read_text()) for path in sorted(folder.glob("**/sample.json"))}
    return None, [("loops/walk", "arg0", n, time / count) for n, sample in samples.items()
                  for time, count in zip(sample["times"], sample["iters"])]


def criterion_messages(folder):
    messages = [{"reason": "benchmark-complete", "id": f"pairs/{n}", "unit": "ns", "iteration_count": [4] * 5,
                 "measured_values": [4e9 * seconds for seconds in times]} for n, times in made_up().items()]
    return "\n".join(map(json.dumps, [*messages, {"reason": "group-complete"}])), rows_of("pairs", "arg0")


def pytest_benchmark(folder):
    text = (DATA / "pytest-benchmark-3.2.json").read_text()
    return text, [("test_sum.py::test_sum", "n", test["params"]["n"], 1e9 * seconds)
                  for test in json.loads(text)["benchmarks"] for seconds in test["stats"]["data"]]


def jmh_results(mode, unit, key, score):
    return json.dumps([{"jmhVersion": "1.37", "benchmark": "a.B.pairs", "mode": mode, "threads": 2,
                        "params": {"n": str(n)},
                        "primaryMetric": {"score": 1, "scoreError": "NaN", "scoreUnit": unit,
                                          key: [[score(seconds) for seconds in times]]}}
                       for n, times in made_up().items()], indent=4), rows_of("a.B.pairs")


def jmh_average(folder):
    return jmh_results("avgt", "us/op", "rawData", lambda seconds: 1e6 * seconds)


def jmh_throughput(folder):
    return jmh_results("thrpt", "ops/ms", "rawData", lambda seconds: 2e-3 / seconds)


def jmh_samples(folder):
    return jmh_results("sample", "s/op", "rawDataHistogram", lambda seconds: [[seconds / 2, 2], [2 * seconds, 1]])


def hyperfine_2(folder):
    text = (DATA / "hyperfine-2.0.json").read_text()
    return text, [("sleep {n}e-2", "n", each["parameters"]["n"]["value"], 1e9 * execution["time_wall_clock"]["value"])
                  for each in json.loads(text)["results"] for execution in each["measurements"]]


def hyperfine_2_csv(folder):
    text = (DATA / "hyperfine-2.0.csv").read_text()
    return text, [("sleep {n}e-2", "n", row["parameter_n"], 1e9 * float(row["time_wall_clock_median"]))
                  for row in csv.DictReader(text.splitlines())]


def hyperfine_2_csv_in_milliseconds(folder):
    text, rows = hyperfine_2_csv(folder)
    return text.replace(",s,", ",ms,"), [(*row[:3], row[3] / 1000) for row in rows]


def hyperfine_reference(folder):
    text = (DATA / "hyperfine-1.20-reference.json").read_text()
    reference, *results = json.loads(text)["results"]
    return text, [*(("sleep {n}e-2", "n", each["parameters"]["n"], 1e9 * time) for each in results
                    for time in each["times"]), *(("sleep 0.01", "n", "", 1e9 * time) for time in reference["times"])]


def hyperfine_csv_from_a_spreadsheet(folder):
    return "Parameter n;Median;User;Command;Stddev\n" + "".join(
        f"{n}.0;{seconds};9;./pairs\u00a0{n};9\n" for n, [seconds] in made_up(1).items()), \
        rows_of("./pairs {n}", repeats=1)


def hyperfine_csv(folder):
    return "command,mean,stddev,median,user,system,min,max,parameter_n\n" + "".join(
        f"./pairs {n},9,9,{seconds},9,9,9,9,{n}\n" for n, [seconds] in made_up(1).items()), \
        rows_of("./pairs {n}", repeats=1)


def extrap_text(folder):
    points = " ".join(f"( {n} 1 )" for n in SIZES)
    return f"# pairs\nPARAMETER n\nPARAMETER p\n\nPOINTS {points}\nREGION main->pairs\n" + \
        "METRIC time\n" + "".join(f"DATA {' '.join(map(str, times))}\n" for times in made_up().values()), \
        rows_of("main->pairs")


def extrap_json(folder):
    points = [{"point": [n], "values": times} for n, times in made_up().items()]
    return json.dumps({"parameters": ["n"], "measurements": {"pairs": {"time": points}}}), rows_of("pairs")


def extrap_ids(folder):
    return json.dumps({
        "callpaths": [{"id": 7, "name": "pairs"}], "metrics": [{"id": 1, "name": "time"}],
        "parameters": [{"id": 1, "name": "n"}],
        "coordinates": [{"id": n, "parameter_value_pairs": [{"parameter_id": 1, "parameter_value": n}]} for n in SIZES],
        "measurements": [{"callpath_id": 7, "coordinate_id": n, "metric_id": 1, "value": seconds}
                         for n, times in made_up().items() for seconds in times]}), rows_of("pairs")


def extrap_lines(folder):
    return "".join(json.dumps({"params": {"n": n}, "callpath": "pairs", "metric": "time", "value": times}) + "\n"
                   for n, times in made_up().items()), rows_of("pairs")


def table_with_statistics(folder):
    return "function,n,min,time,Max (ns),time_stddev\n" + "".join(
        f"pairs,{n},{0.99 * ns},{ns},{1.01 * ns},{ns / 100}\n" for _, _, n, ns in rows_of("pairs")), rows_of("pairs")


TEXTS = [go, cargo, catch2, criterion_text, criterion_messages, pytest_benchmark, jmh_average, jmh_throughput,
         jmh_samples, hyperfine_2, hyperfine_reference, hyperfine_csv, extrap_text, extrap_json, extrap_ids,
         extrap_lines, table_with_statistics, hyperfine_csv_from_a_spreadsheet, hyperfine_2_csv,
         hyperfine_2_csv_in_milliseconds]


def formulas(perflaw, path, **options):
    return {law["function"]: [[(component["intercept"], [(term["coefficient"], term["factors"])
                                                         for term in component["terms"]])
                               for component in case["components"]] for case in law["cases"]]
            for law in perflaw.json("infer", "-m", "time", path, **options)["annotations"]}


@pytest.mark.parametrize("tool", [*TEXTS, criterion_folder])
def test_the_laws_are_those_of_the_same_numbers_in_a_table(perflaw, tool):
    text, rows = tool(perflaw.folder)
    with open(perflaw.folder / "plain.csv", "w") as file:
        table = csv.DictWriter(file, ["function", "n", "arg0", "time"])
        table.writeheader()
        table.writerows({"function": name, feature: size, "time": ns} for name, feature, size, ns in rows)
    expected = formulas(perflaw, "plain.csv")
    assert any(terms for cases in expected.values() for case in cases for _, terms in case)
    if text:
        assert formulas(perflaw, "-", input=text) == expected
        (perflaw.folder / "results").write_text("\ufeff\n" + text, newline="\r\n")
    assert formulas(perflaw, "results") == expected


@pytest.mark.parametrize("tool", TEXTS)
def test_a_file_that_is_cut_short_or_has_wrong_types_does_no_harm(perflaw, tool):
    text, _ = tool(perflaw.folder)
    for broken in text[:len(text) // 3], re.sub(r"\b64\b", '"\u00e9"', text), re.sub(r"\b[\d.e-]{4,}", "null", text):
        done = perflaw("infer", "-", input=broken, status=None)
        assert done.returncode == 0 or (done.returncode == 2 and done.stderr.startswith("perflaw: ")), done.stderr


def test_go_gives_bytes_and_named_measures(perflaw):
    text = perflaw("infer", "-f", "BenchmarkCopy", "-m", "alloc,items", DATA / "go-1.19.txt").stdout
    assert "8B * n" in text and "1 * n" in text


def test_a_number_is_a_size_only_among_three_names(perflaw):
    text = "".join(f"test {name} ... bench: 1,000 ns/iter (+/- 1)\n"
                   for name in ["sha_256", "sha_512", "sort_10", "sort_100", "sort_1000", "find/8"])
    assert set(formulas(perflaw, "-", input=text)) == {"sha_256", "sha_512", "sort", "find"}


def test_a_size_may_have_a_multiple(perflaw):
    sizes = {"32": 32, "2k": 2000, "4K": 4096, "64KiB": 2**16, "4M": 2**22, "64MB": 2**26}
    text = "".join(f"Benchmark{name}{size}-2 100 {3 * n} ns/op\n" for size, n in sizes.items()
                   for name in ("Scan/", "Copy/size="))
    found = formulas(perflaw, "-", input=text)
    assert {name: [(round(coefficient, 3), factor["feature"]) for coefficient, [factor] in terms]
            for name, [[(_, terms)]] in found.items()} == \
        {"BenchmarkScan": [(3, "arg0")], "BenchmarkCopy": [(3, "size")]}


def test_hyperfines_own_csv_is_still_a_table_for_one_who_names_a_column(perflaw):
    subprocess.run(["hyperfine", "-N", "-r2", "-L", "n", "1,2", "--export-csv", "h.csv", "true {n}"],
                   cwd=perflaw.folder, check=True, capture_output=True)
    assert list(formulas(perflaw, "h.csv")) == ["true {n}"]
    mean = re.search(r"\w*mean", (perflaw.folder / "h.csv").read_text())[0]
    assert [law["metric"] for law in perflaw.json("infer", "-m", mean, "h.csv")["annotations"]] == [mean]


@pytest.mark.parametrize("title, others", [("max_depth", ""), ("max", ",function,weight")])
def test_an_input_may_be_called_like_a_statistic(perflaw, title, others):
    text = f"{title},time{others}\n" + "".join(f"{n},{ns}{others and ',f,1'}\n" for _, _, n, ns in rows_of("f"))
    assert f"{title}^2" in perflaw("infer", "-", input=text).stdout


@pytest.mark.parametrize("text", [
    json.dumps({"benchmarks": [{"name": "BM_\x1b[2J/8", "label": "\x1b[2J", "real_time": 1, "time_unit": "ns"}]}),
    json.dumps({"benchmarks": [{"name": "BM_\x1b[2J/8"}]}),
    "PARAMETER n\x1b[2J\nPOINTS 1 10 100 1000\nREGION \x1b[2J\n" + "".join(f"DATA {10 ** i}\n" for i in range(4)),
], ids=range(3))
def test_escape_characters_stay_text(perflaw, text):
    done = perflaw("infer", "-", input=text, status=None)
    assert "[2J" in done.stdout + done.stderr and "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize("text, advice", [
    ("PARAMETER n\nPOINTS 1 2\nREGION f\nDATA 1\nREGION g\n", "line 5: 'f' has 1 DATA lines for 2 points"),
    ("PARAMETER n\nPOINTS 1\nREGION f\nDATA 1,5\n", "use a point for decimals"),
    ('{"schema_version": 3, "results": []}', "upgrade perflaw"),
    ('[{"benchmark": "f", "primaryMetric": {"scoreUnit": "m/op"}}]', "scoreUnit such as ms/op"),
    ('<Catch name="c"><TestCase name="t">', "let the tests run to their end"),
    ('{"results": []}\n{"results": []}', "one run's JSON alone"),
], ids=range(6))
def test_a_fault_is_named_with_its_fix(perflaw, text, advice):
    assert advice in perflaw("infer", "-", input=text, status=2).stderr
