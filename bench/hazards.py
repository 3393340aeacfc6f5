#!/usr/bin/env python3
"""Records the tests' hazards again and again, under signals and pre-emption at random points.

Races show only now and then. Each recording must print and end as the program does alone, count its calls exactly,
and store no time that is negative or longer than the run. A program that the signals disturb even unrecorded gets
only the pre-emption.
"""
import argparse
import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
HAZARDS = HERE.parent / "tests/e2e/programs/hazards"
WAYS = [["--every", "auto"], ["--every", "1"], ["--every", "3", "-m", "time,cpu,alloc,lock_wait,lock_hold"]]
TIMES = ["time", "cpu", "lock_wait", "lock_hold"]
PLAIN_TRIES = 10


def outcome(command: list[str], folder: str) -> tuple[int | None, str]:
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    except subprocess.TimeoutExpired:
        return None, ""
    return done.returncode if done.returncode >= 0 else 128 - done.returncode, done.stdout


def header(source: Path, key: str) -> list[str]:
    return re.findall(rf"^// {key}: (.*)$", source.read_text(), re.M)


def profile_faults(perflaw: str, folder: str, counts: dict[str, str], seconds: float) -> Iterator[str]:
    info = json.loads(outcome([perflaw, "info", "--json"], folder)[1])
    for function in info["functions"]:
        if counts.get(function["name"], "?") not in ("?", str(function["calls"])):
            yield f"{function['name']} is miscounted"
    if any("thrown away" in note for note in info["notes"]):
        yield "a record made no sense"
    for call in csv.DictReader(io.StringIO(outcome([perflaw, "export"], folder)[1])):
        if not all(0 <= float(call.get(metric) or 0) <= seconds * 1e9 for metric in TIMES):
            yield f"{call['function']} has an impossible time"


def faults(source: Path, perflaw: str, folder: str, repeat: int) -> Iterator[str]:
    program = f"{folder}/program"
    subprocess.run(header(source, "build")[0].replace("{src}", str(source)).replace("{out}", program), shell=True,
                   check=True)
    counts = dict(pair.split("=") for pair in " ".join(header(source, "calls")).split())
    plain = outcome([program], folder)
    command = ["env", f"LD_PRELOAD={folder}/libpest.so", program]
    if any(outcome(command, folder) != plain for _ in range(PLAIN_TRIES)):
        print(f"{source.name}: pre-emption only")
        command = [program]
    probes = [word for name in [*counts, "pest_step"] for word in ("-f", name)]
    for way in WAYS * repeat:
        began = time.monotonic()
        watched = outcome([perflaw, "record", *probes, *way, "--", *command], folder)
        found = (set(profile_faults(perflaw, folder, counts, time.monotonic() - began)) if watched == plain
                 else {f"status {watched[0]} for {plain[0]}, same output: {watched[1] == plain[1]}"})
        yield from (f"{' '.join(way)}: {fault}" for fault in found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", type=Path, default=Path("build/bin/perflaw"))
    parser.add_argument("--only", default="*.c*", help="a glob of file names")
    parser.add_argument("--repeat", type=int, default=30)
    arguments = parser.parse_args()
    sources, unharmed = sorted(HAZARDS.glob(arguments.only)), 0
    with tempfile.TemporaryDirectory() as folder:
        for flags in "-shared -fPIC -Wl,-z,now -o libpest.so", "-DNEIGHBOUR -o neighbour":
            subprocess.run(["gcc", "-O2", "-g", HERE / "pest.c", *flags.split()], cwd=folder, check=True)
        neighbours = [subprocess.Popen([f"{folder}/neighbour"]) for _ in os.sched_getaffinity(0)]
        for source in sources:
            found = Counter(faults(source, str(arguments.perflaw.resolve()), folder, arguments.repeat))
            unharmed += not found
            for fault, times in found.items():
                print(f"{source.name}: {fault} ({times} of {arguments.repeat})", flush=True)
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()
    print(f"unharmed {unharmed}/{len(sources)}")
    return not sources or unharmed < len(sources)


if __name__ == "__main__":
    sys.exit(main())
