#!/usr/bin/env python3
"""MariaDB: laws for sorting, insertion and the range optimiser; two planted regressions; start-up against gdb.

The first run builds the server; docs/figures.md says how long that takes.
"""
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

import debian
import programs
from mariadb_regressions import OPTIMISE, REGRESSIONS, SORT, planted_server
from mariadb_workload import serve_clients
from plot import draw, law_panel
from study import Study, features_of, options, selection

INSERT = "mysql_insert"
# What each law should be in. perflaw is not told.
EXPECTED = {SORT: "table.file.stats.records", INSERT: "values_list.elements", OPTIMISE: "this.cond.arg_count",
            "get_key_scans_params": "tree.keys.m_array.elements"}
TEN_FUNCTIONS = [*EXPECTED, "dispatch_command", "mysql_parse", "mysql_execute_command", "JOIN::optimize", "JOIN::exec",
                 "open_and_lock_tables"]
START_UP_ROUNDS = 5


def seconds_and_megabytes(command: list[str], folder: Path) -> tuple[float, float]:
    """The memory is the peak of the largest process."""
    start = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed")
    return time.monotonic() - start, usage.ru_maxrss / 1024


def compare_start_up(study: Study, server: Path) -> None:
    """perflaw also plans the features, starts the program and writes a profile; gdb only sets its breakpoints."""
    commands = {
        "perflaw": [study.perflaw, "record", *selection(TEN_FUNCTIONS), "-o", "start.perflaw", "--", str(server),
                    "--version"],
        "gdb": ["gdb", "-nx", "-batch", *(f"-ex=break {function}" for function in TEN_FUNCTIONS), str(server)]}
    rounds = [[seconds_and_megabytes(command, study.folder) for command in commands.values()]
              for _ in range(START_UP_ROUNDS)]
    ours, theirs = ([median(values) for values in zip(*runs)] for runs in zip(*rounds))
    study.say(f"Start-up on {server.stat().st_size / 1e6:.0f} MB: perflaw {ours[0]:.2f} s and {ours[1]:.0f} MB, "
              f"gdb {theirs[0]:.2f} s and {theirs[1]:.0f} MB")
    study.expect(ours[0] < theirs[0] and ours[1] < theirs[1], "start-up takes less time and memory than gdb")


def record(study: Study, server: Path, seed: int, profile: str, *choices: str) -> str:
    return serve_clients(server, seed, study.perflaw, "record", *choices, "-o", str(study.folder / profile), "--")


def with_twins(law: dict[str, Any]) -> set[str]:
    named = features_of(law)
    return named | {each["rival"] for each in law["lookalikes"] if each["identical"] and each["feature"] in named}


def find_laws(study: Study, server: Path, seed: int) -> None:
    answers = record(study, server, seed, "laws.perflaw", *selection(EXPECTED), "-m", "time,cpu")
    study.expect(answers == serve_clients(server, seed), "the clients get the same answers as from a plain server")
    study.show("infer", "--no-plot", "-m", "cpu", "-o", "mariadb.laws", "laws.perflaw")
    study.show("infer", "--no-plot", "-m", "time", "-f", SORT, "laws.perflaw")
    for function, feature in EXPECTED.items():
        study.expect(feature in with_twins(study.law(function, "cpu", "laws.perflaw")),
                     f"the law of {function} is in {feature}, or in a feature that always equals it")


def broken_laws(study: Study, server: Path, seed: int, profile: str) -> set[str]:
    record(study, server, seed, profile, *selection(EXPECTED), "-m", "cpu")
    study.show("check", "mariadb.laws", profile)
    return {law["function"] for law in study.json("check", "mariadb.laws", profile)["verdicts"]
            if law["status"] == "broken"}


def hunt_regressions(study: Study, plain: Path, planted: Path, seed: int) -> None:
    """Each run has queries of its own."""
    study.expect(not broken_laws(study, plain, seed + 1, "unchanged.perflaw"), "check passes the unchanged server")
    study.expect(broken_laws(study, planted, seed + 2, "planted.perflaw") >= {each.seen_in for each in REGRESSIONS},
                 "check fails the two functions with a regression below them")
    for offset, (name, server) in enumerate({"old": plain, "again": plain, "new": planted}.items(), 3):
        record(study, server, seed + offset, f"{name}.perflaw")
    for each in REGRESSIONS:
        study.show("explain", each.seen_in, "old.perflaw", "new.perflaw")
        study.expect(study.json("explain", each.seen_in, "old.perflaw", "new.perflaw")["path"][-1] == each.culprit,
                     f"explain names {each.culprit}")
        study.expect(not study.json("explain", each.seen_in, "old.perflaw", "again.perflaw")["has_changed"],
                     f"explain sees no change below {each.seen_in} in the unchanged server")


def plot(study: Study) -> None:
    panels = []
    for function in (SORT, OPTIMISE, INSERT):
        old, new = (study.predicted("mariadb.laws", function, "cpu", profile)
                    for profile in ("laws.perflaw", "planted.perflaw"))
        panels.append(law_panel(old, function, "cpu", EXPECTED[function]))
        panels[-1].calls("with the regressions", 1, new, EXPECTED[function], "cpu", law=False)
    draw(study.folder / "mariadb.png", *panels)


def main() -> int:
    arguments = options(__doc__).parse_args()
    study = Study("mariadb", arguments)
    debian.install("gdb", "mariadb-client-core")
    plain, planted = programs.mariadb(study.cases), planted_server(study.cases)
    compare_start_up(study, plain)
    find_laws(study, plain, arguments.seed)
    hunt_regressions(study, plain, planted, arguments.seed)
    plot(study)
    return study.finish("laws.perflaw")


if __name__ == "__main__":
    sys.exit(main())
