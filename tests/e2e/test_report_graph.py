"""Reports on recorded programs: the flame graph, callers and callees, and the path to a change."""
import contextlib
import re
import sqlite3

import pytest
from selenium.webdriver import Keys
from whole_programs import build, by_name, folded, record_samples, stored, tool

NS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


def widths(page):
    """The share of the flame graph's width that each function has."""
    return dict(page.run("""return [...document.querySelectorAll("#flame button")].map((box) =>
        [box.title.split(":")[0], box.offsetWidth / box.parentElement.offsetWidth])"""))


def test_the_flame_graph_zooms_and_leads_to_laws(page):
    old = stored("service")
    graph = by_name(page.perflaw.json("graph", "--no-laws", old))
    page.report(old, view="graph", source="probes")
    assert widths(page)["parse"] == pytest.approx(graph["parse"]["total_ns"] / graph["main"]["total_ns"], abs=0.02)
    assert page.save_image("figure", "Call-graph.png")[0] > 2000
    page.find('#flame [title^="parse:"]').click()
    page.reload()
    assert widths(page)["parse"] == 1 and "checksum" not in widths(page)
    assert page.texts("#callers a") == ["handle"] and page.texts("#callees a") == ["find_key"]
    assert f"{graph['find_key']['calls']:,}" in page.texts("#callees td")
    page.follow("find_key", within="#callees")
    assert page.text("#location").endswith("service.c:18")
    page.follow("parse", within="#callers")


def test_the_flame_graph_follows_the_keyboard(page):
    page.report(stored("service"), source="probes", view="graph", at="parse")
    controls = page.run(
        'return document.querySelector("main .controls").querySelectorAll("input, select, button").length')
    page.press("/", "find", Keys.TAB * controls, Keys.UP, Keys.ENTER)
    assert page.text("#chosen h2") == "handle" and "checksum" in widths(page)
    assert [text.split()[-1] for text in page.texts("#flame button:not(.faded)")] == ["find_key"]
    page.press(Keys.ESCAPE)
    assert not page.texts("#chosen h2")


def test_a_frame_in_focus_tells_its_name_and_the_zoom_is_kept(page):
    page.report(stored("service"), view="graph", source="probes", at="handle")
    page.run('document.querySelector("#flame .zoomed").focus()')
    page.press(Keys.DOWN, Keys.RIGHT, Keys.RIGHT)
    assert page.text("#pointed").startswith("reply: ")
    page.press(Keys.ENTER)
    for go_back in (lambda: page.back("Call graph"), lambda: page.follow("Call graph", within="header")):
        page.follow("flush", within="#callees")
        go_back()
        assert page.text("#flame .zoomed").endswith("reply") and widths(page)["reply"] == 1


def test_a_recursion_is_as_wide_as_the_run(page):
    def frames():
        titles = page.run('return [...document.querySelectorAll("#flame button")].map((box) => box.title)')
        parts = re.findall(r"(.+): (\S+)\s(\S+),", "\n".join(titles))
        return [(name, float(time) * NS[unit]) for name, time, unit in parts]
    profile = stored("recursions")
    page.report(profile, view="graph")
    samples = sum(folded(page.perflaw, "--from", "samples", profile).values())
    assert f"from {samples} sampled stacks" in page.text("figure")
    assert frames()[0] == ("(whole run)", pytest.approx(samples * NS["ms"], rel=0.01))

    page.choose("source", "probes")
    with contextlib.closing(sqlite3.connect(f"file:{profile}?immutable=1", uri=True)) as database:
        [(run_ns,)] = database.execute("SELECT wall_ns FROM runs")
    assert frames()[0][1] == pytest.approx(run_ns, rel=0.1)
    assert sorted(name for name, _ in frames() if name in ("split", "even", "compare")) == ["compare", "even", "split"]


def test_profiles_are_pooled(page):
    old = stored("service")
    total = by_name(page.perflaw.json("graph", "--no-laws", old))["parse"]["total_ns"]
    page.report(old, old, function="parse")
    shown = page.run('return (await import("data.js")).timeEntry("parse").law.total')
    assert shown == pytest.approx(2 * total)
    assert "600" in page.texts("#callers td") and "600 calls" in page.text(".heading")


def test_samples_alone_give_a_flame_graph(page):
    record_samples(page.perflaw, "--", build(page.perflaw, "service", "-static"), 113)
    page.report(view="graph", at="find_key")
    assert widths(page)["parse"] == 1 and "sampled stacks" in page.text("figure")


def test_a_regression_shows_the_path_that_explain_finds(page):
    old, new = stored("service"), stored("service-writing")
    page.report("--against", old, new, function="reply")
    assert page.texts(".path .name") == page.perflaw.json("explain", "reply", old, new)["path"] == ["reply", "flush"]
    assert "The change starts in flush, which calls write_line" in page.text("#verdict")
    page.perflaw("infer", "-o", "old.laws", old)
    page.report("--against", "old.laws", new, function="reply")
    assert page.texts(".path .name") == page.perflaw.json("explain", "reply", new)["path"]


def test_a_profile_with_no_calls_says_so(page):
    (page.perflaw.folder / "idle.c").write_text("int unused(int n) { return n * n + 7; }\nint main(void) { }\n")
    tool(page.perflaw, "gcc", "-g", "idle.c", "-o", "idle")
    page.perflaw("record", "-f", "unused", "-o", "idle.perflaw", "--", "./idle")
    page.report("--against", "idle.perflaw", "idle.perflaw", view="functions")
    assert "No calls were recorded" in page.text("main")
    page.open(view="recording")
    assert "./idle" in page.text("main")
