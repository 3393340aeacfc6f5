import pytest
from whole_programs import build, stored, tool

OLD = stored("service-whole")


def test_follows_the_dominant_term_past_a_costlier_callee(perflaw):
    answer = perflaw.json("explain", "handle", OLD)
    assert answer["path"] == ["handle", "parse", "find_key"]
    _, parse, find_key = answer["steps"]
    assert (parse["called_more_often"], parse["costs_more_per_call"]) == (False, True)
    assert (find_key["called_more_often"], find_key["costs_more_per_call"]) == (True, True)
    text = perflaw("explain", OLD).stdout
    assert text.startswith("main") and "is called n times, and each call" in text and "called at  service.c:" in text


def test_lists_a_cheap_function_that_grows_fastest(perflaw):
    growing = perflaw.json("explain", "main", OLD)["growing"]
    assert growing[0]["function"] == "deduplicate"
    assert all(each["largest_ns"] < each["tenfold_low_ns"] < each["tenfold_ns"] < each["tenfold_high_ns"]
               for each in growing)
    assert "checksum" not in [each["function"] for each in growing]


def test_names_the_function_that_got_slower(perflaw):
    new = stored("service-keys")
    assert perflaw.json("explain", "handle", OLD, new)["path"] == ["handle", "parse", "find_key"]
    assert perflaw.json("explain", "handle", new, OLD)["path"] == ["handle", "parse", "find_key"]


@pytest.mark.parametrize("new", ["service-both", "service-larger"])
def test_blames_the_caller_for_more_calls_whatever_the_inputs(perflaw, new):
    answer = perflaw.json("explain", "handle", OLD, stored(new))
    assert answer["path"] == ["handle", "reply", "flush"]
    assert [answer["repeated"][key] for key in ("function", "old_calls", "calls")] == ["write_line", 2, 200]


def test_a_run_has_not_changed_from_itself(perflaw):
    answer = perflaw.json("explain", "handle", OLD, OLD)
    assert (answer["path"], answer["has_changed"]) == (["handle"], False)


def test_errors_name_the_fix(perflaw):
    assert "near names: handle" in perflaw("explain", "handel", OLD, status=2).stderr
    (perflaw.folder / "table.csv").write_text("n,time\n1,2\n")
    assert "perflaw record" in perflaw("explain", "handle", "table.csv", status=2).stderr
    assert "an old and a new" in perflaw("explain", "handle", OLD, OLD, OLD, status=2).stderr


def test_a_pattern_chooses_the_same_functions_in_every_command(perflaw):
    (perflaw.folder / "scoped.cc").write_text("""
        namespace store { template <class T> [[gnu::noinline]] void rebuild(volatile T n) { while (n) n = n - 1; } }
        int main() { for (int i = 0; i < 9; i++) store::rebuild(i); }""")
    tool(perflaw, "g++", "-O1", "-g", "scoped.cc", "-o", "scoped")
    perflaw("record", "--every", "1", "--", "./scoped", "\x1b[31m")
    for pattern in "rebuild", "store::rebuild@scoped":
        names = [law["function"] for law in perflaw.json("infer", "-f", pattern)["annotations"]]
        assert names == perflaw.json("explain", pattern)["path"] and names[0].startswith("store::rebuild")
        assert names == [function["name"] for function in perflaw.json("graph", "-f", pattern)["functions"]]
    assert "?[31m" in perflaw("info").stdout


def test_follows_a_dispatcher_through_its_pointers_and_its_recursion(perflaw):
    perflaw("record", "--every", "1", "-f", "query", "-f", "dispatch", "-f", "run_child", "-f", "sort", "--",
            build(perflaw, "dispatcher"))
    path = perflaw.json("explain", "query")["path"]
    assert (path[:3], path[-1]) == (["query", "dispatch", "run_child"], "sort")
