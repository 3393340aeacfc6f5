"""Tables with extreme numbers, very many columns, or text that a spreadsheet would run."""
import csv
import random
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from test_odd_profiles import SAMPLE

FORMULAS = ["=1+1", "+cmd", "-cmd", "@SUM(A1)", "\t=1+1", "\r=1+1", "\n=1+1", " =1+1", " \t @x ", "\ttab", "\t",
            "\u00a0=1+1", "\u3000+x", "\ufeff=1+1", "\x0b=1+1", "\uff1d1+1", "\uff0bx", "\uff0dx", "\uff20x"]
HARMLESS = ["plain", "a=b", "'quoted", "é=1"]
LOOK_GUARDED = ["'=x", "''=x"]


def write(path, rows):
    with open(path, "w", newline="") as out:
        csv.writer(out, quoting=csv.QUOTE_ALL).writerows(rows)
    return path


def read(path):
    with open(path, newline="") as lines:
        return list(csv.reader(lines))


def weighted(perflaw, weight, scale=1):
    rng = random.Random(1)
    return write(perflaw.folder / "calls.csv", [["n", "time", "weight"], *(
        [n, scale * 50 * n * rng.uniform(0.95, 1.05), weight] for n in rng.sample(range(1, 1000), 200))])


@pytest.mark.parametrize("weight", ["1e308", "1.1e30", "1e-308"])
def test_weights_past_the_limit_are_refused(perflaw, weight):
    error = perflaw("infer", weighted(perflaw, weight), status=2).stderr
    assert f"line 2, column 3 (weight): '{weight}' is out of range" in error


def test_costs_past_the_limit_are_refused(perflaw):
    assert "up to 1e100" in perflaw("infer", weighted(perflaw, 1, scale=1e303), status=2).stderr


@pytest.mark.parametrize("weight", ["1e30", "1e-30"])
def test_weights_at_the_limit_give_the_true_law(perflaw, weight):
    path = weighted(perflaw, weight)
    text = perflaw("infer", "-o", "true.laws", *[path] * 4).stdout
    assert re.search(r"(49\.\d|50(\.\d)?)ns \* n", text) and not re.search(r"\b(inf|nan|0 calls)\b", text)
    perflaw("check", "true.laws", path)
    perflaw("check", "true.laws", weighted(perflaw, weight, scale=2), status=1)


def test_export_guards_formulas_and_reads_back(perflaw):
    texts = FORMULAS + LOOK_GUARDED + HARMLESS
    path = shutil.copy(SAMPLE, perflaw.folder / "calls.perflaw")
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("DELETE FROM functions; DELETE FROM columns; DELETE FROM labels; DELETE FROM calls")
        for key, text in enumerate(texts):
            database.execute("INSERT INTO functions (id, name, calls) VALUES (?, ?, 40)", (key, text))
            database.execute("INSERT INTO columns VALUES (?1, 0, 'alloc', 0, 1), (?1, 1, ?2, 2, 1)", (key, text))
            database.execute("INSERT INTO labels VALUES (?1, 1, 0, ?2), (?1, 1, 1, 'other')", (key, text))
            database.executemany("INSERT INTO calls VALUES (?1, ?2, ?2, 1, 1, ?3)",
                                 [(key, slot, b"\x78\x04" if slot % 2 else b"\x08\x02") for slot in range(40)])
    perflaw("export", "-o", "calls.csv")
    header, *rows = read(perflaw.folder / "calls.csv")
    expected = {"'" + text for text in FORMULAS + LOOK_GUARDED} | set(HARMLESS)
    assert set(header[3:]) == {row[0] for row in rows} == expected
    assert {cell for row in rows for cell in row[3:]} == expected | {"other", ""}

    def conditions(name):
        return {law["function"]: sorted((each["feature"], each["value"]) for case in law["cases"]
                                        for each in case["when"])
                for law in perflaw.json("infer", name)["annotations"]}
    assert conditions("calls.csv") == conditions("calls.perflaw")
    assert all((text, text) in found for text, found in conditions("calls.csv").items())


def test_predict_guards_the_cells_that_it_repeats(perflaw):
    (perflaw.folder / "f.laws").write_text("f.gain = 2 * n exactly\n")
    notes = FORMULAS + LOOK_GUARDED + HARMLESS + ["-", "-5", "+1e3", "a;=1+1"]
    write(perflaw.folder / "in.csv", [["n", "=note"], *([-3, note] for note in notes)])
    # Through a file, since a pipe in text mode would turn \r into \n.
    with open(perflaw.folder / "out.csv", "wb") as out:
        subprocess.run([perflaw.path, "predict", "f.laws", "--table", "in.csv"], cwd=perflaw.folder, stdout=out,
                       check=True)
    header, *rows = read(perflaw.folder / "out.csv")
    assert header == ["n", "'=note", "p05", "p50", "p95"]
    assert rows == [["-3", "'" + note if note in FORMULAS else note, "-6", "-6", "-6"] for note in notes]
    assert '"a;=1+1"' in (perflaw.folder / "out.csv").read_text()


def test_header_of_several_megabytes_is_read_and_repeated_titles_are_found_in_it(perflaw):
    rng = random.Random(1)
    names = [f"state.{'x' * 1000}{i}" for i in range(2500)]
    sizes = rng.sample(range(100, 1000), 40)
    path = write(perflaw.folder / "wide.csv", [[*names, "n.bytes", "n.last", "n.tenths", "n", "alloc"], *(
        [*(rng.randrange(1000) for _ in names), 24 * n, n - 1, n / 8, n, 50 * n] for n in sizes)])
    perflaw("infer", "-o", "wide.laws", path)
    text = (perflaw.folder / "wide.laws").read_text()
    assert "50B * n exactly" in text
    assert set(re.findall(r"lookalike (\S+)", text)) == {"n.bytes", "n.last", "n.tenths"}
    assert perflaw("predict", "wide.laws", "--table", path).stdout.endswith(f",{50 * sizes[-1]}\n")


@pytest.mark.parametrize("listed, unlisted", [([f"k{i}" for i in range(30)], "k30"), (range(0, 60, 2), 7)])
def test_long_list_in_a_condition_holds_for_just_its_values(perflaw, listed, unlisted):
    (perflaw.folder / "f.laws").write_text(
        f"f.gain\n  when key in ({', '.join(map(str, listed))}): 1 exactly\n  otherwise: 2 exactly\n")
    table = write(perflaw.folder / "in.csv", [["key"], *([key] for key in [*listed, unlisted])])
    lines = perflaw("predict", "f.laws", "--table", table).stdout.splitlines()
    assert [line[-1] for line in lines[1:]] == ["1"] * 30 + ["2"]


def test_endless_header_is_refused(perflaw):
    assert "64 MiB" in perflaw("infer", "-", input="n," * (33 << 20), status=2).stderr
