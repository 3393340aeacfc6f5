"""Builds and records the small programs that the tests watch."""
import csv
import io
import subprocess
from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")


def build(folder, source, command="gcc -O2 -g", libraries="", name="program"):
    """Compiles a file of programs/, or the text of a C program."""
    path = PROGRAMS / source if "\n" not in source else folder / f"{name}.c"
    if "\n" in source:
        path.write_text(source)
    subprocess.run([*command.split(), str(path), "-o", name, *libraries.split()], cwd=folder, check=True)
    return str(folder / name)


def functions(perflaw, *profile):
    return {function["name"]: function for function in perflaw.json("info", *profile)["functions"]}


def text_rows(perflaw, function, *profile):
    """The stored calls of one function, as they are exported."""
    table = csv.DictReader(io.StringIO(perflaw("export", "--format", "csv", *profile).stdout))
    return [row for row in table if row["function"] == function]


def rows(perflaw, function, *profile):
    """The same with numbers as numbers, and without the missing cells."""
    def cell(text):
        try:
            return float(text)
        except ValueError:
            return text
    return [{name: cell(text) for name, text in row.items() if text} for row in text_rows(perflaw, function, *profile)]
