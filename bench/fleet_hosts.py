"""Writes the profile of one simulated host of a service whose true laws are known.

    main -> handle(n, mode)   2µs, and its callees
              -> parse(n)     500ns + 40ns * n
              -> rank(n)      300ns + 3ns * n*log2(n), only when mode == FULL
              -> lookup()     1.5µs, twice
              -> reply()      20µs
"""
import json
import math
import random
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

FORMAT_SAMPLE = Path(__file__).resolve().parents[1] / "tests/data/version-2.perflaw"
CALLEES = ("parse", "rank", "lookup", "reply")
FUNCTIONS = ("handle", *CALLEES)
METRIC, NUMBER, LABEL, CALLER, HAS_CALLEES, CALLEE_CALLS, CALLEE_TIME = range(7)
SAMPLE_PERIOD_NS = 1_000_000


@dataclass
class Host:
    name: str
    labels: dict[str, str] = field(default_factory=dict)
    requests: int = 100  # that are stored
    weight: int = 1000  # the requests that each stands for
    sizes: tuple[int, int] = (16, 4096)
    full_share: float = 0.5
    slowness: float = 1  # of the machine, beside the 3% by which all hosts differ
    parse_factor: float = 1
    lookups: int = 2
    started: int = 1735689600
    argv: tuple[str, ...] = ("serve",)
    is_whole: bool = True
    odd_request: tuple[int, str] | None = None  # a size and a mode that come once, with a weight of 1


def packed(values: list[int]) -> bytes:
    """As data/profile/packing.h describes, for whole numbers from 0 up."""
    out = bytearray()
    for value in values:
        code = 2 * value + 2
        while code >= 128:
            out.append(code & 127 | 128)
            code >>= 7
        out.append(code)
    return bytes(out)


def columns_of(function: str) -> list[tuple[str, int]]:
    columns = [("time", METRIC), ("caller", CALLER)] + [("n", NUMBER)] * (function in ("handle", "parse", "rank"))
    if function == "handle":
        columns += [("mode", LABEL), ("callees", HAS_CALLEES)]
        columns += [(callee, role) for callee in CALLEES for role in (CALLEE_CALLS, CALLEE_TIME)]
    return columns


def simulate(host: Host, modes: list[str]) -> dict[str, list[tuple[int, list[int]]]]:
    """Each function's stored calls, as a weight and the values of its columns."""
    chance = random.Random(f"{host.name} {host.started} {host.labels}")
    speed = host.slowness * chance.lognormvariate(0, 0.03)
    low, high = map(math.log, host.sizes)
    requests = [(host.weight, round(math.exp(chance.uniform(low, high))), int(chance.random() < host.full_share))
                for _ in range(host.requests)]
    if host.odd_request:
        requests.append((1, host.odd_request[0], modes.index(host.odd_request[1])))
    calls: dict[str, list[tuple[int, list[int]]]] = {function: [] for function in FUNCTIONS}
    for weight, n, mode in requests:
        medians = (2000, host.parse_factor * (500 + 40 * n), 300 + 3 * n * math.log2(n), 1500, 20000)
        own, *costs = (round(speed * median * chance.lognormvariate(0, 0.05)) for median in medians)
        parts = []
        for callee, cost, count in zip(CALLEES, costs, (1, mode == 1, host.lookups, 1)):
            parts += [count, count * cost]
            if count:
                calls[callee].append((weight * count, [cost, 0] + [n] * (callee in ("parse", "rank"))))
        calls["handle"].append((weight, [own + sum(parts[1::2]), 0, n, mode, 1, *parts]))
    return calls


def add_function(database: sqlite3.Connection, name: str, calls: list[tuple[int, list[int]]], modes: list[str]) -> int:
    """Returns its total time."""
    number, caller = FUNCTIONS.index(name) + 1, "main" if name == "handle" else "handle"
    count, total = sum(weight for weight, _ in calls), sum(weight * values[0] for weight, values in calls)
    database.execute("INSERT INTO functions VALUES (?, ?, ?, NULL, ?, ?, 0, ?, 0, x'', 0)",
                     (number, name, f"serve.c:{10 * number}", count, len(calls), total))
    database.execute("INSERT INTO arcs VALUES (?, ?, ?, NULL, ?, ?, ?, 0, NULL, 1)",
                     (number, caller, name, count, len(calls), total))
    for position, (column, role) in enumerate(columns_of(name)):
        is_time = role == METRIC
        database.execute("INSERT INTO columns VALUES (?, ?, ?, 1, ?, ?, ?, ?, ?, ?, 0, ?, 0)",
                         (number, position, column, role, is_time, "ns" if is_time else None,
                          role in (METRIC, CALLEE_TIME), is_time, is_time, role not in (NUMBER, LABEL, CALLER)))
        labels = {CALLER: [caller], LABEL: modes}.get(role, [])
        database.executemany("INSERT INTO labels VALUES (?, ?, ?, ?)",
                             [(number, position, value, label) for value, label in enumerate(labels)])
    database.executemany("INSERT INTO calls VALUES (?, ?, ?, ?, 0, ?, 0, ?)",
                         [(number, slot, slot * 10 ** 6, weight, packed(values), slot * calls[0][0])
                          for slot, (weight, values) in enumerate(calls)])
    return total


def add_samples(database: sqlite3.Connection, totals: dict[str, int]) -> None:
    own = {**totals, "main": 0, "handle": totals["handle"] - sum(totals[callee] for callee in CALLEES)}
    for frame, name in enumerate(("main", *FUNCTIONS)):
        samples = round(own[name] / SAMPLE_PERIOD_NS)
        database.execute("INSERT INTO frames VALUES (?, ?, ?, NULL, 0, ?, 0, NULL)",
                         (frame, min(frame - 1, 1), name, samples))
        database.execute("INSERT INTO run_samples VALUES (?, 0, ?)", (frame, samples))


def write_profile(path: Path, host: Host) -> Path:
    modes = ["QUICK", "FULL"] + ([host.odd_request[1]] if host.odd_request else [])
    with closing(sqlite3.connect(f"file:{FORMAT_SAMPLE}?mode=ro", uri=True)) as sample:
        tables = ";".join(sql for sql, in sample.execute("SELECT sql FROM sqlite_master WHERE type = 'table'"))
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"PRAGMA synchronous = OFF; PRAGMA application_id = {0x70666c77};"
                               f"PRAGMA user_version = 2; BEGIN; {tables}")
        totals = {name: add_function(database, name, calls, modes) for name, calls in simulate(host, modes).items()}
        add_samples(database, totals)
        ns = totals["handle"]
        database.execute("INSERT INTO threads VALUES (0, 0, 1)")
        database.execute("INSERT INTO runs VALUES (0, 0, 'serve', NULL, NULL, ?, ?, '{}', ?, ?, ?, ?, 0, 0, 1)",
                         (json.dumps(host.argv), json.dumps(host.labels), host.name, host.started * 10 ** 6, ns, ns))
        database.executemany("INSERT INTO facts VALUES (?, ?)", {
            "command": " ".join(host.argv), "metrics": "time", "state": "complete", "status": 0, "threads": 1,
            "started": datetime.fromtimestamp(host.started, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "scope": "program" if host.is_whole else "functions", "seconds": ns / 1e9, "cpu_seconds": ns / 1e9,
            "sample_period_ns": SAMPLE_PERIOD_NS, "sample_stride": 1, "samples_were_unasked": 1,
            "samples_are_of_whole_program": int(host.is_whole)}.items())
    return path
