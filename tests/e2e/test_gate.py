"""`check`, `diff` and `explain` on whole programs. Most count blocks, which no busy machine can change."""
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as xml
from pathlib import Path

import pytest
from conftest import ROOT
from test_check_program import block_flags, build as build_with_blocks
from whole_programs import SUBJECTS, build, record_samples, tool


def ledger(perflaw, name, *flags):
    build_with_blocks(perflaw, SUBJECTS / "ledger.c", *flags, "-o", name)
    return f"./{name}"


@pytest.fixture
def stored(perflaw):
    perflaw("run", "-m", "blocks", "--laws", "app.laws", "-o", "good.perflaw", "--", ledger(perflaw, "good"), 200)
    return perflaw


def job(answer):
    [verdict] = [verdict for verdict in answer["verdicts"] if verdict["kind"] == "totals"]
    return verdict


def test_an_unchanged_build_passes_in_few_words(stored):
    for new in ["--", "./good", 200], ["good.perflaw"]:
        assert stored("check", "--strict", "app.laws", *new).stdout == \
            "holds     [good].blocks totals  (1 run, the same)\n\n1 holds (tolerance 10%)\n"


@pytest.mark.parametrize("flag, path, words", [
    ("-DCLOSING=45", ["main", "close_books"], "starts in close_books, whose own code holds 100%"),
    ("-DAUDIT", ["main", "post_all", "audit"], "in audit, which is new"),
    ("-DPOSTINGS=2", ["main", "post_all"], "post_all, which calls post 400 times, against 200"),
])
def test_a_failure_says_how_much_and_where_in_every_format(stored, flag, path, words):
    bad = ledger(stored, "bad", flag)
    text = stored("check", "--junit", "out.xml", "--markdown", "out.md", "-o", "bad.perflaw", "app.laws", "--", bad,
                  200, status=1).stdout
    failure = xml.parse(stored.folder / "out.xml").find(".//failure").text
    for shown in text, failure, (stored.folder / "out.md").read_text():
        assert words in shown and " > ".join(path) in shown and "was expected: +" in shown
    verdict = job(stored.json("check", "app.laws", "bad.perflaw", status=1))
    explained = stored.json("explain", "main", "good.perflaw", "bad.perflaw")
    assert verdict["cause"]["path"][1:] == explained["path"] == path
    changes = stored.json("diff", "good.perflaw", "bad.perflaw")
    assert verdict["excess"]["value"] == pytest.approx(explained["excess"]["value"], rel=0.01)
    assert verdict["excess"]["value"] == pytest.approx(changes["changes"][0]["excess"], rel=0.01)


def test_a_fix_passes_and_says_how_to_keep_it(perflaw):
    perflaw("run", "-m", "blocks", "--laws", "app.laws", "--", ledger(perflaw, "bad", "-DAUDIT"), 200)
    text = perflaw("check", "--strict", "app.laws", "--", ledger(perflaw, "good"), 200).stdout
    assert text.startswith("improved") and "audit, which is gone" in text and "perflaw run --laws" in text


def test_a_small_change_fails_only_a_law_that_was_named_or_written(stored):
    bad = ledger(stored, "bad", "-DTITLE=20")
    stored("check", "app.laws", "--", bad, 200)
    stored("infer", "-f", "print_title", "-o", "named.laws", "good.perflaw")
    stored("check", "named.laws", "--", bad, 200, status=1)
    with open(stored.folder / "app.laws", "a") as laws:
        laws.write("print_title.blocks <= 500\n")
    stored("check", "--strict", "app.laws", "--", "./good", 200)
    assert stored("check", "app.laws", "--", bad, 200, status=1).stdout.startswith("BROKEN    print_title.blocks <=")


def test_twice_the_calls_break_a_named_law_only_for_the_same_input(perflaw):
    perflaw("run", "-f", "post", "-m", "blocks", "--laws", "app.laws", "--", ledger(perflaw, "good"), 200)
    perflaw("check", "app.laws", "--", "./good", 400)
    text = perflaw("check", "app.laws", "--", ledger(perflaw, "bad", "-DPOSTINGS=2"), 200, status=1).stdout
    assert "is called 2 times as often for the same input" in text


def test_one_call_is_marked_as_untestable_and_judged_by_its_total(perflaw):
    perflaw("run", "-f", "close_books", "-f", "post", "--laws", "app.laws", "--", build(perflaw, "ledger"), 2000)
    assert (perflaw.folder / "app.laws").read_text().count("\n  untestable\n") == 1
    perflaw("check", "--strict", "app.laws", "calls.perflaw")
    perflaw("check", "--strict", "--tolerance", "10000%", "app.laws", "--", "./ledger", 100)
    answer = perflaw.json("check", "--retries", 0, "app.laws", "--", build(perflaw, "ledger", "-DCLOSING=500"), 2000,
                          status=1)
    assert ("close_books", "broken") in [(verdict["function"], verdict["status"]) for verdict in answer["verdicts"]]


def test_another_input_is_named_and_not_blamed(stored):
    text = stored("check", "app.laws", "--", "./good", 900, status=None).stdout
    assert "run.argv[1] differs" in text and "BROKEN" not in text
    stored("check", "--strict", "app.laws", "--", "./good", 900, status=2)


def test_diff_ranks_by_added_cost(stored):
    stored("record", "-m", "blocks", "-o", "bad.perflaw", "--", ledger(stored, "bad", "-DTITLE=20", "-DCLOSING=2"), 200)
    changes = stored.json("diff", "-f", "print_title", "-f", "close_books", "good.perflaw", "bad.perflaw")["changes"]
    assert [change["function"] for change in changes] == ["close_books", "print_title"]
    text = stored("diff", "good.perflaw", "bad.perflaw").stdout
    assert " in close_books, from " in text.splitlines()[1] and "print_title" not in text


def test_explain_follows_any_metric(stored):
    assert stored.json("explain", "-m", "blocks", "main", "good.perflaw")["path"] == ["main", "post_all", "post"]
    assert "no metric called 'alloc'" in stored("explain", "-m", "alloc", "good.perflaw", status=2).stderr


def test_time_in_a_library_is_not_called_own_code(perflaw):
    record_samples(perflaw, "-o", "good.perflaw", "--", build(perflaw, "ledger"), 1500)
    record_samples(perflaw, "-o", "bad.perflaw", "--", build(perflaw, "ledger", "-DSCAN"), 1500)
    for profiles in ["bad.perflaw"], ["good.perflaw", "bad.perflaw"]:
        assert perflaw.json("explain", "main", *profiles)["path"] == ["main", "count_words", "sscanf"]
        assert "calls of the library function sscanf" in perflaw("explain", "main", *profiles).stdout


def test_a_stripped_program_is_not_blamed_on_the_library_that_starts_it(perflaw):
    record_samples(perflaw, "--", build(perflaw, "ledger", "-s"), 20000)
    perflaw("infer", "-o", "app.laws")
    totals = re.findall(r"^  function (\S+) .*own ([\d.]+)(\w+)", (perflaw.folder / "app.laws").read_text(), re.M)
    own = {name: float(time) * {"s": 1, "ms": 1e-3}.get(unit, 0) for name, time, unit in totals}
    # A sample may fall in libc as it starts or ends the program.
    assert sum(time for name, time in own.items() if "__libc_start" in name) < own['"[ledger]"'] / 4


def test_base_needs_no_law_file(perflaw):
    good, bad = ledger(perflaw, "good"), ledger(perflaw, "bad", "-DAUDIT")
    assert job(perflaw.json("check", "-m", "blocks", "--base", good, "--", good, 200))["ratio"] == 1
    assert job(perflaw.json("check", "-m", "blocks", "--base", bad, "--", good, 200))["status"] == "improved"
    verdict = job(perflaw.json("check", "-m", "blocks", "--each", "n=50..200", "--base", good, "--", bad, "{n}",
                               status=1))
    assert verdict["cause"]["path"][-1] == "audit" and verdict["totals"]["same_input"]


def test_base_gives_each_run_the_input_and_times_them_in_turn(perflaw):
    shutil.move(perflaw.folder / build(perflaw, "ledger"), perflaw.folder / "good")
    words = "check", "--base", "./good", "--", build(perflaw, "ledger", "-DCLOSING=300")
    (perflaw.folder / "input").write_text("1000\n")
    with open(perflaw.folder / "input") as entries:
        verdict = job(perflaw.json(*words, stdin=entries, status=1))
    assert verdict["calls"] >= 3 and verdict["cause"]["path"][-1] == "close_books"
    reader, writer = os.pipe()
    os.write(writer, b"1000\n")
    assert "`< FILE`" in perflaw(*words, stdin=reader, status=2).stderr
    os.close(reader), os.close(writer)


@pytest.mark.parametrize("words, message", [
    (["--base", "./old", "app.laws", "--", "true"], "takes the place of a law file"),
    (["--base", "./missing", "--", "true"], "./missing"),
    (["--base", "false", "--", "true"], "false ended with status 1"),
    (["-m", "blocks", "app.laws", "--", "true"], "-m goes with --base"),
])
def test_misuse_names_the_fix(perflaw, words, message):
    assert message in perflaw("check", *words, status=2).stderr


def test_the_bisect_recipe_finds_the_commit(perflaw):
    [recipe] = re.findall(r"^```sh\n(#!/bin/sh\n.*?)^```", (ROOT / "docs/checking.md").read_text(), re.M | re.S)
    # Blocks stand in for time, so that a busy machine cannot mislead the search.
    (perflaw.folder / "is-fast").write_text(recipe.replace("perflaw check", "perflaw check -m blocks"))
    (perflaw.folder / "is-fast").chmod(0o755)
    (perflaw.folder / "input.txt").write_text("1000\n")
    (perflaw.folder / "Makefile").write_text(f"app: app.c\n\tcc -O2 -g {' '.join(block_flags(perflaw))} app.c -o app\n")
    source = (SUBJECTS / "ledger.c").read_text()
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    tool(perflaw, "git", "init", "-q")
    for number, start in enumerate(["", "", "does not build\n", "", "#define CLOSING 300\n", "#define CLOSING 300\n"]):
        (perflaw.folder / "app.c").write_text(f"{start}/* {number} */\n{source}")
        tool(perflaw, "git", "add", "app.c", "Makefile")
        tool(perflaw, *git, "commit", "-qm", f"change {number}")
        if not number:
            tool(perflaw, "sh", "-c", "make && mv app good-app")
    tool(perflaw, *git, "bisect", "start", "HEAD", "HEAD~5")
    done = subprocess.run([*git, "bisect", "run", "./is-fast"], cwd=perflaw.folder, capture_output=True, text=True,
                          env={**os.environ, "PATH": f"{Path(perflaw.path).parent}:{os.environ['PATH']}"})
    assert re.search(r"is the first '?bad'? commit.*change 4", done.stdout, re.S), done.stdout + done.stderr
