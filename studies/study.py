"""What the studies share: their options, running perflaw, and saying what held."""
import argparse
import csv
import io
import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import debian
import programs

Word = str | Path
Call = dict[str, str]


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--perflaw", type=Path, default=debian.ROOT / "build/bin/perflaw")
    parser.add_argument("--cases", type=Path, default=programs.CASES, help="where programs are built, and kept")
    parser.add_argument("--results", type=Path, default=debian.ROOT / "build/studies",
                        help="where the study makes, or replaces, a folder of its own name")
    parser.add_argument("--seed", type=int, default=1, help="of the workload")
    return parser


def selection(functions: Iterable[str]) -> list[str]:
    return [word for function in functions for word in ("-f", function)]


def features_of(law: dict[str, Any]) -> set[str]:
    """Those that its formulas name."""
    return {factor["feature"] for case in law["cases"] for component in case["components"]
            for term in component["terms"] for factor in term["factors"]}


class Study:
    def __init__(self, name: str, arguments: argparse.Namespace) -> None:
        self.perflaw = str(arguments.perflaw.resolve())
        if not arguments.perflaw.is_file():
            sys.exit(f"{self.perflaw} does not exist; run ./dev build, or name it with --perflaw")
        self.cases: Path = arguments.cases.resolve()
        self.folder: Path = arguments.results.resolve() / name
        self.failures = 0
        if (self.folder / "findings.txt").exists():
            shutil.rmtree(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "findings.txt").touch()

    def say(self, text: str) -> None:
        print(text, flush=True)
        with (self.folder / "findings.txt").open("a") as findings:
            print(text, file=findings)

    def expect(self, holds: bool, claim: str) -> None:
        self.failures += not holds
        self.say(f"{'HOLDS' if holds else 'FAILS'}: {claim}")

    def run(self, *words: Word) -> str:
        """What perflaw prints. A broken law is a finding, and any other failure ends the study."""
        done = subprocess.run([self.perflaw, *words], cwd=self.folder, capture_output=True, text=True)
        if done.returncode and (done.returncode, words[0]) != (1, "check"):
            sys.exit(f"perflaw {shlex.join(map(str, words))}: {done.stderr}")
        return done.stdout

    def show(self, *words: Word) -> None:
        command = shlex.join(map(str, words))
        self.say(f"\n$ perflaw {command if len(command) < 200 else command[:160] + ' ...'}\n{self.run(*words)}")

    def json(self, command: str, *words: Word) -> Any:
        return json.loads(self.run(command, "--json", *words))

    def law(self, function: str, metric: str, *profiles: Word) -> dict[str, Any]:
        law: dict[str, Any] = self.json("infer", "-f", function, "-m", metric, *profiles)["annotations"][0]
        return law

    def predicted(self, laws: Word, function: str, metric: str, *profiles: Word) -> list[Call]:
        """The stored calls of a function, each with its law's median as `p50`."""
        calls: list[Call] = []
        for profile in profiles:
            self.run("export", "-f", function, "-o", "calls.csv", profile)
            calls += csv.DictReader(io.StringIO(self.run("predict", "-m", metric, laws, "--table", "calls.csv")))
        (self.folder / "calls.csv").unlink()
        return calls

    def finish(self, *reported: Word) -> int:
        self.run("report", "-o", "report.html", *reported)
        print(f"\nThe findings, the plot, the profiles and a report are in {self.folder}")
        return int(self.failures > 0)
