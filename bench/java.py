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

HERE = Path(__file__).resolve().parent
PACKAGES = ["default-jdk-headless", "libasm-java", "libcommons-collections4-java", "libh2-java", "librhino-java",
            "libeclipse-jdt-core-java"]
JARS = [f"/usr/share/java/{name}.jar" for name in ("commons-collections4", "h2", "js", "eclipse-jdt-core")]
PROGRAMS = ["rhino", "h2", "ecj"]
MOST_RATIO = 1.15


def output(command: list[str], folder: str) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def rounds(command: list[str], folder: str) -> tuple[float, float, set[str]]:
    """The first round's seconds, those of the steady state, and the results. Other work only ever adds time, so the
    steady state is taken as the lower quartile."""
    lines = [line.split(" ", 1) for line in output(command, folder).splitlines()]
    seconds = [int(ns) / 1e9 for ns, _ in lines]
    return seconds[0], statistics.quantiles(seconds[len(seconds) * 2 // 3:])[0], {result for _, result in lines}


def overhead(arguments: argparse.Namespace, java: list[str], folder: str) -> bool:
    holds = True
    for program in arguments.only:
        command = [*java, "Rounds", program, str(arguments.seconds), str(HERE.parent / "src/guest/java/classes/perflaw")]
        pairs = [(rounds(command, folder), rounds([arguments.perflaw, "record", "--", *command], folder))
                 for _ in range(arguments.repeat)]
        first, steady = ([min(pair[side][figure] for pair in pairs) for side in (0, 1)] for figure in (0, 1))
        is_same = all(alone[2] == recorded[2] for alone, recorded in pairs)
        methods = json.loads(output([arguments.perflaw, "info", "--json"], folder))["functions"]
        print(f"{program}: steady state {steady[1] / steady[0]:.2f} times {1e3 * steady[0]:.1f} ms; first round "
              f"{first[1]:.2f} s for {first[0]:.2f} s; {len(methods):,} methods" + ("" if is_same else "; RESULTS DIFFER"))
        holds &= is_same and steady[1] <= MOST_RATIO * steady[0] and len(methods) > 100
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
    parser.add_argument("--seconds", type=int, default=30, help="of each run")
    parser.add_argument("--repeat", type=int, default=2)
    arguments = parser.parse_args()
    arguments.perflaw = str(Path(arguments.perflaw).resolve()) if "/" in arguments.perflaw else arguments.perflaw
    subprocess.run([HERE.parent / "dev", "install", *PACKAGES], check=True)
    with tempfile.TemporaryDirectory() as folder:
        path = ":".join([folder, *JARS])
        subprocess.run(["javac", "-g", "-proc:none", "-d", folder, "-cp", path, *(HERE / "java").glob("*.java")], check=True)
        measure = overhead if arguments.what == "overhead" else sweep
        return 0 if measure(arguments, [arguments.java, "-cp", path], folder) else 1


if __name__ == "__main__":
    sys.exit(main())
