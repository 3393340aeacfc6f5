"""Every view of the report works by keyboard, in a narrow window and in both themes."""
import pytest
from whole_programs import stored
from conftest import ROOT
from selenium.webdriver import Keys

# The contrast ratio is WCAG's, which asks 4.5 of text. A meter's bar may lie behind any part of its text.
FAINT_TEXTS = """
    const lightness = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
        .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, i) => sum + part * [0.2126, 0.7152, 0.0722][i], 0.05);
    const ground = (element) => {
        const { backgroundImage, backgroundColor } = getComputedStyle(element);
        return backgroundImage.match(/rgb\\(.*?\\)/)?.[0] ??
            (backgroundColor.startsWith("rgba") ? ground(element.parentElement) : backgroundColor);
    };
    const texts = [...document.querySelectorAll("header *, main *")].filter((element) =>
        [...element.childNodes].some((node) => node.data?.trim()) && !element.closest("[aria-hidden]"));
    return texts.filter((element) => {
        const ratio = lightness(getComputedStyle(element).color) / lightness(ground(element));
        return !(Math.max(ratio, 1 / ratio) >= 4.5);
    }).map((element) => element.outerHTML)"""
WATCH_FOCUS = """
    window.unreached = new Set([...document.querySelectorAll("a, button, input, select, summary, [tabindex]")]
        .filter((each) => each.checkVisibility() && each.getAttribute("tabindex") !== "-1"));
    document.onkeyup = () => {
        const { outlineStyle, outlineWidth } = getComputedStyle(document.activeElement);
        if (outlineStyle !== "none" && parseFloat(outlineWidth) >= 2) unreached.delete(document.activeElement);
    };
    return unreached.size"""


@pytest.mark.parametrize("words, states", [
    (["--against", stored("import-old"), stored("import-new")],
     [{}, {"view": "functions"}, {"view": "graph", "at": "import", "search": "drop"}, {"view": "recording"},
      {"function": "import"}]),
    ([stored("service-sweep")], [{}]),
], ids=["comparison", "sweep"])
def test_each_view_is_narrow_readable_and_open_to_the_keyboard(page, words, states):
    page.resize(400, 800)
    page.perflaw("report", "-o", page.file, "--source", ROOT, *words)
    for state in states:
        page.open(**state)
        for _ in ("light", "dark"):
            assert page.run("return document.documentElement.scrollWidth") <= 400, state
            assert page.run(FAINT_TEXTS) == [], state
            page.run('document.documentElement.classList.add("dark")')
        stops = page.run(WATCH_FOCUS)
        page.press(Keys.TAB * (stops + 3))  # A browser may also stop at whatever scrolls.
        assert stops > 4 and page.run("return [...unreached].map((each) => each.outerHTML)") == [], state
