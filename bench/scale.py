#!/usr/bin/env python3
"""Runs each step on a usual input and on one ten times as large, and fails if its CPU time or its peak memory
grows clearly faster than the input."""
import argparse
import fnmatch
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

import scale_inputs as inputs

FACTOR = 10
# Linear growth gives 10, and quadratic 100. Sorting and caches that run out account for the margin.
MOST_RATIO = 25
# A shorter time is mostly noise.
LEAST_SECONDS = 0.02
ATTEMPTS = 3


@dataclass
class Family:
    """Inputs that grow in one way, and the commands that read them."""
    unit: str
    usual: int
    write: Callable[[Path, int], None]
    commands: list[str]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def write_program(folder: Path, size: int) -> None:
    inputs.write_program(folder / "program", size)


def write_broad_profiles(folder: Path, size: int) -> None:
    inputs.write_broad_profile(folder / "old.perflaw", size, 2000)
    inputs.write_broad_profile(folder / "new.perflaw", size, 8000)


def write_deep_profiles(folder: Path, size: int) -> None:
    inputs.write_deep_profile(folder / "old.perflaw", size, 1e6)
    inputs.write_deep_profile(folder / "new.perflaw", size, 4e6)


def write_sparse_profile(folder: Path, size: int) -> None:
    inputs.write_sparse_profile(folder / "sparse.perflaw", size)


def write_laws(folder: Path, size: int) -> None:
    for name, ns in ("old", 50), ("new", 80), ("replaced", 50):
        inputs.write_laws(folder / f"{name}.laws", size, ns)
    inputs.write_calls_of_laws(folder / "calls.csv", size)
    inputs.write_calls_of_laws(folder / "renamed.csv", size, first=size)


def write_wide_tables(folder: Path, size: int) -> None:
    for name in "old", "new":
        inputs.write_wide_table(folder / f"{name}.csv", size)
    (folder / "old.laws").write_text("table.time = 20ns * state.field_0 ±5%\n")


def write_long_tables(folder: Path, size: int) -> None:
    for name in "old", "new":
        inputs.write_long_table(folder / f"{name}.csv", size)
    (folder / "old.laws").write_text("table.time = 20ns * n ±5%\n")
    keys = ", ".join(f"key_{i}" for i in range(size))
    (folder / "keys.laws").write_text(
        f"table.time\n  seen key in ({keys})\n  when key in ({keys}): 9ns\n  otherwise: 50ns * n\n")


def write_many_tables(folder: Path, size: int) -> None:
    for i in range(size):
        inputs.write_long_table(folder / f"{i}.csv", 50)


def write_benchmark(folder: Path, size: int) -> None:
    inputs.write_hyperfine_results(folder / "hyperfine.json", size)


# A table has a cell for every call and every function's feature, so here only its memory can be linear.
SPARSE_TABLE = "export -o /dev/null sparse.perflaw"
ON_TABLES = ["infer old.csv", "infer old.csv new.csv", "check old.laws new.csv", "diff old.csv new.csv",
             "report old.csv", "predict old.laws --table new.csv"]
FAMILIES = [
    Family("probes", 3000, write_program, ["record -- ./program"]),
    Family("functions", 3000, write_broad_profiles, [
        "info --json old.perflaw", "graph --json --no-laws old.perflaw", "explain old.perflaw",
        "explain old.perflaw new.perflaw", "infer -f '*0' old.perflaw", "diff old.perflaw new.perflaw",
        "report old.perflaw", "report --against old.perflaw new.perflaw",
        "report --against old.perflaw old.perflaw",
        *(f"export --format {name} -o out old.perflaw" for name in ("csv", "pprof", "folded", "callgrind"))]),
    Family("levels", 1000, write_deep_profiles, [
        "explain --json old.perflaw", "explain --json old.perflaw new.perflaw"]),
    Family("structs", 20, write_sparse_profile, [
        SPARSE_TABLE, "export --format pprof -o out sparse.perflaw", "explain sparse.perflaw"]),
    Family("laws", 2000, write_laws, [
        "check old.laws calls.csv", "check --shape-only --json --junit out old.laws calls.csv",
        "check old.laws renamed.csv", "diff old.laws new.laws", "predict old.laws --table calls.csv",
        "infer -o replaced.laws calls.csv", "report --against old.laws calls.csv"]),
    Family("columns", 5000, write_wide_tables, ON_TABLES),
    Family("rows", 30000, write_long_tables, [*ON_TABLES, "check keys.laws new.csv"]),
    Family("inputs", 200, write_many_tables, ["infer *.csv"]),
    Family("benchmarks", 3000, write_benchmark, ["infer hyperfine.json"]),
]


def measure(perflaw: Path, command: str, folder: Path, timeout: int) -> Cost:
    # A child of this process would inherit its peak memory, so GNU time starts the command.
    done = subprocess.run(["sh", "-c", f'/usr/bin/time -qo usage -f "%U %S %M" timeout {timeout} "$0" {command}',
                           perflaw], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    user, system, kilobytes = map(float, (folder / "usage").read_text().split())
    if done.returncode == 124:
        return Cost(float("inf"), kilobytes / 1000)
    if done.returncode not in (0, 1) and "could be tested" not in done.stderr:
        sys.exit(f"perflaw {command} failed: {done.stderr}")
    return Cost(user + system, kilobytes / 1000)


def compare(perflaw: Path, command: str, folders: list[Path], timeout: int) -> tuple[str, bool]:
    """A busy machine only adds time, so a step near the limit is run again, and its least times count."""
    small = large = Cost(float("inf"), 0)
    for _ in range(ATTEMPTS):
        small, large = (min(measure(perflaw, command, folder, timeout), best, key=lambda cost: cost.seconds)
                        for folder, best in zip(folders, (small, large)))
        time_ratio = large.seconds / max(small.seconds, LEAST_SECONDS)
        if command == SPARSE_TABLE or not MOST_RATIO < time_ratio < 2 * MOST_RATIO:
            break
    memory_ratio = large.megabytes / small.megabytes
    passes = memory_ratio <= MOST_RATIO and (time_ratio <= MOST_RATIO or command == SPARSE_TABLE)
    return (f"{small.seconds:7.2f} {large.seconds:7.2f} {time_ratio:6.1f}  "
            f"{small.megabytes:6.0f} {large.megabytes:6.0f} {memory_ratio:6.1f}"), passes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", type=Path, default=Path("build/bin/perflaw"))
    parser.add_argument("--only", default="*", metavar="GLOB", help="the steps to run, such as 'laws: check*'")
    parser.add_argument("--timeout", type=int, default=300, metavar="SECONDS", help="after which a step fails")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to keep the inputs for the next run")
    args = parser.parse_args()
    subprocess.run([Path(__file__).resolve().parents[1] / "dev", "install", "time"], check=True)
    failures = steps = 0
    with tempfile.TemporaryDirectory() as scratch:
        for family in FAMILIES:
            commands = [each for each in family.commands if fnmatch.fnmatch(f"{family.unit}: {each}", args.only)]
            if not commands:
                continue
            sizes = family.usual, FACTOR * family.usual
            folders = [Path(args.keep or scratch, f"{size}-{family.unit}") for size in sizes]
            for folder, size in zip(folders, sizes):
                if not folder.exists():
                    folder.mkdir(parents=True)
                    family.write(folder, size)
            print(f"{f'{sizes[0]:,} and {sizes[1]:,} {family.unit}':58} {'CPU seconds':>15} {'ratio':>6}  "
                  f"{'peak MB':>13} {'ratio':>6}")
            for command in commands:
                figures, passes = compare(args.perflaw.resolve(), command, folders, args.timeout)
                print(f"  {command:56} {figures}{'' if passes else '  TOO STEEP'}", flush=True)
                steps += 1
                failures += not passes
    if not steps:
        parser.error(f"no step matches '{args.only}'")
    print(f"{steps - failures} of {steps} steps grow at most {MOST_RATIO} times for {FACTOR} times the input")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
