#!/usr/bin/env python3
"""Pushes a simulated fleet to two shards of Debian's ClickHouse, and compares `infer -f` with the engine's own scan of
that function. It fails if infer takes over 3 times as long or over 200 MB, or if it gets a count, the law or the slow
host wrong. The hosts' profiles are copies of a few under their own names, as simulating each would take too long."""
import argparse
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Callable

from fleet_hosts import Host, write_profile
from fleet_servers import CLUSTER, Server, shards

MOST_RATIO, MOST_MEGABYTES = 3, 200
TEMPLATES, BATCH, REPEATS = 8, 50, 3
# A request stores 4.5 calls on average.
REQUESTS, WEIGHT = 11200, 100
FUNCTION, SLOW_HOST = "parse", "host7"
# The least that any law needs: each call's cost, its input and its weight.
SCAN = ("SELECT sum(weight * metrics.value[indexOf(metrics.name, 'time')]), "
        "sum(weight * features.value[indexOf(features.name, 'n')]) "
        f"FROM fleet.calls WHERE function = '{FUNCTION}'")


def copy_as(template: Path, host: str) -> Path:
    path = Path(shutil.copy(template, template.with_name(f"{host}.perflaw")))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE runs SET host = ?", (host,))
    return path


def push(perflaw: str, url: str, folder: Path, hosts: int) -> None:
    templates = [write_profile(folder / f"template{i}", Host(f"template{i}", requests=REQUESTS, weight=WEIGHT,
                                                             slowness=2 if i == TEMPLATES else 1))
                 for i in range(TEMPLATES + 1)]
    seconds = cpu = 0.0
    for first in range(0, hosts, BATCH):
        files = [copy_as(templates[TEMPLATES if f"host{i}" == SLOW_HOST else i % TEMPLATES], f"host{i}")
                 for i in range(first, min(first + BATCH, hosts))]
        start = time.monotonic()
        cpu += run([perflaw, "push", "--remove", url, *map(str, files)])[2]
        seconds += time.monotonic() - start
    calls = json.loads(run([perflaw, "info", "--json", url])[0])["functions"]
    stored = sum(function["stored"] for function in calls)
    print(f"push    {stored:,} calls of {hosts:,} hosts in {seconds:.0f} s: {stored / seconds:,.0f} calls a second, "
          f"with {cpu / stored * 1e6:.1f} µs of the client's CPU time each")


def run(command: list[str]) -> tuple[str, str, float, float]:
    """Its output, its messages, its CPU time and its peak megabytes."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(command, stdout=output, stderr=messages, env={**os.environ, "no_proxy": "*"})
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        messages.seek(0)
        if status:
            sys.exit(messages.read())
        return output.read(), messages.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def seconds_of(step: Callable[[], object]) -> float:
    start = time.monotonic()
    step()
    return time.monotonic() - start


def measure(perflaw: str, servers: list[Server], hosts: int) -> bool:
    while any(server.sql("SELECT count() FROM system.merges") != "0" for server in servers):
        time.sleep(1)
    size, rows = (sum(int(server.sql(f"SELECT sum({column}) FROM system.parts WHERE active AND table = 'calls_shard'"))
                      for server in servers) for column in ("bytes_on_disk", "rows"))
    print(f"disk    {size / rows:.0f} bytes a call")
    command = [perflaw, "infer", "--json", "-f", FUNCTION, servers[0].url("fleet")]
    output, messages, cpu, megabytes = run(command)
    pairs = [(seconds_of(lambda: servers[0].sql(SCAN)), seconds_of(lambda: run(command))) for _ in range(REPEATS)]
    scan, infer = (statistics.median(times) for times in zip(*pairs))
    print(f"scan    {scan:.2f} s\ninfer   {infer:.2f} s, or {infer / scan:.2f} times the scan, "
          f"with {cpu:.2f} s of the client's CPU time and {megabytes:.0f} MB")
    [law] = json.loads(output)["annotations"]
    [[component]] = (case["components"] for case in law["cases"])
    [term] = component["terms"]
    print(f"law     {component['intercept']:.0f} + {term['coefficient']:.1f} * n, for a true 500 + 40 * n\n{messages}")
    info = json.loads(run([perflaw, "info", "--json", servers[0].url("fleet")])[0])
    counts = {function["name"]: function["calls"] for function in info["functions"]}
    return (infer <= MOST_RATIO * scan and megabytes < MOST_MEGABYTES and abs(term["coefficient"] / 40 - 1) < 0.05
            and counts[FUNCTION] == hosts * REQUESTS * WEIGHT and messages.count(" is slow") == 1
            and f"{SLOW_HOST} is slow" in messages)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", default="build/bin/perflaw")
    parser.add_argument("--hosts", type=int, default=1000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the engine's data here, and push only once")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder = arguments.keep.resolve() if arguments.keep else scratch
        is_pushed = (folder / "pushed").exists()
        servers = shards(folder)
        for server in servers:
            stack.callback(server.kill)
            server.start()
            run([arguments.perflaw, "push", "--prepare", "--cluster", CLUSTER, server.url("fleet")])
        if not is_pushed:
            push(arguments.perflaw, servers[0].url("fleet"), scratch, arguments.hosts)
            (folder / "pushed").touch()
        is_met = measure(arguments.perflaw, servers, arguments.hosts)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
