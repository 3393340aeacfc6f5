#!/usr/bin/python3
"""Measures how soon the report of Debian's Python, recorded with --native, is usable in headless Chromium."""
import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

LIMIT_SECONDS = 2
WORKLOAD = """
import json, random, re
rows = [{"name": f"w{random.random()}", "tags": [random.random()] * (i % 20)} for i in range(30000)]
text = json.dumps(rows)
for end in range(0, len(rows), 150):
    sorted(rows[:end], key=lambda row: row["name"])
assert len(json.loads(text)) == len(re.findall("w", text))
"""
FLAGS = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1280,900"]
# The page's clock starts with the navigation. A view is usable once a frame has been painted after its drawing.
SECONDS_UNTIL_USABLE = """
    const done = arguments[0], check = () => requestAnimationFrame(() =>
        document.querySelector("h1") ? setTimeout(() => done(performance.now() / 1000)) : check());
    check();"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", default="build/bin/perflaw")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()
    options = webdriver.ChromeOptions()
    options.arguments.extend(FLAGS + ["--no-sandbox"] * (os.geteuid() == 0))
    slowest = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        profile, page = Path(scratch, "python.perflaw"), Path(scratch, "python.html")
        subprocess.run([args.perflaw, "record", "--native", "-o", profile, "--", "/usr/bin/python3", "-c", WORKLOAD],
                       check=True)
        subprocess.run([args.perflaw, "report", "-o", page, profile], check=True)
        with webdriver.Chrome(service=Service(shutil.which("chromedriver") or ""), options=options) as browser:
            for state in ("view=findings", "view=functions", "view=graph", "function=list_sort_impl"):
                seconds = []
                for _ in range(args.repeats):
                    browser.get("about:blank")
                    browser.get(f"{page.as_uri()}#{state}")
                    seconds.append(browser.execute_async_script(SECONDS_UNTIL_USABLE))
                print(f"{state:24} median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
                slowest = max(slowest, *seconds)
    return int(slowest > LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
