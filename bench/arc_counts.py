#!/usr/bin/env python3
"""Compares the arc counts of `perflaw graph` with callgrind's, on SQLite with a million rows.

Every difference is listed with its cause. Fails if one has none.
"""
import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

WORKLOAD = """
CREATE TABLE t(id INTEGER PRIMARY KEY, k INTEGER, name TEXT);
WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 1000000)
  INSERT INTO t SELECT i, i * 7919 % 100003, 'name' || (i * 31 % 9973) FROM c;
CREATE INDEX by_k ON t(k);
SELECT count(*), sum(k) FROM t WHERE name LIKE '%77%';
SELECT name, count(*) FROM t GROUP BY name ORDER BY 2 DESC, 1 LIMIT 3;
"""
UNEXPLAINED = "UNEXPLAINED"
Arc = tuple[str, str]


def output_of(*words: object) -> str:
    return subprocess.run([str(word) for word in words], check=True, capture_output=True, text=True).stdout


def source_names(binary: Path) -> dict[str, str]:
    """The name that perflaw gives each function symbol: clones share their original's."""
    symbols = [row.split()[2] for row in output_of("nm", "--defined-only", binary).splitlines()
               if row.split()[1] in "tT"]
    whole = {symbol.split(".")[0] for symbol in symbols if ".part" not in symbol}
    return {symbol: symbol.split(".")[0] + (".part" if ".part" in symbol and symbol.split(".")[0] in whole else "")
            for symbol in symbols}


def callgrind_arcs(path: Path, binary: Path) -> Counter[Arc]:
    """The arcs into the binary's own functions. Callers outside it are all called "outside"."""
    names, arcs = source_names(binary), Counter[Arc]()
    now: dict[str, str] = {}
    for row in path.read_text().splitlines():
        key, _, value = row.partition("=")
        if key in ("ob", "fn", "cob", "cfn"):
            now[key] = re.sub(r"'\d+$", "", value)
        elif key == "calls":
            if now.pop("cob", now["ob"]) == str(binary) and now["cfn"] in names:
                caller = names.get(now["fn"], "outside") if now["ob"] == str(binary) else "outside"
                arcs[caller, names[now["cfn"]]] += int(value.split()[0])
    return arcs


def jumps(binary: Path) -> tuple[set[Arc], set[str]]:
    """From objdump: who jumps to whom, and who jumps through a pointer or into a library."""
    names, direct, indirect, function = source_names(binary), set[Arc](), set[str](), ""
    for row in output_of("objdump", "-d", "--no-show-raw-insn", binary).splitlines():
        if start := re.fullmatch(r"[0-9a-f]+ <(.*)>:", row):
            function = names.get(start[1], "outside")
        elif jump := re.search(r"\sj\w+\s+[0-9a-f]+ <([^+]*)>", row):
            direct.add((function, names.get(jump[1], "outside")))
        elif re.search(r"\sjmp\s+\*", row):
            indirect.add(function)
    return direct, indirect


def cause(arc: Arc, ours: Counter[Arc], theirs: Counter[Arc], skipped: set[str], jumpers: set[str]) -> str:
    caller, callee = arc
    if callee in skipped:
        return "the callee cannot be probed"
    differences = {other: ours[other] - theirs[other] for other in ours.keys() | theirs.keys() if other[1] == callee}
    if caller == callee and caller in jumpers and ours[arc] < theirs[arc]:
        return "a jump back to the function's own entry is a loop to perflaw, and a call to callgrind"
    if sum(differences.values()):
        return UNEXPLAINED
    # A return address names the last function that made a real call, not those that jumped since.
    if all(other[0] in jumpers for other, difference in differences.items() if difference < 0):
        return "the callee's count is equal, but a tail call is put down to an earlier caller"
    return UNEXPLAINED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sqlite3", type=lambda text: Path(text).resolve(), help="a shell built with -O2 -g")
    parser.add_argument("--perflaw", default="perflaw")
    parser.add_argument("--keep", type=Path, help="a file that keeps callgrind's output between runs")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        counts, profile = args.keep or Path(folder, "callgrind.out"), Path(folder, "calls.perflaw")
        command = [args.sqlite3, ":memory:", WORKLOAD]
        if not counts.exists():
            output_of("valgrind", "--tool=callgrind", f"--callgrind-out-file={counts}", "--compress-strings=no",
                      "--show-below-main=yes", *command)
        output_of(args.perflaw, "record", "--exact-counts", "-o", profile, "--", *command)
        graph = json.loads(output_of(args.perflaw, "graph", "--json", "--no-laws", profile))
        skipped = {each["name"] for each in json.loads(output_of(args.perflaw, "info", "--json", profile))["skipped"]}
        theirs = callgrind_arcs(counts, args.sqlite3)
    own, ours = set(source_names(args.sqlite3).values()), Counter[Arc]()
    for arc in graph["arcs"]:
        ours[arc["caller"] if arc["caller"] in own else "outside", arc["callee"]] += arc["calls"]

    direct, indirect = jumps(args.sqlite3)
    arcs = sorted(ours.keys() | theirs.keys(), key=lambda arc: arc[::-1])
    causes = {arc: cause(arc, ours, theirs, skipped, indirect | {caller for caller, to in direct if to == arc[1]})
              for arc in arcs if ours[arc] != theirs[arc]}
    for reason, count in Counter(causes.values()).most_common():
        print(f"{count} arcs: {reason}")
        for arc in (arc for arc in causes if causes[arc] == reason):
            print(f"  {ours[arc]:>9} against {theirs[arc]:>9}  {arc[0]} > {arc[1]}")
    print(f"equal on {len(arcs) - len(causes)} of {len(arcs)} arcs, "
          f"and on {sum((ours & theirs).values()):,} of {sum(theirs.values()):,} calls")
    sys.exit(UNEXPLAINED in causes.values())


if __name__ == "__main__":
    main()
