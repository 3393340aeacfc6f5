"""`check`, `diff` and `report` pair their two versions alike."""
import pytest

LAW = "sort.steps = 5 * n exactly\n"


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "one.laws").write_text(LAW)
    (tmp_path / "two.laws").write_text(LAW + "other.steps = 1 exactly\n")
    (tmp_path / "nameless.laws").write_text(LAW.replace("sort", "table"))
    (tmp_path / "nameless.csv").write_text("n,steps\n" + "".join(f"{n},{10 * n}\n" for n in range(1, 60)))
    (tmp_path / "named.csv").write_text("function,n,steps\n" + "".join(f"sort,{n},{10 * n}\n" for n in range(1, 60)))


def changes(perflaw, *words):
    return [(change["contract"], change["change"]) for change in perflaw.json("diff", *words)["changes"]]


@pytest.mark.parametrize("laws, table", [
    ("one.laws", "named.csv"), ("one.laws", "nameless.csv"), ("nameless.laws", "named.csv")])
def test_a_table_is_about_the_other_versions_one_function_and_metric(perflaw, laws, table):
    assert perflaw.json("check", laws, table, status=1)["verdicts"][0]["contract"] == "sort.steps"
    assert changes(perflaw, laws, table) == [("sort.steps", "slower")]
    assert changes(perflaw, table, laws) == [("sort.steps", "faster")]
    assert ": 1 broken (" in perflaw("report", "--against", laws, table).stderr


def test_two_tables(perflaw):
    assert changes(perflaw, "-m", "steps", "nameless.csv", "named.csv") == [("sort.steps", "same")]
    assert ": 1 holds (" in perflaw("report", "-m", "steps", "--against", "named.csv", "nameless.csv").stderr


def test_among_several_functions_none_is_guessed(perflaw):
    perflaw("check", "two.laws", "nameless.csv", status=2)
    assert ("table.steps", "added") in changes(perflaw, "two.laws", "nameless.csv")
    assert changes(perflaw, "-f", "sort", "two.laws", "nameless.csv") == [("sort.steps", "slower")]
    assert ": 1 broken (" in perflaw("report", "-f", "sort", "--against", "two.laws", "nameless.csv").stderr
