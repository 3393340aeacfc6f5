#!/usr/bin/env python3
"""Measures the report of many functions whose features are random numbers, which no compression shrinks."""
import argparse
import csv
import random
import subprocess
import sys
import tempfile
from pathlib import Path

LIMIT_BYTES = 10_000_000


def write_table(path: Path, functions: int, calls: int, features: int, slowdown: float) -> None:
    chance = random.Random(path.name)
    with path.open("w", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["function", "time", *(f"request.field_{i}" for i in range(features))])
        for function in range(functions):
            for _ in range(calls):
                values = [chance.randrange(1, 100_000) for _ in range(features)]
                cost = slowdown * (500 + 3 * values[function % features]) * chance.lognormvariate(0, 0.1)
                writer.writerow([f"module::function_{function}", round(cost), *values])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", default="build/bin/perflaw")
    parser.add_argument("--functions", type=int, default=1000)
    parser.add_argument("--calls", type=int, default=300)
    parser.add_argument("--features", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="a folder for the pages")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        old, new = Path(scratch, "old.csv"), Path(scratch, "new.csv")
        write_table(old, args.functions, args.calls, args.features, 1)
        write_table(new, args.functions, args.calls, args.features, 2)
        sizes = []
        pages: dict[str, list[str]] = {"alone": [], "against": ["--against", str(old)]}
        for name, words in pages.items():
            page = Path(args.keep or scratch, f"{name}.html")
            subprocess.run([args.perflaw, "report", "-o", page, *words, new], check=True)
            sizes.append(page.stat().st_size)
    return int(max(sizes) >= LIMIT_BYTES)


if __name__ == "__main__":
    sys.exit(main())
