#!/usr/bin/env python3
"""Sweeps Debian's programs with no function named.

Linear work, over a hundredfold range, must have no finding with a power of 1.5 or more. Work that is known to be
quadratic must have that power in its first finding. Last, `infer` is timed on a profile of Python.
"""
import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROWS = [5000, 12000, 30000, 80000, 200000, 500000]
PYTHON = "/usr/bin/python3"
ROUND_TRIP = "import json, sys; json.dumps(json.load(open(sys.argv[1])))"
LINEAR = {
    "gzip": ["f=*.csv", "gzip", "-c", "{f}"],
    "sort": ["f=*.csv", "sort", "{f}"],
    "sqlite3 .import": ["f=*.csv", "sqlite3", ":memory:", "create table t(a, b, c, d)", ".import --csv {f} t"],
    "Python's json": ["f=*.json", PYTHON, "-c", ROUND_TRIP, "{f}"],
}
QUADRATIC = {
    "jq gsub": ["n=200..", "jq", "-n", '"a b " * {n} | gsub(" "; "_") | length'],
    "bash ${s// /x}": ["n=1k..", "env", "LC_ALL=C.UTF-8", "bash", "-c", "printf -v s %{n}s; echo ${s// /x}"],
    "Python's int()": ["n=10k..", PYTHON, "-X", "int_max_str_digits=0", "-c", "int('7' * {n})"],
}
STEEP, MOST_SECONDS = 1.5, 1


def write_inputs(folder: Path, chance: random.Random) -> None:
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(3, 9))) for _ in range(20000)]
    for count in ROWS:
        rows = [(i, chance.choice(words), chance.choice(words), chance.random()) for i in range(count)]
        (folder / f"{count}.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
        (folder / f"{count}.json").write_text(json.dumps([dict(zip("abcd", row)) for row in rows]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--perflaw", type=Path, default=Path("build/bin/perflaw"))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    subprocess.run([Path(__file__).resolve().parents[1] / "dev", "install", "jq", "sqlite3", "python3-dbg"], check=True)
    misses = 0
    with tempfile.TemporaryDirectory() as folder:
        def perflaw(*words: str) -> bytes:
            return subprocess.run([arguments.perflaw.resolve(), *words], cwd=folder, stdin=subprocess.DEVNULL,
                                  capture_output=True, check=True).stdout

        write_inputs(Path(folder), random.Random(arguments.seed))
        for name, (each, *command) in {**LINEAR, **QUADRATIC}.items():
            perflaw("record", "--native", "--each", each, "--", *command)
            findings = json.loads(perflaw("infer", "--json", "--top", "1"))["findings"]
            first, steepest = findings[0], max(finding.get("power", 0) for finding in findings)
            is_right = steepest < STEEP if name in LINEAR else round(first.get("power", 0)) == 2
            misses += not is_right
            print(f"{'right' if is_right else 'WRONG'}  {name}: {first['function']} is first, at {first['share']:.0%} "
                  f"and power {first.get('power', 'unknown')}; the steepest has {steepest}", flush=True)
        perflaw("record", "--native", "--", PYTHON, "-c", ROUND_TRIP, f"{ROWS[-1]}.json")
        times = []
        for _ in range(5):
            began = time.monotonic()
            perflaw("infer")
            times.append(time.monotonic() - began)
    print(f"Finding and printing take {statistics.median(times):.2f} s for a run of Python")
    return int(misses > 0 or statistics.median(times) >= MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
