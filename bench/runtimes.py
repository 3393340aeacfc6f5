#!/usr/bin/env python3
"""Language runtimes must print under perflaw what they print without it.

Each runs a workload that collects garbage and throws: with no -f, and with all functions of its own files probed.
Debian's packages are installed. For Node, `node` is whichever comes first on PATH.
"""
import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent


class Runtime(NamedTuple):
    packages: str
    files: str  # globs of its own program and libraries
    command: str
    build: str = "true"


RUNTIMES = {
    "node": Runtime("nodejs", "node libnode*", "node churn.js"),
    "java": Runtime("default-jdk-headless", "libjvm* libjava*", "java -Xmx64m Churn", "javac Churn.java"),
    "luajit": Runtime("luajit", "luajit* libluajit*", "luajit churn.lua"),
    "ruby": Runtime("ruby", "libruby*", "ruby churn.rb"),
    "erlang": Runtime("erlang-base", "beam*", "escript churn.erl"),
    "mono": Runtime("mono-mcs mono-runtime", "mono* libmono*", "mono Churn.exe", "mcs Churn.cs"),
    "ocaml": Runtime("ocaml-nox", "churn", "./churn", "ocamlopt -g churn.ml -o churn"),
}


def outcome(command: list[str], folder: Path) -> tuple[int, str]:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout


def is_unharmed(name: str, perflaw: str, folder: Path, repeat: int) -> bool:
    runtime = RUNTIMES[name]
    subprocess.run([HERE.parent / "dev", "install", *runtime.packages.split()], check=True)
    subprocess.run(runtime.build.split(), cwd=folder, check=True)
    plain = outcome(runtime.command.split(), folder)
    own = [word for glob in runtime.files.split() for word in ("-f", f"*@{glob}")]
    harmed = 0 if plain[0] == 0 and plain[1] else 1
    ways: dict[str, list[str]] = {"no -f": [], "own files": own,
                                  "every call": [*own, "--every", "1", "-m", "time,alloc"]}
    for way, options in ways.items():
        same = sum(outcome([perflaw, "record", *options, "--", *runtime.command.split()], folder) == plain
                   for _ in range(repeat))
        functions = json.loads(outcome([perflaw, "info", "--json"], folder)[1] or "{}").get("functions", [])
        calls, measured = (sum(function[key] for function in functions) for key in ("calls", "measured"))
        print(f"{name}, {way}: the same in {same} of {repeat}; {calls:,} calls, {measured:,} measured", flush=True)
        harmed += repeat - same + (bool(options) and not measured and name != "ocaml")
    return not harmed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", default="perflaw")
    parser.add_argument("--only", nargs="+", choices=RUNTIMES, default=list(RUNTIMES))
    parser.add_argument("--repeat", type=int, default=1)
    arguments = parser.parse_args()
    perflaw = str(Path(shutil.which(arguments.perflaw) or arguments.perflaw).resolve())
    unharmed = 0
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(HERE / "runtimes", folder, dirs_exist_ok=True)
            unharmed += is_unharmed(name, perflaw, Path(folder), arguments.repeat)
    print(f"unharmed {unharmed}/{len(arguments.only)}")
    return unharmed < len(arguments.only)


if __name__ == "__main__":
    sys.exit(main())
