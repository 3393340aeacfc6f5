import pytest
from whole_programs import build


def record(perflaw, name, *arguments):
    perflaw("record", "--every", "1", "-o", name, "--", "./service", *arguments)
    return name


@pytest.fixture
def old(perflaw):
    build(perflaw, "service")
    return record(perflaw, "old.perflaw", 113)


def test_follows_the_dominant_term_past_a_costlier_callee(perflaw, old):
    answer = perflaw.json("explain", "handle", old)
    assert answer["path"] == ["handle", "parse", "find_key"]
    _, parse, find_key = answer["steps"]
    assert (parse["called_more_often"], parse["costs_more_per_call"]) == (False, True)
    assert (find_key["called_more_often"], find_key["costs_more_per_call"]) == (True, True)
    text = perflaw("explain", old).stdout
    assert text.startswith("main") and "is called n times, and each call" in text and "called at  service.c:" in text


def test_lists_a_cheap_function_that_grows_fastest(perflaw, old):
    growing = perflaw.json("explain", "main", old)["growing"]
    assert growing[0]["function"] == "deduplicate"
    assert "checksum" not in [each["function"] for each in growing]


def test_names_the_function_that_got_slower(perflaw, old):
    new = record(perflaw, "new.perflaw", 113, "key")
    assert perflaw.json("explain", "handle", old, new)["path"] == ["handle", "parse", "find_key"]
    assert perflaw.json("explain", "handle", new, old)["path"] == ["handle", "parse", "find_key"]


@pytest.mark.parametrize("largest", [113, 167])
def test_blames_the_caller_for_more_calls_whatever_the_inputs(perflaw, old, largest):
    answer = perflaw.json("explain", "handle", old, record(perflaw, "new.perflaw", largest, "write"))
    assert answer["path"] == ["handle", "reply", "flush"]
    assert [answer["repeated"][key] for key in ("function", "old_calls", "calls")] == ["write_line", 2, 200]


def test_a_run_has_not_changed_from_itself(perflaw, old):
    answer = perflaw.json("explain", "handle", old, old)
    assert (answer["path"], answer["has_changed"]) == (["handle"], False)


def test_errors_name_the_fix(perflaw, old):
    assert "near names: handle" in perflaw("explain", "handel", old, status=2).stderr
    (perflaw.folder / "table.csv").write_text("n,time\n1,2\n")
    assert "perflaw record" in perflaw("explain", "handle", "table.csv", status=2).stderr
    assert "an old and a new" in perflaw("explain", "handle", old, old, old, status=2).stderr
