"""Laws from state like a real program's: many echoes of each cause, codes, and runs that each keep one setting."""
import csv
import random


def law_of(perflaw, folder, calls):
    with (folder / "calls.csv").open("w") as file:
        writer = csv.DictWriter(file, calls[0])
        writer.writeheader()
        writer.writerows(calls)
    [law] = perflaw.json("infer", "calls.csv")["annotations"]
    return law


def named(law):
    return {seen["feature"] for seen in law["seen"]}


def in_formulas(law):
    return {factor["feature"] for case in law["cases"] for component in case["components"]
            for term in component["terms"] for factor in term["factors"]}


def frames(count, cost, state):
    chance = random.Random(1)
    calls = []
    for _ in range(count):
        blocks, kind = round(100 * 40 ** chance.random()), chance.randrange(4)
        calls.append({"time": round(cost(blocks, kind) * chance.lognormvariate(0, 0.1)), **state(blocks, kind, chance)})
    return calls


def test_a_count_is_named_before_its_last_index(perflaw, tmp_path):
    law = law_of(perflaw, tmp_path, frames(300, lambda n, _: 900 * n, lambda n, *_: {"h.last": n - 1, "h.count": n}))
    assert named(law) == {"h.count"} and [each["rival"] for each in law["lookalikes"]] == ["h.last"]


def test_a_setting_is_named_before_the_state_that_follows_it(perflaw, tmp_path):
    calls = frames(300, lambda _, kind: 5000 * (1 + kind), lambda _, kind, __: {"h.idx": kind, "h.param.threads": kind})
    assert named(law_of(perflaw, tmp_path, calls)) == {"h.param.threads"}


def test_a_code_makes_cases_and_never_a_factor(perflaw, tmp_path):
    calls = frames(800, lambda n, kind: 900 * n * (1 + kind) ** 2, lambda n, kind, _: {"n": n, "frame.type": 1 + kind})
    law = law_of(perflaw, tmp_path, calls)
    assert in_formulas(law) == {"n"} and len(law["cases"]) == 4


def test_a_size_is_named_before_the_pointer_that_is_null_with_it(perflaw, tmp_path):
    calls = frames(400, lambda _, kind: 900 if kind else 90000,
                   lambda n, kind, _: {"pool.done.size": kind, "pool.done.list.stamp": n if kind else ""})
    assert named(law_of(perflaw, tmp_path, calls)) == {"pool.done.size"}


def test_fingerprints_are_never_named(perflaw, tmp_path):
    calls = frames(400, lambda _, kind: 900 * 3 ** kind,
                   lambda _, kind, __: {"sum(t.version_buf)": 1400 + 37 * kind, "t.uuid": 91 - 7 * kind})
    assert named(law_of(perflaw, tmp_path, calls)) == set()


def test_one_slow_run_among_many_is_no_case(perflaw, tmp_path):
    chance = random.Random(1)
    sizes = chance.sample([200, 400, 500, 700, 900, 1200, 2000], 7)
    runs = [(size, threads) for size in sizes for threads in (1, 2, 4)] * 2
    chance.shuffle(runs)
    runs.insert(20, (600, 2))
    calls = [{"time": round(900 * n * (1.7 if n == 600 else 1) * chance.lognormvariate(0, 0.05)), "n": n,
              "threads": threads} for n, threads in runs for _ in range(45)]
    assert len(law_of(perflaw, tmp_path, calls)["cases"]) == 1


def test_each_case_does_not_get_an_echo_of_its_own(perflaw, tmp_path):
    """Each kind of call is slightly better predicted by a stale copy of the size, but the size serves them all."""
    chance = random.Random(1)
    calls = []
    for _ in range(2000):
        n, kind = round(100 * 40 ** chance.random()), chance.randrange(6)
        echoes = [n * chance.lognormvariate(0, 0.15) for _ in range(36)]
        cost = 2 ** kind * 500 * echoes[kind] * chance.lognormvariate(0, 0.25)
        calls.append({"time": round(cost), "h.count": n, "kind": f"K{kind}",
                      **{f"h.echo{i}": round(echo) for i, echo in enumerate(echoes)}})
    law = law_of(perflaw, tmp_path, calls)
    assert len(named(law)) <= 4 and "kind" in named(law)


def test_no_case_is_one_value_of_a_fraction(perflaw, tmp_path):
    scores = [0.1234567, 0.4567891, 0.7891234, 0.9912345]
    calls = frames(400, lambda _, kind: 9000 if kind == 1 else 900, lambda _, kind, __: {"set.score": scores[kind]})
    assert {each["op"] for case in law_of(perflaw, tmp_path, calls)["cases"] for each in case["when"]} == {"<=", ">"}


def in_conditions(law):
    return {condition["feature"] for case in law["cases"] for condition in case["when"]}


def test_a_type_is_named_in_place_of_the_flags_that_echo_it(perflaw, tmp_path):
    def state(n, kind, _):
        return {"h.count": n, "h.is_kept": int(kind != 2), "h.is_intra": int(kind == 1), "h.frame.type": kind}
    law = law_of(perflaw, tmp_path, frames(600, lambda n, kind: [900, 300, 2700, 900][kind] * n, state))
    assert in_conditions(law) == {"h.frame.type"}
    assert [case["when"][0]["value"] for case in law["cases"]] == [1, 2, [0, 3]]


def test_an_argument_is_not_given_up_for_a_type(perflaw, tmp_path):
    calls = frames(600, lambda n, kind: (2700 if kind == 2 else 900) * n,
                   lambda n, kind, _: {"n": n, "is_slow": int(kind == 2), "h.type": kind})
    assert in_conditions(law_of(perflaw, tmp_path, calls)) == {"is_slow"}


def test_a_file_number_is_never_named(perflaw, tmp_path):
    """Later files were larger, but their sizes were not recorded."""
    chance = random.Random(1)
    calls = [{"time": round(900 * 2 ** file * chance.lognormvariate(0, 0.05)), "input.file_number": file}
             for file in range(8) for _ in range(30)]
    law = law_of(perflaw, tmp_path, calls)
    assert named(law) == set() and "depends on something not seen" in " ".join(law["notes"])


def test_an_argument_that_carries_a_pointer_makes_no_law(perflaw, tmp_path):
    def law(base):
        return law_of(perflaw, tmp_path, frames(300, lambda n, _: 900 if n < 500 else 9000,
                                                lambda n, *_: {"datum": base + 64 * n}))
    assert named(law(0x5578_0000_0000)) == set() and named(law(0)) == {"datum"}
