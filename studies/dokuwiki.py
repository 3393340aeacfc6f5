#!/usr/bin/env python3
"""DokuWiki: the law of rendering a page, and what recording ten PHP functions costs.

Debian's package is unpacked, not installed. A plain server and a recorded one render the same pages side by side on
one core, so that both meet the same machine. CPU time includes the recorder's, and start-up. The laws come from a
server that then runs alone.
"""
import os
import random
import re
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import debian
from plot import draw, law_panel
from server import serving
from study import Study, features_of, options, selection

RENDER, LENGTH = "p_get_instructions", "len(text)"
FUNCTIONS = [RENDER, "p_render", "p_wiki_xhtml", "Parser::parse", "Lexer::parse", "Doku_Handler::finalize",
             "Block::process", "Doku_Renderer_xhtml::header", "Doku_Renderer_xhtml::cdata", "tpl_content"]
WORDS = "the cost of a **call** depends on its //input// and on ''little'' else but the machine".split()
PHP = ["taskset", "-c", str(max(os.sched_getaffinity(0))), "php", "-d", "opcache.file_update_protection=0"]
PROFILE = "wiki.perflaw"
MOST_EXTRA_CPU = 0.05


def unpack(folder: Path) -> Path:
    debian.unpack(folder, "dokuwiki")
    (folder / "usr/share/php/phpseclib").unlink(missing_ok=True)  # DokuWiki's link to a copy that it lacks
    debian.unpack(folder, "php-phpseclib")
    for path in [*folder.glob("usr/share/dokuwiki/**/*"), *folder.glob("etc/**/*"), *folder.glob("var/lib/*/*")]:
        if path.is_symlink() and (target := os.readlink(path)).startswith("/"):
            path.unlink()
            path.symlink_to(f"{folder}{target}")
        elif path.suffix == ".php" and not path.is_symlink():
            moved = re.sub(rb"""(?<=['"])(?=/(etc/dokuwiki|var/lib/dokuwiki|usr/share/php))""", bytes(folder),
                           path.read_bytes())
            path.write_bytes(moved)
    (folder / "etc/dokuwiki/local.php").write_text("<?php $conf['dnslookups'] = 0;\n")
    return folder / "usr/share/dokuwiki"


def write_pages(folder: Path, count: int, chance: random.Random) -> list[str]:
    for page in range(count):
        paragraphs = [(f"===== Part {n} =====\n" if n % 10 == 0 else "") + " ".join(chance.choices(WORDS, k=40))
                      for n in range(round(10 * 60 ** chance.random()))]
        (folder / f"var/lib/dokuwiki/data/pages/page{page}.txt").write_text("\n\n".join(paragraphs))
    return [f"page{page}" for page in range(count)]


@contextmanager
def wiki(site: Path, log: Path, *recorder: str) -> Iterator[str]:
    """Yields the address."""
    def addresses() -> list[str]:
        return re.findall(r"http://[\d.:]+", log.read_text())

    with serving([*recorder, *PHP, "-S", "127.0.0.1:0", "-t", site], log, addresses):
        yield addresses()[0]


def render(address: str, page: str) -> bytes:
    """The page, rendered afresh, less the one time stamp that DokuWiki puts in it."""
    request = urllib.request.Request(f"{address}/doku.php?id={page}&purge=true", headers={"Host": "localhost"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return re.sub(rb"(taskrunner\.php\?id=\w+&amp;)\d+", rb"\1", response.read())


def ended_seconds() -> float:
    """The CPU time of the children that have ended."""
    return os.times().children_user + os.times().children_system


def recorder(study: Study) -> list[str]:
    return [study.perflaw, "record", *selection(FUNCTIONS), "-o", str(study.folder / PROFILE), "--"]


def compare_servers(study: Study, folder: Path, pages: list[str], site: Path) -> None:
    marks = [ended_seconds()]
    with wiki(site, folder / "recorded.log", *recorder(study)) as recorded:
        with wiki(site, folder / "plain.log") as plain, ThreadPoolExecutor() as pool:
            served = list(pool.map(lambda address: [render(address, page) for page in pages], (plain, recorded)))
        marks.append(ended_seconds())
    plain_seconds, recorded_seconds = marks[1] - marks[0], ended_seconds() - marks[1]
    same = sum(first == second and b"Part 0</h2>" in first for first, second in zip(*served))
    extra = recorded_seconds / plain_seconds - 1
    calls = sum(function["calls"] for function in study.json("info", PROFILE)["functions"])
    study.say(f"CPU: {plain_seconds:.2f} s plain, {recorded_seconds:.2f} s with {calls} calls recorded, {extra:+.1%}")
    study.expect(same == len(pages), f"{same} of {len(pages)} pages are the same")
    study.expect(extra < MOST_EXTRA_CPU, f"recording adds under {MOST_EXTRA_CPU:.0%}")


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--pages", type=int, default=400)
    arguments = parser.parse_args()
    study = Study("dokuwiki", arguments)
    debian.install("php-cli", "php-xml")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site = unpack(folder)
        pages = write_pages(folder, arguments.pages, random.Random(arguments.seed))
        compare_servers(study, folder, pages, site)
        with wiki(site, folder / "alone.log", *recorder(study)) as address:
            for page in pages:
                render(address, page)
    study.show("infer", "--no-plot", "-o", "dokuwiki.laws", PROFILE)
    study.expect(features_of(study.law(RENDER, "time", PROFILE)) == {LENGTH}, f"the law of {RENDER} is in {LENGTH}")
    panels = {RENDER: LENGTH, "p_render": "len(instructions)"}
    draw(study.folder / "dokuwiki.png", *(
        law_panel(study.predicted("dokuwiki.laws", function, "time", PROFILE), function, "time", feature)
        for function, feature in panels.items()))
    return study.finish(PROFILE)


if __name__ == "__main__":
    sys.exit(main())
