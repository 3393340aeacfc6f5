#!/usr/bin/env python3
"""Records real Java programs from Debian with no -f.

`overhead` repeats one job of each, alone and recorded in turn, and compares the rounds of the last third of each run.
`sweep` seeks the quadratic method among three of Commons Collections.
"""
import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
PACKAGES = ["default-jdk-headless", "libasm-java", "libcommons-collections4-java", "libh2-java", "librhino-java",
            "libeclipse-jdt-core-java"]
JARS = [f"/usr/share/java/{name}.jar" for name in ("commons-collections4", "h2", "js", "eclipse-jdt-core")]
PROGRAMS = ["rhino", "h2", "ecj"]
SOURCES = HERE.parent / "src/guest/java/classes/perflaw"  # for ecj to compile
MOST_RATIO = 1.15


def output(command: list[str], folder: str) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


class Rounds(NamedTuple):
    first_s: float
    steady_s: float
    steady_cpu_s: float  # of the thread that does the job, which means more on a busy machine
    results: set[str]


def steady(times_ns: tuple[str, ...]) -> float:
    """Other work only ever adds time, so it is taken as the lower quartile."""
    return statistics.quantiles(int(ns) / 1e9 for ns in times_ns[len(times_ns) * 2 // 3:])[0]


def rounds(command: list[str], folder: str) -> Rounds:
    wall, cpu, results = zip(*(line.split(" ", 2) for line in output(command, folder).splitlines()))
    return Rounds(int(wall[0]) / 1e9, steady(wall), steady(cpu), set(results))


def best(runs: list[Rounds]) -> Rounds:
    return Rounds(min(run.first_s for run in runs), min(run.steady_s for run in runs),
                  min(run.steady_cpu_s for run in runs), {result for run in runs for result in run.results})


def overhead(arguments: argparse.Namespace, java: list[str], folder: str) -> bool:
    holds = True
    for program in arguments.only:
        command = [*java, "Rounds", program, str(arguments.rounds), str(SOURCES)]
        pairs = [(rounds(command, folder), rounds([arguments.perflaw, "record", "--", *command], folder))
                 for _ in range(arguments.repeat)]
        alone, recorded = (best(list(side)) for side in zip(*pairs))
        ratio, is_same = recorded.steady_s / alone.steady_s, recorded.results == alone.results
        methods = len(json.loads(output([arguments.perflaw, "info", "--json"], folder))["functions"])
        print(f"{program}: steady state {ratio:.2f} times {1e3 * alone.steady_s:.1f} ms "
              f"({recorded.steady_cpu_s / alone.steady_cpu_s:.2f} in CPU time); first round "
              f"{recorded.first_s:.2f} s for {alone.first_s:.2f} s; {methods:,} methods; "
              f"{'the same' if is_same else 'OTHER'} results", flush=True)
        holds &= is_same and ratio <= MOST_RATIO and methods > 100
    return holds


def sweep(arguments: argparse.Namespace, java: list[str], folder: str) -> bool:
    output([arguments.perflaw, "record", "--each", "n=1k..32k", "--", *java, "Reconcile", "{n}"], folder)
    first = json.loads(output([arguments.perflaw, "infer", "--json"], folder))["findings"][0]
    print(f"{first['function']}: {first['share']:.0%} of the time, power {first.get('power')}")
    return bool(first["function"].endswith("ListUtils.removeAll") and first.get("power") == 2)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["overhead", "sweep"])
    parser.add_argument("--perflaw", default=str(HERE.parent / "build/bin/perflaw"))
    parser.add_argument("--java", default="java", help="the java command of the JDK to try")
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=PROGRAMS)
    parser.add_argument("--rounds", type=int, default=900, help="of each run")
    parser.add_argument("--repeat", type=int, default=2)
    arguments = parser.parse_args()
    arguments.perflaw = str(Path(arguments.perflaw).resolve()) if "/" in arguments.perflaw else arguments.perflaw
    subprocess.run([HERE.parent / "dev", "install", *PACKAGES], check=True)
    with tempfile.TemporaryDirectory() as folder:
        path = ":".join([folder, *JARS])
        output(["javac", "-g", "-proc:none", "-d", ".", "-cp", path, *map(str, HERE.glob("java/*.java"))], folder)
        measure = overhead if arguments.what == "overhead" else sweep
        return 0 if measure(arguments, [arguments.java, "-cp", path], folder) else 1


if __name__ == "__main__":
    sys.exit(main())
