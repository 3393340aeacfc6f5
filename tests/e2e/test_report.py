"""The report's overview and its view of a law."""
import contextlib
import csv
import io
import math
import random
import re
import shutil
import sqlite3
import statistics

import pytest
from whole_programs import stored
from made_up_calls import write_calls
from selenium.webdriver import ActionChains, Keys

NAMES = "#functions td.name"
COSTS = {
    "lookup": lambda call, rng: 300 if call["mode"] == "CACHED" else 100 + 5 * call["n"],
    "join": lambda call, rng: 2 * call["n"] * call["m"],
    "fetch": lambda call, rng: 200 if rng.random() < 0.7 else 9000 + 40 * call["n"],
    "square": lambda call, rng: 50 + 0.01 * call["n"] ** 2,
    "ping": lambda call, rng: 700,
}


def calls_of(perflaw, *functions):
    return write_calls(perflaw.folder / "calls.csv", lambda call, rng: COSTS[call["function"]](call, rng),
                       count=300, functions=functions or COSTS)


def write_rows(perflaw, rows):
    with open(perflaw.folder / "rows.csv", "w", newline="") as out:
        csv.writer(out).writerows(rows)
    return "rows.csv"


def test_search_sort_and_select_survive_a_reload(page):
    page.report(calls_of(page.perflaw))
    assert page.texts(NAMES) == ["join", "square", "fetch", "lookup", "ping"]
    assert page.texts("#functions td.growth") == ["product", "quadratic", "linear", "linear", "none seen"]
    assert page.texts("#functions td.calls") == ["300"] * 5
    page.find("th.name button").click()
    assert page.texts(NAMES) == sorted(COSTS)
    page.find("th.name button").click()
    page.type("[type=search]", "IN")
    page.reload()
    assert page.texts(NAMES) == ["ping", "join"]
    assert page.text("#count") == "2 of 5 functions"
    page.type("[type=search]", "mode")
    assert page.texts(NAMES) == ["lookup"]
    page.follow("lookup")
    page.reload()
    assert page.text("h1") == "lookup.time"
    assert sorted(page.texts("#law .leaf > :first-child > .formula")) == ["mode = CACHED", "mode = SCAN"]
    page.back("Functions")
    assert page.texts(NAMES) == ["lookup"]


def test_going_back_finds_the_list_as_it_was_left(page):
    rows = [[f"f{rank}", 9000 - rank] for rank in range(150)]
    page.report(write_rows(page.perflaw, [["function", "time"], *rows]), sort="total")
    page.wait(lambda: page.run("scrollTo(0, 2500); return scrollY == 2500"))
    page.run("""document.querySelector('[title="f80"]').focus({ preventScroll: true })""")
    for go_back in (lambda: page.back("Functions"), lambda: page.follow("Functions", within="header")):
        page.press(Keys.ENTER)
        page.wait_for_view("f80")
        assert page.run("return scrollY") == 0
        go_back()
        assert page.run("return [scrollY, document.activeElement.title]") == [2500, "f80"]


def test_axes_switch_and_stay(page):
    page.report(calls_of(page.perflaw, "lookup"))
    plot = page.plot()
    assert (plot["x"]["title"], plot["x"]["type"], plot["y"]["type"]) == ("n", "logarithmic", "logarithmic")
    assert plot["x"]["max"] > 15_000, "the plot goes past the seen range"
    assert sum(map(len, plot["named"].values())) == 300
    assert len(set(plot["shapes"])) == 2, "cases differ by more than colour"
    page.find("[name=logy]").click()
    page.choose("x", "m")
    page.reload()
    plot = page.plot()
    assert (plot["x"]["title"], plot["x"]["type"], plot["y"]["type"]) == ("m", "linear", "linear")
    page.choose("x", "mode")
    assert {label[3:]: {round(x) for x, _ in points} for label, points in page.plot()["named"].items()} == {
        "mode = CACHED": {0}, "mode = SCAN": {1}}
    page.choose("case", "A")
    assert len(page.plot()["named"]) == 1


def test_the_curve_is_the_law_and_its_band_holds_nine_calls_in_ten(page):
    page.report(calls_of(page.perflaw, "square"))
    plot = page.plot()
    low, high, median = plot["lines"]
    assert all(y == pytest.approx(50 + 0.01 * x * x, rel=0.05) for x, y in median)

    def at(curve, x):
        (x0, y0), (x1, y1) = next(pair for pair in zip(curve, curve[1:]) if pair[1][0] >= x)
        return y0 + (y1 - y0) * (x - x0) / (x1 - x0)
    assert 0.85 < statistics.mean(at(low, x) <= y <= at(high, x) for x, y in plot["named"]["calls"]) < 0.96
    assert statistics.stdev(y for _, y in page.plot("residuals")["named"]["calls"]) == pytest.approx(0.05, rel=0.25)
    with open(page.perflaw.folder / "calls.csv") as table:
        slowest = sorted(csv.DictReader(table), key=lambda row: -int(row["time"]))[:10]
    assert page.texts("#costliest td:nth-child(4)") == [f"{int(row['n']):,}" for row in slowest]


def test_a_law_in_two_features_is_sliced(page):
    page.report(calls_of(page.perflaw, "join"), x="n")

    def scatter():
        return statistics.stdev(math.log(y / x) for x, y in page.plot()["named"]["calls"])
    assert scatter() < 0.07 and "would cost at m = " in page.text("#scatter figcaption")
    page.find("[name=hold]").click()
    assert scatter() > 0.5


# The second feature's values, the cost, and the places on the map of calls that cost 2µs, 2µs and 100µs.
MAPS = {
    "m": (range(1, 1000), lambda n, m: 0.1 * n * m, [(40, 500), (200, 100), (2000, 500)]),
    "flag": ([0, 1], lambda n, flag: n * (50 if flag else 2), [(40, 0.7), (1000, 0.3), (2000, 0.7)]),
    "mode": (["A", "B"], lambda n, mode: n * (50 if mode == "B" else 2), [(40, 0.6), (1000, 0.4), (2000, 0.6)]),
}


@pytest.mark.parametrize("second", MAPS)
def test_a_law_of_two_features_has_a_true_map(page, second):
    values, cost, places = MAPS[second]
    rng = random.Random(1)
    calls = [(round(16 * 600 ** rng.random()), rng.choice(values)) for _ in range(200)]
    rows = [[*call, 1 + round(cost(*call) * rng.lognormvariate(0, 0.03))] for call in calls]
    page.report(write_rows(page.perflaw, [["n", second, "time"], *rows]), x="n")
    plot = page.plot("surface")
    assert (plot["x"]["title"], plot["y"]["title"], len(plot["lines"][0])) == ("n", second, 200)
    cheap, as_cheap, dear = (page.colour_at("surface", *place) for place in places)
    assert cheap == pytest.approx(as_cheap, abs=15) and cheap[3] == dear[3] == 255
    assert dear[1] > cheap[1] + 50, "green rises with the cost"


def test_the_histogram_counts_calls_by_weight(page):
    rng = random.Random(1)
    rows = [[round(cost * rng.uniform(0.95, 1.05)), weight] for cost, weight in [(1000, 4), (9000, 1)] * 1500]
    rng.shuffle(rows)
    page.report(write_rows(page.perflaw, [["time", "weight"], *rows]))
    assert "A sample of 2,000 of 7,500 calls" in page.text("#scatter figcaption")
    fast, both, _ = (sum(y for _, y in points) / 2 for points in page.plot("histogram")["named"].values())
    assert fast == pytest.approx(0.8, abs=0.02) and both == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("function, inputs", [("lookup", {"mode": "SCAN", "n": "250000"}), ("fetch", {"n": "700"})])
def test_what_if_says_what_predict_says(page, function, inputs):
    calls = calls_of(page.perflaw, function)
    page.perflaw("infer", "-o", "f.laws", calls)
    words = ["predict", "f.laws", function, *(f"{name}={value}" for name, value in inputs.items())]
    printed = page.perflaw(*words).stdout
    page.report(calls)
    if "mode" in inputs:
        page.choose("what-if mode", inputs["mode"])
    page.type('[name="what-if n"]', f"{int(inputs['n']):,}")
    shown = [text.replace(" ", "") for text in page.texts("#what-if td")]
    assert shown == re.findall(r"^  (?:p05|median|p95) +(\S+)$", printed, re.M)
    assert ("has seen only" in page.text("#what-if")) == ("warning" in printed)
    assert page.plot()["named"]["what if"][0][0] == int(inputs["n"])
    page.type('[name="what-if n"]', "1,5")
    assert "takes a number" in page.text("#what-if") and not page.texts("#what-if td")


def test_a_what_if_lives_in_the_link_and_takes_any_number(page):
    def answer(n):
        page.type('[name="what-if n"]', n)
        return page.texts("#what-if td")
    page.report(calls_of(page.perflaw, "lookup"))
    page.choose("what-if mode", "CACHED")
    assert answer("100") == answer("1e9") != [], "this case does not use n"
    assert "may not hold." in page.text("#what-if")
    page.choose("what-if mode", "SCAN")
    for extreme in ("1e-320", "1e300"):
        assert answer(extreme) == [] and "between 1e-100 and 1e100" in page.text("#what-if")
    assert answer("1e100") == [] and "too large" in page.text("#what-if")
    assert len(answer("1e-99")) == len(answer("1e90")) == 3 and page.plot()["x"]["max"] > 1e90
    typed = answer("250000")
    page.visit(page.run("return location.hash"))
    assert page.texts("#what-if td") == typed and page.plot()["named"]["what if"][0][0] == 250_000


@pytest.mark.parametrize("read, advice", [
    ("time", "perflaw run -f write_line -- ./service 400"), ("sys.threads", "none that perflaw can find"),
], ids=["not sought", "not found"])
def test_inputs_that_were_not_recorded_are_not_said_to_be_constant(page, read, advice):
    profile = shutil.copy(stored("service-sweep"), page.perflaw.folder)
    with contextlib.closing(sqlite3.connect(profile)) as database, database:
        database.execute("UPDATE columns SET was_read = 0 WHERE name NOT IN ('time', ?)", [read])
    page.report("-f", "write_line", profile, view="functions")
    assert page.texts("td.growth") == ["inputs not recorded"]
    page.follow("write_line")
    assert advice in page.text("#no-inputs") and "never varied" not in page.text("main")


LAWS = """
mixed.time
  seen n in 16..1000, m in 0..50
  when mode == CACHED:  310ns ±4%
  when mode in (SCAN, JOIN) and n <= 200:
    72%  120ns + 3.1ns * n*log2(n) ±6%
    28%  2.1ms ±15%
  when m missing:  5ns * sqrt(n) + 0.01ns * n^1.5 ±30ns
  when mode != OTHER:  -900ns + 2ns * n^2 * m ±20%

mixed.alloc
  seen n in 10..100
  when mode == CACHED:  8B ±20B
  otherwise:
    50%  64B + 48B * n exactly
    50%  4096B exactly

mixed.cpu
  seen n in 3..200, m in 1..50
  when mode == SCAN:  3ns * min(n, m)*log2(min(n, m)) + 1ns * n^1.58 ±5%
  when mode == JOIN:  40ns + 2ns * 1.1^n ±5%
  otherwise:  9ns + 8ns * n / m + 3ms * log2(m) / m^2 ±5%
"""


@pytest.mark.parametrize("metric", ["time", "alloc", "cpu"])
def test_the_page_evaluates_laws_as_predict_does(page, metric):
    (page.perflaw.folder / "odd.laws").write_text(LAWS)
    rows = [{"mode": mode, "n": n, "m": m} for mode in ["CACHED", "SCAN", "JOIN", "OTHER", None]
            for n in [0, 3, 16, 200, 201, 1100, 1101, 1e7, None] for m in [0, 7, 5000, None]]
    table = write_rows(page.perflaw, [["mode", "n", "m"], *(row.values() for row in rows[:-1])])
    printed = page.perflaw("predict", "odd.laws", f"mixed.{metric}", "--table", table).stdout
    expected = [float(row[level]) if row[level] else None
                for row in csv.DictReader(io.StringIO(printed)) for level in ["p05", "p50", "p95"]]
    page.report("--against", "odd.laws", calls_of(page.perflaw, "ping"))
    found = page.run("""
        const [{ report }, { loadLaw, predict }] = await Promise.all([import("data.js"), import("evaluate.js")]);
        const law = report.baseline.laws.find((each) => each.metric === arguments[0]);
        loadLaw(law);
        return arguments[1].flatMap((row) => [0.05, 0.5, 0.95].map((level) =>
            predict(law, (feature) => row[feature] ?? undefined, level)));""", metric, rows[:-1])
    assert len(set(expected)) > 15
    assert found == [value and pytest.approx(value, rel=1e-5) for value in expected]


def test_the_page_sets_every_kind_of_factor(page):
    (page.perflaw.folder / "odd.laws").write_text("ping.time = 8ns / p^2 * min(n, m) + 3ns * 2^n")
    page.report("--against", "odd.laws", calls_of(page.perflaw, "ping"), function="ping")
    assert "".join(page.text("#old-law .formula").split()) == "8ns·min(n,m)/p2+3ns·2n"
    assert page.texts("#old-law .growth")[0] == "doubles with each n"


def test_growth_is_the_same_in_the_terminal_in_json_and_on_the_page(page):
    calls = calls_of(page.perflaw, "square")
    [growth] = page.perflaw.json("infer", calls)["annotations"][0]["growth"]
    assert (growth["feature"], growth["power"], growth["log"], growth["is_settled"]) == ("n", 2, 0, True)
    assert 1 < growth["low"] < 2 < growth["high"] < 3
    assert page.perflaw("infer", calls).stdout.splitlines()[1] == "  " + growth["text"]
    page.report(calls)
    assert page.texts("#law .growth") == [growth["text"]]


def test_the_keyboard_reaches_a_law_and_its_calls(page):
    page.report(calls_of(page.perflaw, "ping", "square", "lookup"))
    page.press("/", "u", Keys.DOWN, Keys.DOWN, Keys.ENTER)
    page.wait(lambda: page.texts("h1") == ["lookup.time"])
    page.press(*[Keys.TAB] * 4, Keys.SPACE)
    assert page.plot()["y"]["type"] == "linear"
    page.press(Keys.TAB, Keys.END, Keys.ENTER)
    largest = max(x for points in page.plot()["named"].values() for x, _ in points)
    assert f"n = {largest:,}, " in page.text("#scatter .spoken")
    assert page.texts("#call dt") == ["n", "mode", "m"] and page.text("#call dd") == f"{largest:,}"


def test_a_call_shows_its_features_under_the_pointer(page):
    page.report(write_rows(page.perflaw, [["n", "kind", "time"], [10, "a", 100], [900, "b", 800]]), x="n")
    canvas = page.find("#scatter canvas")
    x, y = page.run("""const { x, y } = Chart.getChart(arguments[0]).getDatasetMeta(0).data[1];
                       return [x - arguments[0].clientWidth / 2, y - arguments[0].clientHeight / 2]""", canvas)
    ActionChains(page.driver).move_to_element_with_offset(canvas, round(x), round(y)).perform()
    body = page.wait(lambda: page.run("return Chart.getChart(arguments[0]).tooltip.body", canvas))
    assert body[0]["lines"] == ["n = 900", "kind = b"]


def test_a_plot_is_saved_as_an_image(page):
    page.report(calls_of(page.perflaw, "square"))
    width, height, size = page.save_image("#scatter", "square-time-against-n.png")
    assert width > 1000 and height > 600 and size > 100_000


def test_the_theme_is_the_systems_until_it_is_switched(page):
    def lightness():
        return max(map(int, re.findall(r"\d+", page.run("return getComputedStyle(document.body).backgroundColor"))))
    page.prefer("dark")
    page.report(calls_of(page.perflaw, "ping"))
    assert lightness() < 50
    page.find("#theme").click()
    assert lightness() > 200


def test_names_stay_text(page):
    function, feature = "operator< </script><!--<b id=made>&amp;#%é", '<b id="made">size'
    labels = ["</style><b id=made>", "__proto__"]
    rows = [[function, n, labels[n % 2], 1000 + n * (n % 2) * 50] for n in range(1, 200)]
    page.report(write_rows(page.perflaw, [["function", feature, "constructor", "time"], *rows, ["other", 1, "", 5]]))
    assert page.texts(NAMES) == [function, "other"]
    page.follow(function)
    page.reload()
    assert page.text("h1") == f"{function}.time"
    assert feature in page.text("#law") and all(label in page.text("#law") for label in labels)
    assert page.plot()["x"]["title"] == feature and not page.texts("#made")


@pytest.mark.parametrize("rows, law, trust", [
    ([["n", "time"], [5, 1200]], "1.2 µs", "too few calls"),
    ([["n", "alloc"], *([n, 0] for n in range(50))], "0 B exactly", "good"),
    ([["time", "alloc"], *([1500, ""] for _ in range(40)), ["", 8]], "1.5 µs exactly", "fair"),
])
def test_a_single_call_or_a_constant_gives_a_sensible_page(page, rows, law, trust):
    page.report(write_rows(page.perflaw, rows), function="table")
    assert page.text("#law .mode").strip() == law and trust in page.text("#evidence .trust")
    plot = page.plot()
    assert plot["y"]["min"] <= plot["named"]["calls"][0][1] < plot["y"]["max"]
    assert not re.search("NaN|undefined|Infinity", page.text("main"))
    page.open(function="absent")
    assert "no such function" in page.text("main")


def test_a_thousand_functions_are_small_and_drawn_as_they_come_into_view(page):
    names = [f"function_{i}" for i in range(1000)]
    page.report(write_calls(page.perflaw.folder / "many.csv", functions=names, count=4))
    assert page.file.stat().st_size < 10_000_000
    assert page.text("#count") == "1,000 functions"
    drawn = len(page.texts(NAMES))
    assert 20 < drawn < 30 and not page.texts("canvas")
    page.run("scrollTo(0, document.body.scrollHeight)")
    page.wait(lambda: len(page.texts(NAMES)) > drawn)
    page.type("[type=search]", "_999")
    assert page.texts(NAMES) == ["function_999"]


def test_an_input_is_never_replaced(perflaw):
    calls = calls_of(perflaw, "ping")
    before = calls.read_bytes()
    assert "would replace" in perflaw("report", "-o", "./calls.csv", calls, status=2).stderr
    assert calls.read_bytes() == before
    page = perflaw("report", "-o", "-", calls).stdout
    assert page.startswith("<!DOCTYPE html>") and "Chart.js Contributors" in page and "Permission is hereby" in page
