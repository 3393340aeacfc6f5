#!/usr/bin/env python3
"""Python under perflaw, with no -f. Debian's packages are installed; --python names another interpreter.

cost    What recording adds to five real programs, against what cProfile adds. CPU time includes the recorder's.
suite   Parts of CPython's own tests must give the same results recorded. The interpreter needs its `test` package.
sweep   A sweep must find the function that makes 3.11's argparse quadratic in the number of options given.
"""
import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
LIBRARY = Path("/usr/lib/python3.11")
PACKAGES = ["python3-pygments", "python3-docutils", "pycodestyle", "python3-markdown", "python3-sqlparse",
            "libpython3.11-testsuite"]
PROGRAMS = {
    "pygments": ["-m", "pygments", "-f", "html", "-o", "out.html", "large.py"],
    "docutils": ["-m", "docutils", "--quiet", "large.rst", "out.html"],
    "pycodestyle": ["-m", "pycodestyle", "-qq", "large.py"],
    "markdown": ["-m", "markdown", "-f", "out.html", "large.md"],
    "sqlparse": ["-m", "sqlparse", "--reindent", "-o", "out.sql", "large.sql"],
}
SUITE = """generators yield_from coroutines asyncgen genexps contextlib contextlib_async asyncio.test_tasks
    asyncio.test_taskgroups asyncio.test_locks asyncio.test_futures exceptions exception_group raise traceback
    threading threading_local thread sys_settrace sys_setprofile trace cprofile bdb frame gc weakref finalization
    call extcall sys monitoring""".split()
FLAGS = """import argparse, sys
parser = argparse.ArgumentParser()
parser.add_argument("--include")
parser.parse_args(["--include=folder"] * int(sys.argv[1]))
"""


def seconds(command: list[str]) -> tuple[float, float]:
    """Wall and CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def write_inputs() -> None:
    Path("large.py").write_text("".join(path.read_text() for path in sorted(LIBRARY.glob("[_a-p]*.py"))))
    section = ("Part {0}\n==========\n\nSome *stressed* text, ``code`` and a `link <part{0}.html>`__ [#]_.\n\n"
               "- one\n- two\n\n  1. nested\n\n===  ===\na    b\n===  ===\n\n.. note:: Mind it.\n\n.. [#] Foot.\n\n")
    Path("large.rst").write_text("".join(section.format(number) for number in range(800)))
    section = "# Part {0}\n\nSome *stressed* text, `code` and a [link](part{0}.html).\n\n- one\n- two\n\n> Mind it.\n\n"
    Path("large.md").write_text("".join(section.format(number) for number in range(6000)))
    query = "select a, sum(b * {0}) from t join u on t.id = u.id where c in (1, 2, {0}) group by a order by 2;\n"
    Path("large.sql").write_text("".join(query.format(number) for number in range(1200)))


def cost(perflaw: str, python: str, repeat: int) -> bool:
    write_inputs()
    os.environ["PYTHONPATH"] = "/usr/lib/python3/dist-packages"
    is_old = subprocess.run([python, "-c", "import sys; sys.monitoring"], capture_output=True).returncode
    most, held = 0.5 if is_old else 0.1, True
    for name, words in PROGRAMS.items():
        ways = [[python, *words], [perflaw, "record", "--", python, *words],
                [python, "-m", "cProfile", "-o", "out.prof", *words]]
        rounds = [[seconds(way) for way in ways] for _ in range(repeat)]
        for kind, clock in enumerate(("wall", "CPU")):
            plain, ours, theirs = (min(each[way][kind] for each in rounds) for way in range(len(ways)))
            ratio = (ours - plain) / (theirs - plain)
            held &= ratio <= most
            print(f"{name}, {clock}: {plain:.2f} s; perflaw adds {ours / plain - 1:.1%} and cProfile "
                  f"{theirs / plain - 1:.0%}, a ratio of {ratio:.3f} (at most {most})", flush=True)
    return held


def results(command: list[str]) -> dict[str, str]:
    """How each test went, by name."""
    Path("results.xml").unlink(missing_ok=True)
    subprocess.run([*command, "--junit-xml", os.path.abspath("results.xml")], capture_output=True)
    text = Path("results.xml").read_text() if Path("results.xml").exists() else ""
    return {name: " ".join(re.findall("<(failure|error|skipped)", body))
            for name, body in re.findall(r'<testcase name="([^"]*)"(.*?)(?=<testcase |$)', text, re.S)}


def suite(perflaw: str, python: str) -> bool:
    count, differing = 0, 0
    for part in SUITE:
        command = [python, "-m", "test", f"test_{part}"]
        plain = results(command)
        count += len(plain)
        for options in "", "-f test.* --every 1":
            recorded = results([perflaw, "record", *options.split(), "--", *command])
            for name in sorted(plain | recorded):
                if plain.get(name) != recorded.get(name):
                    differing += 1
                    print(f"{name} {options}: {plain.get(name)!r} plain, {recorded.get(name)!r} recorded", flush=True)
    print(f"{count} tests, each recorded in two ways; {differing} results differ")
    return count > 0 and not differing


def sweep(perflaw: str, python: str) -> bool:
    Path("flags.py").write_text(FLAGS)
    subprocess.run([perflaw, "run", "--each", "n=250..8k", "--for", "15s", "--", python, "flags.py", "{n}"])
    first = json.loads(subprocess.check_output([perflaw, "infer", "--json"]))["findings"][0]
    return bool(first["function"].endswith("_parse_known_args") and first.get("power", 0) > 1.7)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=["cost", "suite", "sweep"])
    parser.add_argument("--perflaw", default="perflaw")
    parser.add_argument("--python", default="/usr/bin/python3")
    parser.add_argument("--repeat", type=int, default=5)
    arguments = parser.parse_args()
    perflaw, python = (os.path.abspath(shutil.which(path) or path) for path in (arguments.perflaw, arguments.python))
    subprocess.run([HERE.parent / "dev", "install", *PACKAGES], check=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["PYTHONPYCACHEPREFIX"] = folder
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        if arguments.job == "cost":
            return not cost(perflaw, python, arguments.repeat)
        return not (suite if arguments.job == "suite" else sweep)(perflaw, python)


if __name__ == "__main__":
    sys.exit(main())
