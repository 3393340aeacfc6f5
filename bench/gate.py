#!/usr/bin/env python3
"""Uses `perflaw check` on whole programs as a team would, with stored laws and with --base.

  alarms   Checks unchanged builds of SQLite, Lua and Debian's Python. The laws are stored afresh every fifth check.
  planted  Checks ten regressions in SQLite and Lua, whose paths must end at the culprit or at what it calls.

CASES is where `studies/programs.py --cases CASES sqlite3 lua` has built them.
"""
import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planting import Regression, planted_tree

WORK = Path(__file__).resolve().with_name("gate")
CHECKS_PER_STORE, LEAST_SLOWDOWN = 5, 1.2
LUA_SOURCES = "$(ls src/*.c | grep -v luac.c)"


@dataclass
class Program:
    tree: str
    build: str
    arguments: list[str]
    regressions: list[Regression]


PROGRAMS = [
    Program("sqlite3", "gcc -O2 -g shell.c sqlite3.c -lm", ["./db", f".read {WORK}/work.sql"], [
        Regression("a", "the sorter counts its lists again and again", "vdbeSorterSort", "sqlite3.c",
                   "    aSlot[i] = p;\n    p = pNext;\n",
                   "    aSlot[i] = p;\n    if( planted=='a' && i>=7 )\n"
                   "      for(i=0; i<64; i++) for(SorterRecord *volatile q=aSlot[i]; q; q=q->u.pNext){}\n"
                   "    p = pNext;\n"),
        Regression("b", "pages are written 256 bytes at a time", "unixWrite", "sqlite3.c",
                   "seekAndWriteFd(id->h, offset, pBuf, cnt,",
                   "seekAndWriteFd(id->h, offset, pBuf, planted=='b' && cnt>256 ? 256 : cnt,"),
        Regression("c", "the page cache's hash table never grows", "pcache1Fetch pcache1FetchStage2", "sqlite3.c",
                   "    nNew = 256;\n  }\n",
                   "    nNew = 256;\n  }\n  if( planted=='c' && p->nHash ) return;\n  if( planted=='c' ) nNew = 32;\n"),
        Regression("d", "LIKE matches each row many times", "likeFunc", "sqlite3.c",
                   "    sqlite3_result_int(context,\n                      patternCompare(zB",
                   "    for(int i=0; planted=='d' && i<50; i++)\n"
                   "      sqlite3_result_int(context, patternCompare(zB, zA, pInfo, escape));\n"
                   "    sqlite3_result_int(context,\n                      patternCompare(zB"),
        Regression("e", "a new function checks the page at each insert", "check_page sqlite3BtreeInsert", "sqlite3.c",
                   "  /* Save the positions of any other cursors open on this table.\n",
                   "  if( planted=='e' && pCur->iPage>=0 ) check_page(pCur->pPage->aData, 400);\n"
                   "  /* Save the positions of any other cursors open on this table.\n"),
    ]),
    Program("lua5.4", f"gcc -O2 -g -DLUA_USE_LINUX {LUA_SOURCES} -lm", [f"{WORK}/work.lua"], [
        Regression("f", "the hash of a string skips its last characters", "luaS_hash internshrstr luaS_newlstr",
                   "src/lstring.c", "  unsigned int h = seed ^ cast_uint(l);\n",
                   "  unsigned int h = seed ^ cast_uint(l);\n  if (planted == 'f' && l > 6) l -= 2;\n"),
        Regression("g", "every table gets room for 100 items", "luaH_resize", "src/ltable.c",
                   "  /* create new hash part with appropriate size into 'newt' */\n",
                   "  if (planted == 'g' && newasize < 100) newasize = 100;\n"),
        Regression("h", "a search measures the text again at each near miss", "str_find_aux", "src/lstrlib.c",
                   "      init++;   /* 1st char is already checked */\n",
                   "      init++;\n      if (planted == 'h' && !__builtin_strnlen(init, 2000)) break;\n"),
        Regression("i", "sorting makes each comparison three times", "sort_comp auxsort", "src/ltablib.c",
                   "    lua_pushvalue(L, 2);    /* push function */\n",
                   "    for (res = 0; planted == 'i' && res < 2; res++) {\n"
                   "      lua_pushvalue(L, 2); lua_pushvalue(L, a-1); lua_pushvalue(L, b-2); lua_call(L, 2, 0);\n"
                   "    }\n    lua_pushvalue(L, 2);\n"),
        Regression("j", "a conversion waits for a timer", "str_upper", "src/lstrlib.c",
                   "    p[i] = toupper(uchar(s[i]));\n",
                   "    p[i] = toupper(uchar(s[i]));\n  if (planted == 'j') usleep(30000);\n"),
    ]),
    Program("python", "", [f"{WORK}/work.py"], []),
]


class Gate:
    def __init__(self, args: argparse.Namespace, program: Program):
        self.args, self.program = args, program
        self.folder = (args.cases / f"gate-{args.metric}").resolve()
        self.folder.mkdir(exist_ok=True)
        self.laws = f"{program.tree}.laws"
        self.old = self.new = Path("/usr/bin/python3")
        if program.build:
            search = {**os.environ, "PKG_CONFIG_PATH": str(args.perflaw.parents[1] / "lib/pkgconfig")}
            flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "perflaw-blocks"], env=search,
                                            text=True).strip() if args.metric == "blocks" else ""
            tree = planted_tree(args.cases / program.tree / "source", self.folder / program.tree, program.regressions,
                                f"{program.build} {flags} -o new && cp new old")
            self.old, self.new = tree / "old", tree / "new"

    def run(self, *words: object, planted: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run([*map(str, words), *self.program.arguments], cwd=self.folder, capture_output=True,
                              text=True, stdin=subprocess.DEVNULL, env={**os.environ, "PLANTED": planted})

    def store(self) -> None:
        self.run(self.old).check_returncode()  # The database then has the same size before every run.
        self.run(self.args.perflaw, "run", "-m", self.args.metric, "--laws", self.laws, "-o", f"{self.laws}.perflaw",
                 "--", self.old).check_returncode()

    def check(self, way: str, planted: str = "") -> Any:
        against = [self.laws] if way == "laws" else ["-m", self.args.metric, "--base", str(self.old)]
        done = self.run(self.args.perflaw, "check", "--strict", "--json", *against, "--", self.new, planted=planted)
        if done.returncode > 1:
            sys.exit(done.stderr)
        answer = json.loads(done.stdout)
        return next(verdict for verdict in answer["verdicts"] if verdict["kind"] == "totals")

    def slowdown(self, planted: str) -> float:
        def seconds(letter: str) -> float:
            start = time.monotonic()
            self.run(self.new, planted=letter).check_returncode()
            return time.monotonic() - start
        return statistics.median(seconds(planted) / seconds("") for _ in range(5))


def count_alarms(gate: Gate, way: str) -> bool:
    args, alarms, start = gate.args, 0, time.monotonic()
    for check in range(args.checks):
        if check % CHECKS_PER_STORE == 0 and way == "laws":
            gate.store()
        verdict = gate.check(way)
        if verdict["status"] == "broken":
            alarms += 1
            print(json.dumps([verdict["findings"], verdict["totals"]]))
    print(f"{gate.program.tree}, {way}: {alarms} false alarms in {args.checks}, "
          f"at {(time.monotonic() - start) / args.checks:.1f} s a check", flush=True)
    return bool(alarms <= args.checks / 50 * (0 if args.metric == "blocks" else 3 if args.load else 1))


def find_planted(gates: list[Gate], way: str) -> bool:
    caught = named = count = 0
    for gate in gates:
        for regression in gate.program.regressions:
            slowdown = gate.slowdown(regression.letter)
            gate.store()
            verdict = gate.check(way, regression.letter)
            path = verdict.get("cause", {}).get("path", [])
            is_named = bool(set(path[-2:]) & set(regression.culprits.split()))
            count, caught, named = count + 1, caught + (verdict["status"] == "broken"), named + is_named
            print(f"{verdict['status']:8} {'named' if is_named else 'WRONG'}  x{slowdown:.2f}"
                  f"{' (small)' if slowdown < LEAST_SLOWDOWN else ''}  {regression.story}: {' > '.join(path[-4:])}",
                  flush=True)
    print(f"{way}: of {count}, caught {caught} and named {named}")
    return caught >= 0.9 * count and named >= 0.8 * count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=["alarms", "planted"])
    parser.add_argument("cases", type=Path)
    parser.add_argument("--perflaw", type=lambda text: Path(shutil.which(text) or text).resolve(), default="perflaw")
    parser.add_argument("--metric", choices=["time", "blocks"], default="time")
    parser.add_argument("--ways", nargs="+", choices=["laws", "base"], default=["laws", "base"])
    parser.add_argument("--programs", nargs="+", default=[program.tree for program in PROGRAMS])
    parser.add_argument("--checks", type=int, default=50)
    parser.add_argument("--load", action="store_true", help="keep every processor busy with another job")
    args = parser.parse_args()
    gates = [Gate(args, program) for program in PROGRAMS
             if program.tree in args.programs and (program.build or args.metric == "time")]
    with ExitStack() as stack:
        for _ in range((os.cpu_count() or 1) * args.load):
            job = stack.enter_context(subprocess.Popen(["xz", "-c", "/dev/urandom"], stdout=subprocess.DEVNULL))
            stack.callback(job.kill)
        results = [find_planted(gates, way) for way in args.ways] if args.trial == "planted" else \
            [count_alarms(gate, way) for way in args.ways for gate in gates]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
