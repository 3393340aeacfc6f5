#!/usr/bin/env python3
"""Scores `perflaw check` and `perflaw predict` on the synthetic laws of law_families.py.

Calls that cost 3% more must pass. Calls that cost 25% more must fail, and so must 50% more in the top quarter
of n alone. The 90% interval should hold 83 to 96% of fresh calls, or all of them if the law is exact.
"""
import argparse
import csv
import io
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from law_model import Row, draw_calls, store, write_csv
from laws import NOISES, Entry, entries

FAULTS = ("false alarm", "slowdown missed", "slow range missed", "interval off")


def is_calibrated(table: str, metric: str) -> bool:
    rows = list(csv.DictReader(io.StringIO(table)))
    weights = [float(row.get("weight", 1)) for row in rows]
    inside = sum(weight for row, weight in zip(rows, weights)
                 if row["p05"] and float(row["p05"]) <= float(row[metric]) <= float(row["p95"]))
    exact = sum(row["p05"] == row["p95"] for row in rows) > len(rows) / 2
    return 0.83 <= inside / sum(weights) <= (1 if exact else 0.96)


def faults_of(entry: Entry) -> dict[str, bool]:
    """Each fault that was tried for, and whether it showed."""
    with tempfile.TemporaryDirectory() as name:
        folder, laws = Path(name), Path(name, "old.laws")
        law, old, rng = entry.write(folder)
        subprocess.run([entry.perflaw, "infer", "-o", laws, old], check=True, capture_output=True)

        def table(factor: Callable[[Row], float]) -> Path:
            calls = [call | {law.metric: call[law.metric] * factor(call)} for call in draw_calls(law, entry.noise, rng)]
            return write_csv(folder / "new.csv", store(law, calls, rng), rng)

        def status(factor: Callable[[Row], float]) -> int:
            return subprocess.run([entry.perflaw, "check", laws, table(factor)], capture_output=True).returncode

        bands = subprocess.run([entry.perflaw, "predict", laws, "--table", table(lambda call: 1)],
                               check=True, capture_output=True, text=True).stdout
        faults = {"false alarm": status(lambda call: 1.03) != 0, "interval off": not is_calibrated(bands, law.metric)}
        if any(call[law.metric] for call in draw_calls(law, entry.noise, rng)):
            faults["slowdown missed"] = status(lambda call: 1.25) != 1
        if "n" in law.inputs:
            sizes = sorted(float(call["n"] or 0) for call in draw_calls(law, entry.noise, rng))
            large = sizes[3 * len(sizes) // 4]
            faults["slow range missed"] = status(lambda call: 1.5 if (call["n"] or 0) >= large else 1) != 1
        return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, nargs="+", default=[1])
    parser.add_argument("--noise", type=float, nargs="+", default=NOISES)
    parser.add_argument("--family", nargs="+", metavar="GLOB", help="only these families")
    parser.add_argument("--perflaw", default="build/bin/perflaw")
    corpus = list(entries(parser.parse_args()))
    tried: Counter[str] = Counter()
    found: Counter[str] = Counter()
    with ProcessPoolExecutor() as pool:
        for entry, faults in zip(corpus, pool.map(faults_of, corpus)):
            shown = [fault for fault in faults if faults[fault]]
            tried.update(faults.keys())
            found.update(shown)
            if shown:
                print(f"{entry.name}: {', '.join(shown)}")
    print("; ".join(f"{fault} {found[fault]} of {tried[fault]}" for fault in FAULTS))


if __name__ == "__main__":
    main()
