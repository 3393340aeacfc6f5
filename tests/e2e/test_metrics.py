"""Each metric is the program's own cost, without the agent's. Times are tested only from below or by ratio."""
import pytest

from subjects import build, functions, rows

PAUSE_NS = 20e6


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("metrics"), "metrics.cc", "g++ -O2 -g -std=c++17")


def record(perflaw, program, metrics, *names):
    return perflaw("record", "-m", metrics, "--every", 1, *(word for name in names for word in ("-f", name)),
                   "--", program)


@pytest.mark.parametrize("libraries", ["", "-l:libjemalloc.so.2", "-static-libstdc++"])
def test_alloc_counts_each_request_once(perflaw, tmp_path, libraries):
    record(perflaw, build(tmp_path, "metrics.cc", "g++ -O2 -g -std=c++17", libraries), "alloc", "allocates", "small")
    assert [row["alloc"] for row in rows(perflaw, "allocates")] == [7 * n + 64 + 1600 for n in range(100, 600, 100)]


def test_faults_leave_out_those_of_nested_probes(perflaw, program):
    record(perflaw, program, "minor_faults,major_faults", "touches", "small")
    assert [(row["minor_faults"], row["major_faults"]) for row in rows(perflaw, "touches")[1:]] == \
        [(20, 0), (30, 0), (40, 0), (50, 0)]


def test_io_counts_bytes_moved(perflaw, program):
    record(perflaw, program, "io", "transfers")
    assert [row["io"] for row in rows(perflaw, "transfers")] == [300, 600, 900, 1200, 1500]


def test_time_cpu_switches_and_locks(perflaw, program):
    record(perflaw, program, "time,cpu,switches,lock_wait,lock_hold", "sleeps", "computes", "holds", "waits")
    [sleeps], [computes], [holds], [waits] = (rows(perflaw, name) for name in ("sleeps", "computes", "holds", "waits"))
    assert sleeps["time"] > 0.99 * PAUSE_NS > 4 * sleeps["cpu"] and sleeps["switches"] >= 1
    assert sleeps["lock_wait"] == sleeps["lock_hold"] == 0
    assert computes["cpu"] > 0.99 * PAUSE_NS
    assert holds["lock_hold"] > 0.99 * PAUSE_NS
    assert waits["lock_wait"] > 9 * PAUSE_NS and waits["lock_wait"] + waits["lock_hold"] < 1.01 * waits["time"]
    assert waits["sys.threads"] == 2


def test_a_call_that_throws_is_counted_but_not_timed(perflaw, program):
    record(perflaw, program, "time,alloc", "may_throw")
    assert functions(perflaw)["may_throw"]["calls"] == 10
    assert [row["n"] for row in rows(perflaw, "may_throw")] == [0, 2, 4, 6, 8]


def test_hardware_counters_count_or_say_why_not(perflaw, program):
    done = record(perflaw, program, "time,instructions", "allocates")
    first = rows(perflaw, "allocates")[0]
    assert first["instructions"] > 1000 if "instructions" in first else "hardware counters" in done.stderr
