"""Reports that compare calls with a baseline."""
import pytest
from made_up_calls import linear, write_calls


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
    assert page.texts("#changes h2") == ["slower.time", "faster.time", "gone.time"]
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
    assert shown == {"added": "new", **{verdict["function"]: verdict["status"] for verdict in verdicts}}
    page.follow("gone")
    assert "not called" in page.text("#law") and "· n" in page.text("#old-law")


def test_budgets_get_verdicts_too(page):
    (page.perflaw.folder / "budget.laws").write_text("f.steps <= 2 * n\nf.steps is O(n)\n")
    page.report("--against", "budget.laws", write_calls(page.perflaw.folder / "new.csv", metric="steps"))
    assert page.texts("#verdict li > .badge") == ["✕ broken", "✓ holds"]
    assert page.texts("#verdict code") == ["f.steps <= 2 * n", "f.steps is O(n)"]
