"""Programs that are hard to watch must behave the same when recorded, and be counted exactly.

A program's first comments give one or more "build:" commands and the "calls:" to expect. Under --every 1, nine
calls in ten of each "timed:" function must be measured, with the feature after its colon. A "may skip:" function
may be refused instead.
"""
import re
import subprocess

import pytest

from subjects import PROGRAMS


def header(source, key):
    return re.findall(rf"^// {key}: (.*)$", source.read_text(), re.M)


def words(source, key):
    return " ".join(header(source, key)).split()


def outcome(command, folder):
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=120)
    return done.returncode if done.returncode >= 0 else 128 - done.returncode, done.stdout


BUILDS = [pytest.param(source, command, id=f"{source.stem}-{number}")
          for source in sorted((PROGRAMS / "hazards").glob("*.c*"))
          for number, command in enumerate(header(source, "build"))]


@pytest.mark.parametrize("source, command", BUILDS)
def test_unharmed_and_counted_exactly(perflaw, tmp_path, source, command):
    program = str(tmp_path / "program")
    subprocess.run(command.replace("{src}", str(source)).replace("{out}", program), shell=True, check=True)
    plain = outcome([program], tmp_path)
    assert plain[1], "the program does not run, even unrecorded"
    counts = dict(pair.split("=") for pair in words(source, "calls"))
    probes = [word for name in counts for word in ("-f", name)]

    for options in (["--every", "auto"], ["--every", "1", "-m", "time,alloc,lock_hold,io"], ["--every", "1"]):
        assert outcome([perflaw.path, "record", *probes, *options, "--", program], tmp_path) == plain
        info = perflaw.json("info")
        found = {function["name"]: function for function in info["functions"]}
        skipped = {function["name"] for function in info["skipped"]} & set(words(source, "may skip"))
        for name in counts.keys() - skipped:
            assert found[name]["calls"] > 0 if counts[name] == "?" else found[name]["calls"] == int(counts[name]), name

    for name, _, feature in (word.partition(":") for word in words(source, "timed")):
        assert found[name]["measured"] >= 0.9 * int(counts[name]), name
        assert not feature or feature in found[name]["features"]
