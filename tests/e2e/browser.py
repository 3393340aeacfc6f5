"""Reports in headless Chromium. Any console message or network request fails the test."""
import itertools
import json
import os
import shutil
import struct
from urllib.parse import urlencode

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.ui import WebDriverWait

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--disable-back-forward-cache",
         "--process-per-site"]
PATIENCE_SECONDS = 60
VISITS = itertools.count()


class Page:
    def __init__(self, driver, perflaw):
        self.driver, self.perflaw = driver, perflaw
        self.file = perflaw.folder / "report.html"

    def report(self, *words, **state):
        """Writes a report and opens it at `state`."""
        self.perflaw("report", "-o", self.file, *words)
        self.open(**state)

    def open(self, **state):
        self.visit(f"#{urlencode(state)}")

    def visit(self, fragment):
        """With a new query each time, the page is loaded afresh."""
        self.driver.get(f"{self.file.as_uri()}?{next(VISITS)}{fragment}")
        self.find("h1")

    def back(self, title):
        self.run("history.back()")
        self.wait_for_view(title)

    def wait_for_view(self, title):
        self.wait(lambda: self.run("return document.title").startswith(f"{title} · "))

    def reload(self):
        self.driver.refresh()
        self.find("h1")

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def prefer(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def wait(self, condition):
        return WebDriverWait(self.driver, PATIENCE_SECONDS, poll_frequency=0.02).until(lambda _: condition())

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.wait(lambda: self.run("return document.querySelector(arguments[0])", selector))

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return [text.replace("\xa0", " ") for text in self.run(script, selector)]

    def text(self, selector):
        return self.wait(lambda: self.texts(selector))[0]

    def follow(self, text, within="main"):
        """Clicks the link to a function or a view, and waits for that."""
        self.run('return [...arguments[0].querySelectorAll("a")].find((link) => link.textContent === arguments[1])',
                 self.find(within), text).click()
        self.wait_for_view(text)

    def choose(self, name, value):
        self.find(f'select[name="{name}"] option[value="{value}"]').click()

    def type(self, selector, text):
        field = self.find(selector)
        self.run("arguments[0].focus(); arguments[0].select()", field)
        field.send_keys(text)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def plot(self, card="scatter"):
        """The scales of a card's plot, the points of its datasets with a label, and its curves and bands."""
        canvas = self.find(f"#{card} canvas")
        assert self.run("""const copy = new OffscreenCanvas(100, 100).getContext("2d");
                           copy.drawImage(arguments[0], 0, 0, 100, 100);
                           return copy.getImageData(0, 0, 100, 100).data.some(Boolean)""", canvas), "the plot is blank"
        return self.run("""
            const { scales, data: { datasets } } = Chart.getChart(arguments[0]);
            const scale = ({ type, min, max, options }) => ({ type, min, max, title: options.title.text });
            const points = ({ data }) => data.filter(({ y }) => Number.isFinite(y)).map(({ x, y }) => [x, y]);
            return {
                x: scale(scales.x), y: scale(scales.y),
                named: Object.fromEntries(datasets.filter((set) => set.label).map((set) => [set.label, points(set)])),
                lines: datasets.filter((set) => !set.label).map(points),
                shapes: datasets.filter((set) => set.label).map((set) => set.pointStyle),
            };""", canvas)

    def colour_at(self, card, x, y):
        """The red, green, blue and opacity of a card's plot at those values."""
        return self.run("""
            const [canvas, x, y] = arguments, { scales, currentDevicePixelRatio: zoom } = Chart.getChart(canvas);
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, Math.round(-zoom * scales.x.getPixelForValue(x)),
                           Math.round(-zoom * scales.y.getPixelForValue(y)));
            return [...copy.getImageData(0, 0, 1, 1).data]""", self.find(f"#{card} canvas"), x, y)

    def save_image(self, within, name):
        """Presses a figure's button, and returns the width, height and size of the PNG file called `name`."""
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                    {"behavior": "allow", "downloadPath": str(self.perflaw.folder)})
        self.find(f"{within} .save").click()
        image = self.perflaw.folder / name
        data = self.wait(lambda: image.exists() and image.read_bytes())
        assert data.startswith(b"\x89PNG")
        return *struct.unpack(">II", data[16:24]), len(data)

    def complaints(self):
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
        return ([entry["message"][-500:] for entry in self.driver.get_log("browser")]
                + [url for url in urls if not url.startswith(("data:", self.file.as_uri()))])


@pytest.fixture(scope="session")
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    options.add_experimental_option("perfLoggingPrefs", {"enablePage": False})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        driver.get("about:blank")
        for log in ("browser", "performance"):
            driver.get_log(log)  # That of the start page.
        yield driver


@pytest.fixture
def page(chromium, perflaw):
    page = Page(chromium, perflaw)
    page.resize(1280, 900)
    page.prefer("light")
    yield page
    complaints = page.complaints()
    assert not complaints, complaints
