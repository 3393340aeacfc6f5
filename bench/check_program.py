#!/usr/bin/env python3
"""Counts the false alarms and the misses of `perflaw check` on a real recorded program, words.c.

Laws come from a few runs of the good build. Every checked run has other documents than those, and
the runs with the planted quadratic also have other sizes: within the seen range, across it, or past it.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).with_name("words.c")
FUNCTIONS = ["-f", "count_distinct", "-f", "sort_words"]
SIZES, DOCUMENTS = (20, 2000), 1500
PLANTED_SIZES, PLANTED_DOCUMENTS = [(50, 800), (500, 3000), (2500, 4000)], 40
ALLOWED_ALARMS = {"time": 0.02, "blocks": 0.0}


def run(*words: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return done


def build(perflaw: Path, program: Path, metric: str, *flags: str) -> Path:
    if metric == "blocks":
        os.environ["PKG_CONFIG_PATH"] = str(perflaw.resolve().parents[1] / "lib/pkgconfig")
        flags += tuple(run("pkg-config", "--cflags", "--libs", "perflaw-blocks").stdout.split())
    subprocess.run(["cc", "-O2", "-g", SOURCE, *flags, "-lm", "-o", program], check=True)
    return program


def measure(args: argparse.Namespace, folder: Path, metric: str) -> bool:
    good = build(args.perflaw, folder / "good", metric)
    planted = build(args.perflaw, folder / "planted", metric, "-DQUADRATIC")
    laws = folder / f"{metric}.laws"
    profiles = [folder / f"{seed}.perflaw" for seed in range(args.baseline_runs)]
    for seed, profile in enumerate(profiles):
        run(args.perflaw, "record", *FUNCTIONS, "-m", metric, "-o", profile, "--", good, seed, *SIZES, DOCUMENTS)
    run(args.perflaw, "infer", "-o", laws, *profiles)

    retries = [] if args.retries is None else ["--retries", args.retries]
    retried = []

    def broken(*command: object) -> list[str]:
        result = run(args.perflaw, "check", "--json", "--strict", *retries, laws, "--", *command)
        retried.append("running again" in result.stderr)
        return [verdict["function"] for verdict in json.loads(result.stdout)["verdicts"]
                if verdict["status"] == "broken"]

    seeds = range(len(profiles), len(profiles) + args.reruns)
    alarms = sum(bool(broken(good, seed, *SIZES, DOCUMENTS)) for seed in seeds)
    reruns_retried = sum(retried)
    caught = sum("count_distinct" in broken(planted, seed, *PLANTED_SIZES[seed % len(PLANTED_SIZES)], PLANTED_DOCUMENTS)
                 for seed in seeds)
    print(f"{metric}: false alarms {alarms} of {len(seeds)} ({reruns_retried} needed a retry), "
          f"planted quadratic caught {caught} of {len(seeds)}")
    return alarms <= ALLOWED_ALARMS[metric] * len(seeds) and caught == len(seeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", type=Path, default=Path("build/bin/perflaw"))
    parser.add_argument("--metric", choices=ALLOWED_ALARMS, action="append")
    parser.add_argument("--reruns", type=int, default=50)
    parser.add_argument("--baseline-runs", type=int, default=1, help="runs pooled to infer the laws")
    parser.add_argument("--retries", type=int, help="passed to check")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(args, Path(folder), metric) for metric in args.metric or ALLOWED_ALARMS]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
