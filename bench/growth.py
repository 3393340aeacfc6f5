#!/usr/bin/env python3
"""Scores laws on real timings of real libraries, with their caches, page faults and noise.

Each program in growth/ times library calls whose names end in their textbook power of n. It is run a few times,
and once more at ten times each function's largest size. A law is
  true   if its steepest term at the largest sizes has that power (logarithms aside),
  plain  if it has at most 2 cases, 3 components and 2 terms in each, and nothing negative,
  far    if it is within a factor of 2 of the cost measured at ten times the size.
For comparison, a straight line is fitted on log scales to the top decade of sizes.
"""
import argparse
import csv
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from law_model import Json, holds, median

HERE = Path(__file__).resolve().parent
# Each program's libraries, by pkg-config's name, with Debian's package.
PROGRAMS = {
    "libraries": {"glib-2.0": "libglib2.0-dev", "gsl": "libgsl-dev", "sqlite3": "libsqlite3-dev", "zlib": "zlib1g-dev",
                  "jansson": "libjansson-dev", "libcmark": "libcmark-dev", "libcjson": "libcjson-dev",
                  "expat": "libexpat1-dev", "nlohmann_json": "nlohmann-json3-dev"},
    "more_libraries": {"glib-2.0": "libglib2.0-dev", "yaml-0.1": "libyaml-dev", "libxml-2.0": "libxml2-dev",
                       "libpcre2-8": "libpcre2-dev", "liblzma": "liblzma-dev", "gmp": "libgmp-dev",
                       "libcrypto": "libssl-dev"},
}

Call = tuple[int, float]  # n and cost
Verdict = dict[str, bool]


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def build(name: str, folder: Path, args: argparse.Namespace) -> Path:
    libraries = PROGRAMS[name]
    lacking = [package for library, package in libraries.items()
               if subprocess.run(["pkg-config", "--exists", library]).returncode]
    if lacking:
        sys.exit(f"{name}.cc needs more packages: apt-get install {' '.join(lacking)}")
    flags = output_of("pkg-config", "--cflags", "--libs", *libraries).split()
    if args.metric == "blocks":
        prefix = Path(shutil.which(args.perflaw) or args.perflaw).resolve().parents[1]
        flags += output_of("pkg-config", "--cflags", "--libs", prefix / "lib/pkgconfig/perflaw-blocks.pc").split()
        flags.append("-DCOUNT_BLOCKS")
    subprocess.run([os.environ.get("CXX", "g++"), "-std=c++17", "-O2", "-I", HERE.parent / "include",
                    HERE / "growth" / f"{name}.cc", "-o", folder / name, *flags], check=True)
    return folder / name


def count_blocks(perflaw: str, program: Path, *arguments: str) -> str:
    """Records the region around each call, which has the name of its case."""
    names = sorted({line.split(",")[0] for line in output_of(program, "0").splitlines()[1:]})
    patterns = [word for name in names for word in ("-f", name)]
    profile = program.with_suffix(".perflaw")
    output_of(perflaw, "record", "-m", "blocks", *patterns, "-o", profile, "--", program, *arguments)
    rows = csv.DictReader(output_of(perflaw, "export", "--format", "csv", profile).splitlines())
    return "function,blocks,n\n" + "".join(f"{row['function']},{row['blocks']},{row['n']}\n" for row in rows)


def record(name: str, folder: Path, args: argparse.Namespace) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tables = {f"run{seed}": [str(seed)] for seed in range(1, args.runs + 1)} | {"far": ["0", "far"]}
    with tempfile.TemporaryDirectory() as scratch:
        program = build(name, Path(scratch), args)
        for table, arguments in tables.items():
            (folder / f"{table}.csv").write_text(count_blocks(args.perflaw, program, *arguments)
                                                 if args.metric == "blocks" else output_of(program, *arguments))


def calls_by_function(path: Path) -> dict[str, list[Call]]:
    calls = defaultdict(list)
    for function, cost, n in list(csv.reader(path.read_text().splitlines()))[1:]:
        calls[function].append((int(n), float(cost)))
    return calls


def is_plain(cases: list[Json]) -> bool:
    components = [c for case in cases for c in case["components"]]
    return len(cases) <= 2 and len(components) <= 3 and all(
        len(c["terms"]) <= 2 and c["intercept"] >= 0 and all(t["coefficient"] > 0 for t in c["terms"])
        for c in components)


def judge_law(cases: list[Json], power: int, n: int, cost: float) -> tuple[Verdict, str]:
    case = next((case for case in cases if all(holds(c, {"n": n}) for c in case["when"])), cases[-1])
    usual = max(case["components"], key=lambda c: float(c["probability"]))
    steepest = max((sum(f["power"] for f in t["factors"]) for t in usual["terms"]), default=0)
    verdict = {"true": steepest == power, "plain": is_plain(cases), "far": 0.5 <= median(usual, {"n": n}) / cost <= 2}
    return verdict, usual.get("formula", "")


def judge_line(calls: list[Call], power: int, n: int, cost: float) -> Verdict:
    top = [(x, y) for x, y in calls if x >= n / 100]
    slope, level = statistics.linear_regression([math.log(x) for x, _ in top], [math.log(y) for _, y in top])
    return {"true": round(slope) == power, "far": 0.5 <= math.exp(level + slope * math.log(n)) / cost <= 2}


def score(folder: Path, perflaw: str) -> bool:
    tables = sorted(folder.glob("run*.csv"))
    if not tables or not (folder / "far.csv").exists():
        sys.exit(f"{folder} lacks run1.csv or far.csv: record them with --keep")
    far = {name: (calls[0][0], statistics.median(cost for _, cost in calls))
           for name, calls in calls_by_function(folder / "far.csv").items()}
    ours, line, count = Counter[str](), Counter[str](), 0
    for table in tables:
        answer = json.loads(output_of(perflaw, "infer", "--json", "--top", "100", table))
        laws = {law["function"]: law["cases"] for law in answer["annotations"]}
        for name, calls in calls_by_function(table).items():
            power, count = int(name[-1]), count + 1
            verdict, formula = judge_law(laws[name], power, *far[name]) if name in laws else ({"true": False}, "no law")
            ours.update(key for key, right in verdict.items() if right)
            line.update(key for key, right in judge_line(calls, power, *far[name]).items() if right)
            if not all(verdict.values()):
                faults = ", ".join(key for key, right in verdict.items() if not right)
                print(f"{table.stem} {name}: not {faults}: {formula}")
    print(f"{folder.name}, of {count}: true {ours['true']}, plain {ours['plain']}, far {ours['far']};"
          f" a straight line: true {line['true']}, far {line['far']}")
    return min(ours["true"], ours["plain"]) >= 0.95 * count and all(ours[key] >= line[key] for key in line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, help="score these kept tables, and record nothing")
    parser.add_argument("--perflaw", default="perflaw")
    parser.add_argument("--program", action="append", choices=PROGRAMS, help="record only this one")
    parser.add_argument("--metric", choices=["time", "blocks"], default="time",
                        help="blocks are counted only in functions whose code is in headers")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the tables in FOLDER/PROGRAM")
    args = parser.parse_args()
    passed = [score(folder, args.perflaw) for folder in args.folders]
    with tempfile.TemporaryDirectory() as scratch:
        for name in [] if args.folders else args.program or PROGRAMS:
            folder = (args.keep or Path(scratch)) / name
            record(name, folder, args)
            passed.append(score(folder, args.perflaw))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
