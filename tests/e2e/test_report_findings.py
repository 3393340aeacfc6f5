"""The view that the report of a whole program opens on."""
import os
import re
import shutil

import pytest
from whole_programs import stored
from conftest import ROOT


def assert_has_the_terminals_words(page, profile):
    words = page.texts(".finding h2, .finding .headline, .finding .sentence, #ending > *")
    shown = "".join("".join(words).split())
    printed = page.perflaw("infer", profile).stdout.split("\nThe cost of a call")[0]
    # The terminal sums up a lesser finding in one line, where the page has its sentences.
    lines = [re.sub(r", in \w+$|[\s`]", "", line) for line in printed.splitlines()]
    assert len(lines) > 5 and [line for line in lines if line not in shown] == []


def test_a_whole_program_opens_on_its_findings(page):
    page.report(stored("readings"))
    assert page.texts("[aria-current]") == ["Findings"]
    assert page.text(".headline").endswith("of the time, and quadratic")
    assert_has_the_terminals_words(page, stored("readings"))
    plot = page.plot("view .finding")
    calls, trend = plot["lines"]
    assert len(calls) > 50 and 50_000 < max(x for x, _ in calls) <= 60_001
    assert trend[0][1] > 5 * trend[-1][1]
    assert not page.texts(".excerpt"), "source is shown only on request"
    page.follow("parse_reading")
    assert "and quadratic" in page.text(".heading")


def test_a_sweep_plots_each_total_against_the_input(page):
    page.report(stored("service-sweep"))
    assert_has_the_terminals_words(page, stored("service-sweep"))
    plot = page.plot("sweep")
    totals = {label.split()[1]: dict(points) for label, points in plot["named"].items()}
    steep, flat = totals["find_key"], totals["checksum"]
    assert plot["x"]["title"] == "run.n" and list(steep) == list(flat) == [25, 50, 100, 200, 400]
    assert steep[25] < flat[25] / 2 and steep[400] > 2 * flat[400]
    assert [[400, steep[400]], [4000, pytest.approx(100 * steep[400])]] in plot["lines"]
    assert len(page.plot("view .finding")["lines"][0]) == 15, "a dot for each run"
    page.open(view="functions", search="find_key")
    assert page.texts("td.growth") == ["quadratic in all"]


def test_simulated_costs_are_never_given_as_times(page):
    page.report(stored("readings-simulated"))
    assert "Simulated" in page.text("main > p") and page.plot("view .finding")["y"]["title"] == "instructions"
    page.open(view="graph", at="parse_reading")
    assert "Widths are instructions" in page.text("figure") and page.texts("#callers a") == ["main"]
    assert not re.search(r"\d\s[nµm]?s\b", page.text("main"))


def test_source_lines_come_from_the_folder_given_and_stay_text(page):
    profile = stored("readings-simulated")
    copy = page.perflaw.folder / "tree" / "readings.c"
    copy.parent.mkdir()
    copy.write_text("".join(f"<b id=made>line {number}\n" for number in range(1, 60)))
    os.utime(copy, (0, 0))
    [finding, *_] = page.perflaw.json("infer", profile)["findings"]
    page.report("--source", "tree", profile)
    marked = page.texts(".finding:first-of-type mark")
    assert f"<b id=made>line {finding['caller']['line'].split(':')[1]}\n" in marked and len(marked) == 2
    assert page.text(".excerpt span[data-line]") == f"<b id=made>line {finding['location'].split(':')[1]}\n"
    assert not page.texts("#made, .excerpt .doubtful")

    os.utime(copy, (2 ** 32, 2 ** 32))
    page.report("--source", "tree", profile)
    assert "Modified after the recording" in page.text(".excerpt")

    shutil.move(copy, page.perflaw.folder)
    page.report("--source", "tree", profile)
    assert not page.texts(".excerpt") and "not under the folder" in page.text(".finding")
    assert "is no folder" in page.perflaw("report", "--source", ROOT / "README.md", profile, status=2).stderr
