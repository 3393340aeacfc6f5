#!/usr/bin/env python3
"""What recording adds to a call, against gprof and uftrace, and to start-up, against gdb.

Medians of interleaved rounds. Needs the packages uftrace, gdb and python3.11-dbg.
"""
import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

TIMED_CALLS, COUNTED_CALLS, ROUNDS = 3_000_000, 50_000_000, 7
PYTHON = "/usr/bin/python3.11"


def run(command: str, folder: str) -> str:
    return subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True, text=True).stdout


def per_call(perflaw: str, folder: str) -> bool:
    source = Path(__file__).resolve().with_name("overhead.c")
    run(f"gcc -O2 -g {source} -o plain && gcc -O2 -g -pg {source} -o gprof", folder)
    commands = {
        "plain": f"./plain {COUNTED_CALLS}",
        "gprof": f"./gprof {COUNTED_CALLS}",
        "uftrace": f"uftrace record -d trace -P step -A step@arg1,arg2 --no-libcall ./plain {TIMED_CALLS}",
        "every": f"{perflaw} record -f step --every 1 -o every.perflaw -- ./plain {TIMED_CALLS}",
        "auto": f"{perflaw} record -f step -o auto.perflaw -- ./plain {COUNTED_CALLS}",
    }
    rounds = [{name: float(run(command, folder).split()[0]) for name, command in commands.items()}
              for _ in range(ROUNDS)]
    [every], [auto] = (json.loads(run(f"{perflaw} info --json {name}.perflaw", folder))["functions"]
                       for name in ("every", "auto"))
    if every["measured"] != TIMED_CALLS or auto["calls"] != COUNTED_CALLS or "job.size" not in every["features"]:
        sys.exit(f"calls or features were not recorded: {every} {auto}")
    added = {name: median(each[name] - each["plain"] for each in rounds) for name in commands}
    timed, counted = added["every"] / added["uftrace"], added["auto"] / added["gprof"]
    print(f"measured call +{added['every']:.1f} ns = {timed:.2f} x uftrace (limit 0.33)")
    print(f"default call  +{added['auto']:.1f} ns = {counted:.2f} x gprof (limit 0.50)")
    return timed <= 1 / 3 and counted <= 1 / 2


def start_up(perflaw: str, folder: str) -> bool:
    def seconds(command: str) -> float:
        start = time.monotonic()
        run(command, folder)
        return time.monotonic() - start

    rounds = [(seconds(f"{perflaw} record -f list_sort_impl -- {PYTHON} -c '[2, 1].sort()'"),
               seconds(f"gdb -batch -ex 'info scope list_sort_impl' {PYTHON}")) for _ in range(ROUNDS)]
    ours, gdb = (median(each) for each in zip(*rounds))
    print(f"start-up      {ours:.2f} s = {ours / gdb:.2f} x gdb (limit 1)")
    return bool(ours < gdb)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", type=Path, default=Path("build/bin/perflaw"))
    perflaw = str(parser.parse_args().perflaw.resolve())
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not all([per_call(perflaw, folder), start_up(perflaw, folder)]))


if __name__ == "__main__":
    main()
