"""`--simulate`: exact counts and measured sizes, on programs whose true ones are known."""
import os
import re
import shutil
import subprocess

import pytest

from subjects import PROGRAMS, build, functions, rows
from test_hazards import header, outcome, words


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("simulated"), "simulated.c")


def simulate(perflaw, *command, options=(), **more):
    return perflaw("record", "--simulate", *options, "--", *command, **more)


def totals(perflaw):
    return {node["name"]: node["total_ns"] for node in perflaw.json("graph", "--top", "all")["functions"]}


def formula(perflaw, function):
    """The intercept, and the coefficient of each feature, of a law that is one straight line."""
    [law] = perflaw.json("infer", "-f", function, "-m", "instructions")["annotations"]
    [case] = law["cases"]
    [component] = case["components"]
    assert all((factor["power"], factor["log"]) == (1, 0) for term in component["terms"] for factor in term["factors"])
    return component["intercept"], {term["factors"][0]["feature"]: term["coefficient"] for term in component["terms"]}


def test_counts_and_sizes_are_exact(perflaw, program):
    simulate(perflaw, program, "sizes", options=["-m", "loads,stores"])
    copies, outer = rows(perflaw, "copy_words"), rows(perflaw, "use_scratch")
    assert len(copies) == len(outer) == 100
    for copy, call in zip(copies, outer):
        n = call["half"]
        assert (copy["instructions"], copy["loads"], copy["stores"]) == (5 * n + 1, n + 1, n)
        assert copy["call.touched"] == call["call.touched"] == 8 * n
    assert all(call["call.touched"] == 8 * call["n"] for call in rows(perflaw, "sum_items"))
    assert all(call["call.touched"] == 8 * call["call.result"] for call in rows(perflaw, "count_nodes"))
    assert list(formula(perflaw, "sum_items")[1]) == ["n"]


def test_a_law_in_the_measured_size_curves_only_if_the_cost_does(perflaw, program):
    simulate(perflaw, program, "shapes")
    for function, power in ("count_node_pairs", 2), ("consult_and_walk", 1):
        [law] = perflaw.json("infer", "-f", function)["annotations"]
        factors = [factor for case in law["cases"] for component in case["components"] for term in component["terms"]
                   for factor in term["factors"] if factor["feature"] == "call.touched"]
        assert max((factor["power"], factor["log"]) for factor in factors) == (power, 0), function


def test_what_the_kernel_writes_is_input_and_no_rereading(perflaw, program):
    simulate(perflaw, program, "read", 300)
    [call] = rows(perflaw, "read_blocks")
    assert call["call.bytes_read"] == 300 << 14 and call["call.touched"] == pytest.approx(300 << 14, abs=4096)
    first = perflaw.json("infer")["findings"][0]
    assert first["function"] == "read_blocks" and first["passes"] == pytest.approx(1, rel=0.2)


def test_one_call_that_rereads_its_input_is_a_finding(perflaw, program):
    text = perflaw("run", "--simulate", "--", program, "pairs", 2000).stderr
    assert "counts of instructions, not times" in text and "It reads the same 16kB about" in text
    assert "perflaw run --simulate --each" in text
    first = perflaw.json("infer")["findings"][0]
    assert first["function"] == "count_pairs" and "power" not in first
    assert first["passes"] == pytest.approx(1000, rel=0.1)


@pytest.mark.parametrize("scene", ["table", "constants"])
def test_a_table_that_is_read_often_is_not(perflaw, program, scene):
    assert "reads the same" not in perflaw("run", "--simulate", "--", program, scene, 1_000_000).stderr
    first = perflaw.json("infer")["findings"][0]
    assert first["function"] == "look_up" and "passes" not in first
    assert functions(perflaw)["look_up"]["passes"] > 400


def test_runs_of_several_sizes_give_the_power(perflaw, program):
    loop = f"for n in 150 300 600 1200 2400; do {program} pairs $n; done"
    simulate(perflaw, "sh", "-c", loop, options=["--no-sizes"])
    first = perflaw.json("infer")["findings"][0]
    assert (first["function"], first["power"], first["growth_from"]) == ("count_pairs", 2, "runs")
    assert "passes" not in first and "call.touched" not in functions(perflaw)["count_pairs"]["features"]


def test_it_agrees_with_callgrind_and_with_itself(perflaw, program, tmp_path):
    options = ["-m", "cache_misses", "--keep", "20"]
    simulate(perflaw, program, "sizes", options=options)
    first, table = totals(perflaw), perflaw("export").stdout
    simulate(perflaw, program, "sizes", options=options)
    assert totals(perflaw) == first and perflaw("export").stdout == table
    assert max(function["stored"] for function in functions(perflaw).values()) == 20

    simulate(perflaw, program, "sizes", options=["-m", "cache_misses"])
    subprocess.run(["valgrind", "-q", "--tool=callgrind", "--compress-strings=no", "--cache-sim=yes", "--D1=32768,8,64",
                    "--callgrind-out-file=theirs", program, "sizes"], cwd=tmp_path, check=True, capture_output=True)
    text = (tmp_path / "theirs").read_text()
    events = re.search(r"^events: (.*)", text, re.M)[1].split()
    for name in "count_nodes", "use_scratch", "sum_items":
        theirs = dict(zip(events, map(int, re.search(rf"^cfn={name}\ncalls=.*\n\S+ (.*)", text, re.M)[1].split())))
        assert first[name] == theirs["Ir"]
        misses = sum(call["cache_misses"] for call in rows(perflaw, name))
        assert misses == pytest.approx(theirs.get("D1mr", 0) + theirs.get("D1mw", 0), rel=0.05, abs=100)


def test_a_suspended_call_is_not_charged(perflaw, program):
    simulate(perflaw, program, "coroutine")
    calls = sorted(rows(perflaw, "yield_between"), key=lambda call: call["n"])[1:-1]
    assert len(calls) == 98
    assert len({later["instructions"] - call["instructions"] for call, later in zip(calls, calls[1:])}) == 1
    between = [call["instructions"] for call in rows(perflaw, "sum_items") if call["n"] > 100]
    assert calls[-1]["instructions"] < min(between)


@pytest.mark.parametrize("name", ["exception_through_frames.cc", "fork_spawn_exec.c", "longjmp_out_of_frames.c",
                                  "many_short_threads.c", "plugin_reload.c", "tail_call_chain.c",
                                  "wild_pointer_args.c", "write_barrier_faults.c"])
def test_hazards_are_unharmed_and_counted_exactly(perflaw, tmp_path, name):
    source, program = PROGRAMS / "hazards" / name, str(tmp_path / "program")
    subprocess.run(header(source, "build")[0].replace("{src}", str(source)).replace("{out}", program), shell=True,
                   check=True)
    assert outcome([perflaw.path, "record", "--simulate", "--", program], tmp_path) == outcome([program], tmp_path)
    found = functions(perflaw)
    for function, _, calls in (pair.partition("=") for pair in words(source, "calls")):
        assert found[function]["calls"] > 0 if calls == "?" else found[function]["calls"] == int(calls), function


def test_a_static_program_keeps_its_library_apart(perflaw, tmp_path):
    program = build(tmp_path, "#include <stdio.h>\nint main(void) { char text[64];\n"
                    'for (int i = 0; i < 2000; i++) snprintf(text, sizeof text, "%f", i * 0.3); }',
                    "gcc -O2 -g -static -U_FORTIFY_SOURCE -fno-builtin")
    simulate(perflaw, program)
    first = perflaw.json("infer")["findings"][0]
    assert (first["function"], first["inside"]) == ("main", "snprintf")


def test_a_stripped_static_program_gets_a_law_in_its_measured_size(perflaw, tmp_path):
    program = build(tmp_path, "simulated.c", "gcc -O2 -static -DROUNDS=1000")
    address = re.search(r"0*(\w+) T count_nodes", subprocess.check_output(["nm", program], text=True))[1]
    subprocess.run(["strip", program], check=True)
    simulate(perflaw, program, "sizes")
    assert list(formula(perflaw, f"program+0x{address}")[1]) == ["call.touched"]


def test_go(perflaw, tmp_path):
    subprocess.run(["go", "build", "-o", "program", PROGRAMS / "goroutines.go"], cwd=tmp_path, check=True)
    plain = subprocess.run("./program", cwd=tmp_path, capture_output=True, text=True).stderr
    assert plain in simulate(perflaw, "./program", options=["-f", "main.*"]).stderr
    assert list(formula(perflaw, "main.scramble")[1]) == ["rounds"]
    calls = rows(perflaw, "main.measure")
    assert len(calls) == 153 and all(call["call.touched"] >= 8 for call in calls)
    # The stack moved under each of these, and they still ended where they should.
    assert sum(call["call.touched"] >= 8000 for call in calls) >= 3

    named = functions(perflaw)["main.depth"]["calls"]
    subprocess.run(["strip", "program"], cwd=tmp_path, check=True)
    simulate(perflaw, "./program", options=["-f", "main.depth"])
    assert functions(perflaw)["main.depth"]["calls"] == named


def test_check_catches_two_percent(perflaw, program, tmp_path):
    perflaw("run", "--simulate", "--laws", "app.laws", "--", program, "coroutine")
    perflaw("check", "--simulate", "--strict", "app.laws", "--", program, "coroutine")
    slower = build(tmp_path, "simulated.c", "gcc -O2 -g -DROUNDS=103")
    for against in ["app.laws"], ["--base", program]:
        answer = perflaw.json("check", "--simulate", *against, "--", slower, "coroutine", status=1)
        [verdict] = [verdict for verdict in answer["verdicts"] if verdict["kind"] == "totals"]
        assert 1.015 < verdict["ratio"] < 1.035


def test_check_measures_the_sizes_that_a_law_names(perflaw, program, tmp_path):
    for bound, status in (1, 0), (0.1, 1):
        (tmp_path / "app.laws").write_text(f"count_nodes.instructions <= 20 + {bound} * call.touched\n")
        perflaw("check", "--simulate", "--strict", "app.laws", "--", program, "sizes", status=status)


def test_no_command_takes_counts_for_times(perflaw, program):
    simulate(perflaw, program, "sizes")
    for command in ["graph"], ["explain", "main"], ["infer", "--top", "all"], ["export", "--format", "callgrind"]:
        text = perflaw(*command).stdout
        assert "use_scratch" in text or "count_nodes" in text
        assert not re.search(r"\d(ns|µs|ms)\b|nanoseconds|of the time", text), command
    assert "simulated" in perflaw("info").stdout and perflaw.json("graph")["unit"] == "instructions"
    assert perflaw.json("info")["runs"][0]["instructions"] > totals(perflaw)["main"]
    perflaw("record", "-o", "timed.perflaw", "--", program, "sizes")
    assert "cannot be pooled" in perflaw("infer", "calls.perflaw", "timed.perflaw", status=2).stderr


def test_nor_does_the_report(perflaw, program, page):
    simulate(perflaw, program, "sizes")
    page.report("calls.perflaw")
    assert "not times" in page.text("main") and page.text(".headline").count("of the instructions")
    page.follow("count_nodes")
    assert "Instructions" in page.text("main") and not re.search(r"\d\s(ns|µs|ms)\b", page.text("main"))


def test_an_instruction_that_valgrind_lacks_is_named(perflaw, tmp_path):
    program = build(tmp_path, '#include <sys/resource.h>\nint main(void) {\n'
                    'setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }); __asm__("vaddps %zmm0, %zmm1, %zmm2"); }')
    assert "vaddps (AVX-512) in program" in simulate(perflaw, program, status=132).stderr


def test_a_program_that_cannot_be_followed_runs_all_the_same(perflaw, program, tmp_path):
    os.chmod(shutil.copy(program, tmp_path / "privileged"), 0o4755)
    done = simulate(perflaw, "sh", "-c", f"./privileged pairs 5; {program} pairs 5")
    assert done.stdout == "0\n0\n" and "privileged was not recorded" in done.stderr and "setuid" in done.stderr
    assert functions(perflaw)["count_pairs"]["calls"] == 1
    assert "setuid" in simulate(perflaw, "./privileged", status=125).stderr


def test_errors_name_the_fix(perflaw, program, tmp_path):
    bare = {**os.environ, "PATH": str(tmp_path)}
    assert "apt install valgrind" in simulate(perflaw, program, env=bare, status=125).stderr
    (tmp_path / "valgrind").write_text("#!/bin/sh\necho valgrind-2.4.0\n")
    (tmp_path / "valgrind").chmod(0o755)
    assert "is valgrind-2.4.0; install that version" in simulate(perflaw, program, env=bare, status=125).stderr
    assert "not found" in simulate(perflaw, "./absent", status=127).stderr
    assert "but not time" in simulate(perflaw, program, options=["-m", "time"], status=125).stderr
    for option in ["-m", "loads"], ["--no-sizes"]:
        assert "--simulate" in perflaw("record", *option, "--", program, status=125).stderr
    assert not list(tmp_path.glob("calls.perflaw*"))
