#!/usr/bin/env python3
"""Plants regressions deep in Redis and x264, and asks `perflaw explain` where each one starts.

SOURCES holds Debian's source trees of the two, as studies/programs.py leaves them. They are copied,
and the copies get every regression at once, each behind a value of the environment variable PLANTED.
"""
import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from planting import Regression, planted_tree

LEAST_DEPTH = 3


@dataclass
class Program:
    tree: str
    build: str
    asked: str
    record: Callable[[list[str], Path, Path], None]
    regressions: list[Regression]


def record_redis(recorder: list[str], tree: Path, scratch: Path) -> None:
    socket, chance = scratch / "socket", random.Random(1)
    commands = "".join(f"ZADD set{i % 8} {chance.random()} m{i}\r\nRPUSH list {i}\r\nSET key{i} {i}\r\n"
                       for i in range(100000))
    client = [str(tree / "src/redis-cli"), "-s", str(socket)]
    words = [str(tree / "src/redis-server"), "--port", "0", "--unixsocket", str(socket), "--save", ""]
    with subprocess.Popen([*recorder, *words], cwd=scratch, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not socket.exists():
                time.sleep(0.1)
            subprocess.run([*client, "--pipe"], input=commands, text=True, check=True, capture_output=True)
        finally:
            server.terminate()


def record_x264(recorder: list[str], tree: Path, scratch: Path) -> None:
    frame, chance = 352 * 288 * 3 // 2, random.Random(1)
    scene = b"".join(bytes([chance.randrange(256)]) * chance.randrange(3, 40) for _ in range(frame // 4))
    (scratch / "in.yuv").write_bytes(b"".join(scene[i * 713:][:frame] for i in range(200)))
    subprocess.run([*recorder, str(tree / "x264"), "--threads", "1", "--input-res", "352x288", "-o", os.devnull,
                    str(scratch / "in.yuv")], check=True, capture_output=True)


PROGRAMS = [
    Program("redis", "make -C src redis-server redis-cli", "processCommand", record_redis, [
        Regression("d", "skip lists have two levels", "zslInsert", "src/t_zset.c",
                   "    level = zslRandomLevel();\n",
                   "    level = zslRandomLevel();\n    if (planted == 'd' && level > 2) level = 2;\n"),
        Regression("e", "appending walks to the end of the list pack", "lpAppend", "src/listpack.c",
                   "    return lpInsert(lp,ele,NULL,size,eofptr,LP_BEFORE,NULL);\n",
                   "    if (planted == 'e')\n"
                   "        for (eofptr = lp + LP_HDR_SIZE; *eofptr != LP_EOF;)\n"
                   "            eofptr += lpCurrentEncodedSizeUnsafe(eofptr) + 1;\n"
                   "    return lpInsert(lp,ele,NULL,size,eofptr,LP_BEFORE,NULL);\n"),
    ]),
    Program("x264", "make x264", "x264_8_encoder_encode", record_x264, [
        Regression("f", "motion is searched far more widely", "x264_8_me_search_ref", "encoder/me.c",
                   "    switch( h->mb.i_me_method )\n",
                   "    if( planted == 'f' ) i_me_range = 64;\n"
                   "    switch( planted == 'f' ? X264_ME_UMH : h->mb.i_me_method )\n"),
    ]),
]


def judge(args: argparse.Namespace, program: Program, scratch: Path) -> list[bool]:
    tree = planted_tree(args.sources / program.tree / "source", scratch / program.tree, program.regressions,
                        program.build)

    def record(letter: str) -> str:
        os.environ["PLANTED"] = letter
        profile = str(scratch / f"{tree.name}-{letter}.perflaw")
        program.record([str(args.perflaw), "record", "-o", profile, "--"], tree, scratch)
        return profile

    def explain(old: str, new: str) -> Any:
        return json.loads(subprocess.run([args.perflaw, "explain", "--json", program.asked, old, new],
                                         check=True, stdout=subprocess.PIPE).stdout)

    def show(verdict: str, story: str, answer: Any) -> None:
        print(f"{verdict}  x{answer['ratio']:.2f}  {story}: {' > '.join(answer['path'])}", flush=True)

    old, results = record("0"), []
    answer = explain(old, record("1"))
    show("ALARM" if answer["has_changed"] else "quiet", "nothing is planted", answer)
    for regression in program.regressions:
        answer, story = explain(old, record(regression.letter)), regression.story
        results.append(bool(set(answer["path"][-2:]) & set(regression.culprits.split()))
                       and len(answer["path"]) > LEAST_DEPTH)
        show("right" if results[-1] else "WRONG", story, answer)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--perflaw", type=lambda text: Path(shutil.which(text) or text).resolve(), default="perflaw")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the builds and profiles between runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = (args.keep or Path(folder)).resolve()
        scratch.mkdir(exist_ok=True)
        results = [result for program in PROGRAMS for result in judge(args, program, scratch)]
    print(f"regressions found {sum(results)}/{len(results)}")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
