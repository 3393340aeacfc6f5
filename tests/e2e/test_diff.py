from made_up_calls import linear, write_calls
from pytest import approx


def diff(perflaw, old, new):
    (perflaw.folder / "old.laws").write_text(old)
    (perflaw.folder / "new.laws").write_text(new)
    return perflaw.json("diff", "old.laws", "new.laws")["changes"]


def test_the_largest_excess_comes_first(perflaw):
    changes = diff(perflaw, "a.time = 9ns\nb.time = 9ns\nc.time = 1ms\nd.time = 9ns\ngone.time = 9ns\na.alloc <= 8B",
                   "a.time = 9.1ns\nb.time = 3ns\nc.time = 2ms\nd.time = 90ns\nfresh.time = 1µs\na.alloc <= 9B")
    assert [(change["contract"], change["change"]) for change in changes] == [
        ("c.time", "slower"), ("fresh.time", "added"), ("d.time", "slower"), ("gone.time", "removed"),
        ("b.time", "faster"), ("a.alloc <= 8B", "removed"), ("a.alloc <= 9B", "added"), ("a.time", "same")]
    assert (changes[2]["ratio"], changes[2]["excess"]) == (approx(10), approx(81))


def test_the_input_at_which_one_overtakes_the_other(perflaw):
    [change] = diff(perflaw, "f.time\n seen n in 1..1000\n 2ns * n^2", "f.time\n seen n in 1..1000\n 500ns * n")
    [crossing] = change["crossings"]
    assert (change["change"], crossing["at"], crossing["faster_above"]) == ("mixed", approx(250), "new")
    text = perflaw("diff", "old.laws", "new.laws").stdout
    assert "2ns * n^2 ±10% | 500ns * n ±10%" in text and "overtakes the old above n = 250\n" in text


def test_an_exponential_overtakes_a_power(perflaw):
    [change] = diff(perflaw, "f.time\n seen n in 5..5000\n 256ns * n^2", "f.time\n seen n in 5..5000\n 1ns * 2^n")
    [crossing] = change["crossings"]
    assert (crossing["at"], crossing["faster_above"]) == (approx(16, rel=0.01), "old")
    assert change["max_ratio"] > 1e50


def test_a_minimum_is_compared_along_both_its_features(perflaw):
    seen = "f.time\n seen n in 1..1000, m in 1..10\n "
    [change] = diff(perflaw, seen + "5ns * n", seen + "5ns * min(n, m)")
    assert (change["change"], change["max_ratio"]) == ("faster", approx(1))


def test_cases_are_paired_by_their_inputs(perflaw):
    [change] = diff(perflaw, "f.time = 100ns", "f.time\n when mode == A: 100ns\n when mode == B: 400ns")
    assert [(part["new_case"], part["ratio"]) for part in change["parts"]] == [(0, approx(1)), (1, approx(4))]


def test_features_that_differ_are_compared_only_if_known_to_be_equal(perflaw):
    assert diff(perflaw, "f.time = 2ns * n", "f.time = 6ns * size")[0]["change"] == "unknown"
    [change] = diff(perflaw, "f.time\n 2ns * n\n lookalike size equals n", "f.time = 6ns * size")
    assert (change["min_ratio"], change["max_ratio"]) == approx((3, 3))


def test_a_table_against_a_law_file_from_a_pipe(perflaw, tmp_path):
    table = write_calls(tmp_path / "new.csv", lambda call, rng: 2 * linear(call, rng))
    [change] = perflaw.json("diff", "/dev/stdin", table, input="f.time = 100ns + 5ns * n")["changes"]
    assert change["ratio"] == approx(2, rel=0.03)


def test_a_slower_core_is_named_if_it_could_be_the_cause(perflaw):
    law = "version 2\nf.time\n {}ns\n yardstick {}ns, sensitivity 1".format
    assert "core_ratio" not in diff(perflaw, law(100, 110), law(150, 115))[0]
    assert "core_ratio" not in diff(perflaw, law(100, 165), law(150, 110))[0]
    assert "core_ratio" not in diff(perflaw, law(100, 110), law(19000, 165))[0]
    assert diff(perflaw, law(100, 110), law(150, 165))[0]["core_ratio"] == approx(1.5)
    assert "the core itself ran 1.5 times slower" in perflaw("diff", "old.laws", "new.laws").stdout
