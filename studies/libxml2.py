#!/usr/bin/env python3
"""libxml2: a sweep, with no function named, over documents that hold the same values as attributes or as elements.

Debian's xmllint and its library are used as they are shipped, without their debug packages.
"""
import sys

import debian
from plot import NS_PER_MS, Panel, draw
from study import Study, options

COUNTS = [1000 * 2 ** step for step in range(6)]
CULPRIT = "xmlNewNsPropEatName"


def document(shape: str, count: int) -> str:
    if shape == "attributes":
        return "<row" + "".join(f' a{i}="1"' for i in range(count)) + "/>\n"
    return "<row>" + "".join(f"<a{i}>1</a{i}>" for i in range(count)) + "</row>\n"


def main() -> int:
    study = Study("libxml2", options(__doc__).parse_args())
    debian.install("libxml2-utils")
    panel = Panel("[xmllint].time", "bytes in the file", "ms")
    for colour, shape in enumerate(("attributes", "elements")):
        for count in COUNTS:
            (study.folder / f"{shape}-{count}.xml").write_text(document(shape, count))
        profile = f"{shape}.perflaw"
        study.run("record", "-o", profile, "--each", f"file={shape}-*.xml", "--", "xmllint", "--noout", "{file}")
        study.show("infer", profile)
        runs = [(float(run["features"]["size(run.file)"]), run["time"] / NS_PER_MS)
                for run in study.json("info", profile)["runs"]]
        panel.dots(shape, colour, runs)
        panel.line(colour, runs)
    first = study.json("infer", "attributes.perflaw")["findings"][0]
    study.expect((first["function"], round(first.get("power", 0))) == (CULPRIT, 2), f"{CULPRIT} is first and quadratic")
    study.expect(all(finding.get("power", 1) < 1.5 for finding in study.json("infer", "elements.perflaw")["findings"]),
                 "nothing is steep in the elements")
    draw(study.folder / "libxml2.png", panel)
    return study.finish("attributes.perflaw")


if __name__ == "__main__":
    sys.exit(main())
