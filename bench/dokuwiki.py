#!/usr/bin/env python3
"""Records ten functions of DokuWiki under `php -S`: the law of rendering, and what recording costs.

Debian's package is downloaded and unpacked, not installed. A plain server and a recorded one render
the same pages side by side on one core, so that both meet the same machine.
CPU time includes the recorder's, and start-up.
"""
import argparse
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PACKAGES = ["dokuwiki", "php-phpseclib"]
RENDER, LENGTH = "p_get_instructions", "len(text)"
FUNCTIONS = [RENDER, "p_render", "p_wiki_xhtml", "Parser::parse", "Lexer::parse", "Doku_Handler::finalize",
             "Block::process", "Doku_Renderer_xhtml::header", "Doku_Renderer_xhtml::cdata", "tpl_content"]
WORDS = "the cost of a **call** depends on its //input// and on ''little'' else but the machine".split()
PHP = ["taskset", "-c", str(max(os.sched_getaffinity(0))), "php", "-d", "opcache.file_update_protection=0"]
MOST_EXTRA_CPU = 0.05


def unpack(folder: Path) -> Path:
    subprocess.run(["apt-get", "download", "-qq", *PACKAGES], cwd=folder, check=True, stderr=subprocess.DEVNULL)
    for package in sorted(folder.glob("*.deb")):
        (folder / "usr/share/php/phpseclib").unlink(missing_ok=True)  # DokuWiki's link to a copy that it lacks
        subprocess.run(["dpkg", "-x", package, folder], check=True)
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


def write_pages(folder: Path, count: int) -> list[str]:
    draw = random.Random(1)
    for page in range(count):
        paragraphs = [(f"===== Part {n} =====\n" if n % 10 == 0 else "") + " ".join(draw.choices(WORDS, k=40))
                      for n in range(round(10 * 60 ** draw.random()))]
        (folder / f"var/lib/dokuwiki/data/pages/page{page}.txt").write_text("\n\n".join(paragraphs))
    return [f"page{page}" for page in range(count)]


class Server:
    def __init__(self, site: Path, log: Path, *recorder: str) -> None:
        with log.open("w") as errors:
            self.process = subprocess.Popen([*recorder, *PHP, "-S", "127.0.0.1:0", "-t", site], stderr=errors,
                                            start_new_session=True)
        while not (found := re.search(r"http://[\d.:]+", log.read_text())):
            if self.process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.01)
        self.address = found[0]

    def render(self, page: str) -> bytes:
        """The page, rendered afresh, less the one time stamp that DokuWiki puts in it."""
        request = urllib.request.Request(f"{self.address}/doku.php?id={page}&purge=true", headers={"Host": "localhost"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return re.sub(rb"(taskrunner\.php\?id=\w+&amp;)\d+", rb"\1", response.read())

    def own_seconds(self) -> float:
        """The CPU time so far of the process that we started, without its children."""
        return int(Path(f"/proc/{self.process.pid}/schedstat").read_text().split()[0]) / 1e9

    def stop(self) -> float:
        """Returns the CPU seconds that the server and its recorder took."""
        os.killpg(self.process.pid, signal.SIGINT)
        usage = os.wait4(self.process.pid, 0)[2]
        return float(usage.ru_utime + usage.ru_stime)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", default="build/bin/perflaw")
    parser.add_argument("--pages", type=int, default=400)
    parser.add_argument("--profile", help="where to keep the profile")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site, pages = unpack(folder), write_pages(folder, args.pages)
        profile = args.profile or str(folder / "wiki.perflaw")
        selection = [word for function in FUNCTIONS for word in ("-f", function)]
        servers = [Server(site, folder / "plain.log"),
                   Server(site, folder / "recorded.log", args.perflaw, "record", *selection, "-o", profile, "--")]
        try:
            with ThreadPoolExecutor() as pool:
                served = pool.map(lambda server: [server.render(page) for page in pages], servers)
                same = sum(first == second and b"Part 0</h2>" in first for first, second in zip(*served))
            recorder = servers[1].own_seconds()
        finally:
            plain, recorded = (server.stop() for server in servers)

        def perflaw(*words: str) -> str:
            return subprocess.check_output([args.perflaw, *words, profile], text=True)

        print(perflaw("infer", "-f", RENDER, "-f", "p_render"))
        functions = json.loads(perflaw("info", "--json"))["functions"]
        [law] = json.loads(perflaw("infer", "--json", "-f", RENDER))["annotations"]
    features = {factor["feature"] for case in law["cases"] for component in case["components"]
                for term in component["terms"] for factor in term["factors"]}
    print(f"{len(functions)} functions, {sum(each['calls'] for each in functions)} calls")
    print(f"same pages: {same} of {len(pages)}")
    print(f"CPU: {plain:.2f} s plain, {recorded:.2f} s recorded, {recorded / plain - 1:+.1%}; "
          f"the recorder's share is {recorder:.2f} s")
    return 0 if same == len(pages) and features == {LENGTH} and recorded < plain * (1 + MOST_EXTRA_CPU) else 1


if __name__ == "__main__":
    sys.exit(main())
