"""Reports that compare calls with a baseline."""
import re

import pytest
from whole_programs import stored
from made_up_calls import linear, write_calls
from test_core_speed import table as write_calls_with_speeds


def regressed(call, rng):
    changed = {"slower": 100 + 0.05 * call["n"] ** 2, "faster": 50 + 2 * call["n"]}
    return changed.get(call["function"], linear(call, rng))


@pytest.mark.parametrize("baseline", ["old.csv", "old.laws"])
def test_compare(page, baseline):
    folder = page.perflaw.folder
    write_calls(folder / "old.csv", count=300, functions=["same", "faster", "slower", "gone"])
    write_calls(folder / "new.csv", regressed, seed=2, count=300, functions=["same", "faster", "slower", "added"])
    page.perflaw("infer", "-o", "old.laws", "old.csv")
    verdicts = page.perflaw.json("check", "old.laws", "new.csv", status=1)["verdicts"]
    page.report("--against", baseline, "new.csv")
    assert page.text("h1") == "It costs more than before"
    assert page.texts("#changes .heading h3") == ["slower.time", "faster.time"]
    rows = dict(zip(page.texts(".excess td .name"), page.texts(".excess b")))
    assert next(iter(rows)) == "slower" and {name: excess[0] for name, excess in rows.items()} == {
        "slower": "+", "added": "+", "faster": "−", "gone": "−"}
    assert (page.texts("#new a"), page.texts("#gone a")) == (["added"], ["gone"])
    page.follow("slower")
    assert verdicts[0]["findings"][0]["message"] in page.text("#verdict")
    plot = page.plot()
    assert all(y == pytest.approx(100 + 5 * x, rel=0.05) for x, y in plot["named"]["old law"])
    assert all(y == pytest.approx(100 + 0.05 * x * x, rel=0.05) for x, y in plot["lines"][2])
    assert len(plot["named"].get("old calls", [])) == (300 if baseline == "old.csv" else 0)
    page.type('[name="what-if n"]', "2000")
    old = page.perflaw.json("predict", "old.laws", "slower", "n=2000")["predictions"][0]["quantiles"]["p50"]
    assert float(page.find("#what-if .p50 td:last-child").get_attribute("data-value")) == pytest.approx(old)

    page.open(view="functions")
    shown = {name: badge.split()[1] for name, badge in zip(page.texts("td.name"), page.texts("td .badge"))}
    assert shown == {**{verdict["function"]: verdict["status"] for verdict in verdicts}, "added": "new", "gone": "gone"}
    page.follow("gone")
    assert "no calls of it" in page.text("#law") and "· n" in page.text("#old-law")


def test_budgets_get_verdicts_too(page):
    (page.perflaw.folder / "budget.laws").write_text("f.steps <= 2 * n\nf.steps is O(n)\n")
    page.report("--against", "budget.laws", write_calls(page.perflaw.folder / "new.csv", metric="steps"))
    assert page.text("h1") == "A budget is broken"
    assert page.texts("#changes li > .badge") == ["✕ broken", "✓ holds"]
    assert page.texts("#changes code") == ["f.steps <= 2 * n", "f.steps is O(n)"]


def test_a_comparison_of_programs_opens_on_the_verdict_and_its_cause(page):
    old, new = stored("import-old"), stored("import-new")
    page.report("--against", old, new)
    printed = page.perflaw("diff", old, new).stdout
    assert page.text("h1") == "It costs more than before"
    assert printed.splitlines()[0].split(": ", 1)[1] in page.text("#outcome")
    assert page.texts(".excess td .name")[0] == page.texts("#cause .path .name")[-1] == "drop_duplicates"
    assert page.text(".excess .meter").replace(" ", "") == "".join(printed.splitlines()[1].split()[:2])
    assert (page.texts("#new a"), page.texts("#gone a")) == (["digest"], ["checksum"])
    page.follow("Inputs", within="header")
    assert page.texts(".input h2") == [f"Old: {old}", f"New: {new}"]
    assert page.texts(".input > p > code") == ["./import"] * 2


def test_a_change_in_a_law_of_several_cases_shows_the_case_that_changed(page):
    def cost(cached):
        return lambda call, rng: cached if call["mode"] == "CACHED" and call["m"] < 400 else 900 + 5 * call["n"]
    page.report("--against", write_calls(page.perflaw.folder / "old.csv", cost(100)),
                write_calls(page.perflaw.folder / "new.csv", cost(300), seed=2))
    old, now = page.texts("#changes .one-line")[:2]
    assert "mode = CACHED:100 ns" in old and re.search(r"mode = CACHED:(29|30)\d ns", now)
    page.open(view="functions")
    assert page.text("td.verdict") == "✕ broken 3 times slower in some calls"
    assert re.search(r"mode = CACHED: (29|30)\d ns", page.text("td.law"))
    page.follow("f")
    assert page.texts("#what-if .p50 td")[1] == "100 ns"


@pytest.mark.parametrize("laws, why", [
    ("f.time = 280ns ±5%", "the baseline has no law for it"),
    ("f.time = 280ns ±5%\ng.time = 1ns * rows ±5%", "no call has the feature rows"),
    ("f.time = 280ns ±5%\ng.time\n when n > 9999: 720ns ±5%", "fit no case"),
], ids=["no law", "no feature", "no case"])
def test_a_comparison_says_what_it_did_not_test(page, laws, why):
    (page.perflaw.folder / "old.laws").write_text(laws)
    calls = write_calls(page.perflaw.folder / "new.csv", lambda call, rng: {"f": 280, "g": 720}[call["function"]],
                        count=300, functions=["f", "g"])
    page.report("--against", "old.laws", calls)
    assert page.text("h1") == "No change was found, but 72% of the time was not tested"
    [item] = page.texts("#untested-time li")
    assert item.startswith("g 72%: ") and why in item


def test_nothing_changed_is_said_only_of_what_was_tested(page):
    page.report("--against", stored("import-old"), stored("import-old"))
    assert page.text("h1") == "Nothing changed" and not page.texts(".excess, #changes *")
    page.report("--against", write_calls(page.perflaw.folder / "old.csv"),
                write_calls(page.perflaw.folder / "new.csv", seed=2))
    assert page.text("h1") == "Nothing changed"
    page.report("--against", stored("service"), stored("import-old"))
    assert page.text("h1") == "Nothing could be tested" and "100%" in page.text("#untested-time h2")


def test_the_speed_of_the_core_is_no_excuse_for_a_great_change(page):
    old = write_calls_with_speeds(page.perflaw.folder, "old.csv", slowed=0)
    for factor in (1, 190):
        new = write_calls_with_speeds(page.perflaw.folder, "new.csv", slowed=1, factor=lambda n: factor, seed=2)
        page.report("--against", old, new, function="table")
        assert "broken" in page.text("#verdict") and ("core" in page.text("#verdict")) == (factor == 1)
