"""Builds and records the small programs that the tests of graph, explain, export and sampling share."""
import subprocess
from pathlib import Path

import pytest

SUBJECTS = Path(__file__).with_name("subjects")


def build(perflaw, name, *flags, compiler="gcc"):
    subprocess.run([compiler, "-O2", "-g", SUBJECTS / f"{name}.c", *flags, "-o", name], cwd=perflaw.folder, check=True)
    return f"./{name}"


def tool(perflaw, *words):
    done = subprocess.run(words, cwd=perflaw.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def by_name(graph):
    return {function["name"]: function for function in graph["functions"]}


def by_ends(arcs):
    return {(arc["caller"], arc["callee"]): arc for arc in arcs}


def folded(perflaw, *words):
    rows = perflaw("export", "--format", "folded", *words).stdout.splitlines()
    return {tuple(stack.split(";")): int(amount) for stack, _, amount in (row.rpartition(" ") for row in rows)}


def stored(name):
    """A profile that tests/data/recordings/record.py made."""
    return SUBJECTS.parents[1] / "data/recordings" / f"{name}.perflaw"


def record_samples(perflaw, *words):
    done = perflaw("record", "--sample", *words, status=None)
    if done.returncode == 125 and "kernel.perf_event_paranoid" in done.stderr:
        pytest.skip("this machine forbids sampling")
    assert done.returncode == 0, done.stderr
    return done
