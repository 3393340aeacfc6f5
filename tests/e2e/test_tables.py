"""Tables as people save them give the clean result, or a message that names the cause."""
import pytest

ROWS = [("sort", 0.5 + 0.25 * n * (4 if n % 3 else 1), n, "COLD" if n % 3 else "WARM") for n in range(1, 31)]
HEADER = ("function", "time (ms)", "n", "state")


def table(header=HEADER, rows=ROWS, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in [header, *rows])


def infer(perflaw, content, *options, status=0):
    (perflaw.folder / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return perflaw("infer", "--no-plot", *options, "t.csv", status=status)


def test_clean_table(perflaw):
    text = infer(perflaw, table()).stdout
    assert "when state == COLD:  (67% of calls)\n    500µs + 1ms * n exactly" in text
    assert "when state == WARM:  (33% of calls)\n    500µs + 250µs * n exactly" in text


@pytest.mark.parametrize("content", [
    table(separator="\t"),
    table(separator=";").replace(".", ","),
    table(separator=" , "),
    table(end="\r\n"),
    table(end="\r"),
    table(end=",\n"),
    table().rstrip(),
    "\ufeff" + table(),
    "Sort time, by size\n\n" + table(),
    "time\n" + table(),
    "sep=;\n" + table(separator=";"),
    table(end="\n,,,\n\n"),
    table() + "Total,363.75,,\n",
    table() + "Total,363.75,,\nAverage,12.125,15.5,\n",
    table(rows=ROWS[:9]) + "# second run\n" + table(rows=ROWS[9:]),
    table(("FUNCTION", "Time [MS]", "n", "state")),
    table(("Function", "time_us", "n", "state"), [(f, t * 1000, n, s) for f, t, n, s in ROWS]),
    table(("", *HEADER), [(i, *row) for i, row in enumerate(ROWS)]),
    table(rows=[[f'"{cell}"' for cell in row] for row in ROWS]),
], ids=range(19))
def test_saved_another_way(perflaw, content):
    assert infer(perflaw, content).stdout == infer(perflaw, table()).stdout


@pytest.mark.parametrize("content, cause", [
    ("", "it is empty"),
    (table(rows=[]), "a header but no rows"),
    (table().encode("utf-16"), "UTF-16"),
    (table().replace("COLD", "KÜHL").encode("latin-1"), "line 2, column 4 (state): 'K�HL' is not UTF-8"),
    (b"\x7fELF\x02\x01\x00\x00", "neither a profile nor a table"),
    ("Dear reader\n", "neither a profile nor a table"),
    ("size,latency\n1,2\n", "name the one that holds the cost with -m"),
    ("n,time (parsecs)\n1,2\n", "use ns, us, ms, s or min"),
    ("n,time,TIME\n1,2,3\n", "two columns are called 'time'"),
    ("n,time\r\n1,2\r\n\r\n2,3ms\r\n", "line 4, column 2 (time): '3ms' is not a number"),
    ('s,time\n"a\nb",2\nc,x\n', "line 4, column 2"),
    ("n,time\n1,2\n2O,3\n30,4\n", "line 3, column 1 (n): '2O' is not a number"),
    ("n,time\n1,2\n3\n", "line 3 has 1 cell, but the header has 2"),
    ('n,time\n1,2\n"3,4\n', "quote is out of place or never closed"),
    ('n,time\n"1,024",2\n', "'1,024' could be a fraction or have a thousands separator"),
    ("n;time\n1.024;2\n", "'1.024' could be a fraction or have a thousands separator"),
    ("n;time\n1.024;2,5\n", "use one decimal mark"),
    ("n,time\n1 024,2\n", "without thousands separators"),
    ("n,time,weight\n1,2,-1\n", "is negative"),
], ids=lambda value: value[:12] if isinstance(value, str) and value.isprintable() else "")
def test_bad_table(perflaw, content, cause):
    assert cause in infer(perflaw, content, status=2).stderr


def test_a_closing_sum_is_no_call_without_a_function_column(perflaw):
    content = table(HEADER[::-1][:3], [row[::-1][:3] for row in ROWS])
    assert infer(perflaw, content + "Total,465,363.75\n").stdout == infer(perflaw, content).stdout


@pytest.mark.parametrize("names", ["Sum", "Sum f", "f Sum f", "f Sum Sum", "f Sum Total f", "Sum f Sum"])
def test_a_function_may_be_called_sum(perflaw, names):
    content = table(("function", "time"), [(name, 5) for name in names.split()])
    laws = perflaw.json("infer", "-", input=content)["annotations"]
    assert sorted(law["function"] for law in laws for _ in range(law["calls"])) == sorted(names.split())


def test_standard_input_and_own_metric(perflaw):
    content = table(("function", "Latency (ms)", "n", "state"))
    law, = perflaw.json("infer", "-m", "latency", "-", input=content)["annotations"]
    assert (law["metric"], law["unit"], law["cases"][0]["components"][0]["intercept"]) == ("latency", "ns", 5e5)


def test_spreadsheet_guards_and_booleans(perflaw):
    rows = [("'=f", 100 + 900 * (i % 2) + 5000 * (i % 3 == 0), "'-x" if i % 3 else "'@y", ("FALSE", "true")[i % 2])
            for i in range(60)]
    text = infer(perflaw, table(("function", "time", "'+kind", "big"), rows)).stdout
    assert text.startswith("=f.time") and "+kind in (-x, @y)" in text and "big in 0..1" in text


def test_inputs_pool_by_weight(perflaw):
    (perflaw.folder / "a.csv").write_text("time,kind\n" + "100,A\n" * 40)
    (perflaw.folder / "b.tsv").write_text("kind\tweight\ttime (us)\n" + "B\t3\t9\n" * 40)
    law, = perflaw.json("infer", "a.csv", "b.tsv")["annotations"]
    assert (law["calls"], law["stored_calls"]) == (160, 80)
    assert {case["when"][0]["value"]: (case["share"], case["components"][0]["intercept"])
            for case in law["cases"]} == {"A": (0.25, 100), "B": (0.75, 9000)}
