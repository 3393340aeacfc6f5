#!/usr/bin/env python3
"""Builds Lua and SQLite by their own makefiles, plain and through `perflaw instrument`, and compares the two."""
import argparse
import json
import os
import resource
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "studies"))
import debian  # noqa: E402

MOST_SLOWDOWN = 1.05
SEARCHES = """for i = 1, 400 do
  local text = ("ab"):rep(math.floor(50 * 400 ^ math.random()))
  text:find("ac", math.random(#text // 2), true)
end"""


class Program(NamedTuple):
    package: str
    patterns: list[str]
    build: str  # with the compiler in $COMPILER
    product: str
    arguments: list[str]


# All of Lua's modules but lua_* and luaV_*, whose functions of a few instructions run at nearly every step.
# `--only lua -f 'lua*' -f lmemfind` takes those in too.
LUA_PATTERNS = [*(f"lua{module}_*" for module in "BCDEFGHKLMOSTUXYZ"), "luaopen_*", "lmemfind"]
PROGRAMS = {
    "lua": Program("lua5.4", LUA_PATTERNS, 'make -C src linux CC="$COMPILER -std=gnu99" MYCFLAGS="-g -Werror"',
                   "src/lua", [str(HERE / "gate/work.lua")]),
    "sqlite3": Program("sqlite3", ["sqlite3Btree*", "sqlite3Vdbe*", "sqlite3Pager*", "btree*"],
                       './configure --disable-tcl --disable-shared CC=gcc && make sqlite3 CC="$COMPILER"',
                       "sqlite3", [":memory:", f".read {HERE / 'gate/work.sql'}"]),
}


def build(program: Program, cases: Path, name: str, compiler: str) -> Path:
    source, tree = debian.source(program.package, cases), cases / program.package / name
    shutil.rmtree(tree, ignore_errors=True)
    if program.package == "lua5.4":  # Debian patches the makefile, so this takes the authors' own.
        tree.mkdir()
        subprocess.run(["tar", "xf", next(source.parent.glob("apt/*.orig.tar.gz")), "--strip-components=1"], cwd=tree,
                       check=True)
    else:
        shutil.copytree(source, tree, symlinks=True)
    done = subprocess.run(program.build, shell=True, cwd=tree, env={**os.environ, "COMPILER": compiler}, text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode or "got no regions" in done.stderr:
        sys.exit(done.stderr)
    (tree / "messages").write_text(done.stderr)
    return tree / program.product


def run(binary: Path, arguments: list[str]) -> tuple[float, bytes]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([binary, *arguments])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def finds_inlined_law(perflaw: str, plain: Path, marked: Path) -> bool:
    """string.find with plain text tries each place in the l1 bytes that it is given."""
    record = [perflaw, "record", "-f", "lmemfind", "-o", str(marked.with_name("find.perflaw")), "--"]
    print(subprocess.run([*record, plain, "-e", SEARCHES], text=True, capture_output=True).stderr, end="")
    subprocess.run([*record, marked, "-e", SEARCHES], check=True)
    laws = json.loads(subprocess.check_output([perflaw, "infer", "--json", record[-2]]))["annotations"]
    factors = {(factor["feature"], factor["power"], factor["log"]) for law in laws if law["function"] == "lmemfind"
               for case in law["cases"] for part in case["components"] for term in part["terms"]
               for factor in term["factors"]}
    print(f"lmemfind's law has the factors {sorted(factors)}")
    return factors == {("l1", 1, 0)}


def compare(name: str, options: argparse.Namespace) -> bool:
    program, perflaw = PROGRAMS[name], str(options.perflaw.resolve())
    launcher = [perflaw, "instrument", *(f"-f{each}" for each in options.function or program.patterns)]
    plain = options.cases / program.package / "plain" / program.product
    if not plain.exists():
        build(program, options.cases, "plain", "gcc")
    marked = build(program, options.cases, "marked", shlex.join([*launcher, *["--loops"] * options.loops, "--", "gcc"]))
    listing = subprocess.check_output(["readelf", "-p", ".perflaw.regions", marked], text=True)
    pairs = [(run(plain, program.arguments), run(marked, program.arguments)) for _ in range(options.rounds)]
    recorded = subprocess.check_output([perflaw, "record", "-o", marked.with_name("all.perflaw"), "--", marked,
                                        *program.arguments])
    is_same = {output for pair in pairs for _, output in pair} == {recorded}
    ratio = median(after[0] / before[0] for before, after in pairs)
    print(f"{name}: {listing.count(']  ')} regions; results {'the same' if is_same else 'DIFFER'}, recorded too; "
          f"unrecorded, {ratio:.3f} of the plain build's CPU time (median of {options.rounds} pairs)")
    has_law = name != "lua" or finds_inlined_law(perflaw, plain, marked)
    return is_same and has_law and ratio <= MOST_SLOWDOWN


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PROGRAMS)
    parser.add_argument("--perflaw", type=Path, default=HERE.parent / "build/bin/perflaw")
    parser.add_argument("--cases", type=lambda path: Path(path).resolve(), default=HERE.parent / "build/cases")
    parser.add_argument("-f", "--function", action="append", help="in place of the usual patterns")
    parser.add_argument("--loops", action="store_true")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    return 0 if all([compare(name, options) for name in ([options.only] if options.only else PROGRAMS)]) else 1


if __name__ == "__main__":
    sys.exit(main())
