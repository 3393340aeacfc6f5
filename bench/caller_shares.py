#!/usr/bin/env python3
"""Compares the share of a function's time that `perflaw graph` gives a rare, costly caller with the truth.

The program times both its callers itself. Sharing by call count, as gprof does, gives the rare one 0.03%.
"""
import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "tests/e2e/subjects/callers.c"
ALLOWED_POINTS = 5
RECORDINGS: list[list[str]] = [[], ["--exact-counts"], ["-f", "work"]]


def output_of(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", default="perflaw")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        program, profile = Path(folder, "callers"), Path(folder, "calls.perflaw")
        output_of("cc", "-O2", "-g", SOURCE, "-o", program)
        for options in RECORDINGS:
            errors: list[float] = []
            for _ in range(args.runs):
                truth = float(output_of(args.perflaw, "record", "-o", profile, *options, "--", program, "shares", 300))
                arcs = json.loads(output_of(args.perflaw, "graph", "--json", "--no-laws", profile))["arcs"]
                times = {arc["caller"]: arc["total_ns"] for arc in arcs if arc["callee"] == "work"}
                errors.append(100 * (times["rare"] / sum(times.values()) - truth))
            print(f"record {' '.join(options):15} truth {truth:.0%}, off by",
                  " ".join(f"{error:+.1f}" for error in errors), "points")
            worst = max(worst, max(errors), -min(errors))
    sys.exit(worst > ALLOWED_POINTS)


if __name__ == "__main__":
    main()
