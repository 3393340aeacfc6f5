"""What a recording with no -f retires, stores and says of times."""
import json
import os
import sqlite3
import subprocess

import pytest
from subjects import build, functions, rows
from whole_programs import build as build_subject, by_name, folded, record_samples

# More functions than get features from the start.
FILLERS = "".join(f"__attribute__((noipa)) long filler{k}(long x) {{ return x * {k + 3} + 1; }}\n" for k in range(220))
SPIN = "static inline void spin(long n) { for (volatile long i = 0; i < n; i++) continue; }\n"

# It goes on for a while after its last count, however fast the machine, so that the recorder has had its turn.
HOT = SPIN + """#include <stdio.h>
#include <unistd.h>
__attribute__((noipa)) long tiny(long x) { return x * 3 + 12345; }
/* A loop back into its first bytes needs a second patch among them. */
__asm__(".text; .p2align 4; .globl looping; .type looping, @function; looping: .cfi_startproc; mov %edi, %eax;"
        "1: add $3, %eax; .rept 12; nop; .endr; dec %esi; jg 1b; ret; .cfi_endproc; .size looping, . - looping");
int looping(int x, int turns);
__attribute__((noipa)) void large(void) { spin(100000); }
int main(void)
{
    unsigned long sum = 0;
    for (int round = 0; round < 100; round++) {
        for (long i = 0; i < 100000; i++)
            sum += tiny(i) + looping(i, 2);
        large();
        usleep(5000);
    }
    printf("%lu\\n", sum);
}
"""


def sampled(perflaw, *words):
    record_samples(perflaw, "--", "true")
    return perflaw("record", *words)


def test_tiny_hot_functions_lose_their_probes_and_nothing_else_changes(perflaw):
    program = build(perflaw.folder, HOT)
    assert perflaw("record", "--", program).stdout == subprocess.check_output([program], text=True)
    found = functions(perflaw)
    for name in "tiny", "looping":
        assert found[name]["calls_is_lower_bound"] and 20_000 < found[name]["calls"] < 10_000_000, name
    assert (found["large"]["calls"], found["large"]["calls_is_lower_bound"]) == (100, False)
    assert ">=" in perflaw("graph").stdout and ">=" in perflaw("infer", "-f", "tiny").stdout


@pytest.mark.parametrize("options", [["--exact-counts"], ["-f", "*"]])
def test_no_probe_is_retired_on_request(perflaw, options):
    perflaw("record", *options, "--", build(perflaw.folder, HOT))
    tiny = functions(perflaw)["tiny"]
    assert (tiny["calls"], tiny["calls_is_lower_bound"]) == (10_000_000, False)


def test_a_later_process_starts_without_the_retired_probes(perflaw):
    program = build(perflaw.folder, HOT)
    done = perflaw("record", "--", "sh", "-c", f"{program}; {program}")
    assert done.stdout == 2 * subprocess.check_output([program], text=True)
    found = functions(perflaw)
    assert found["tiny"]["calls"] < 10_000_000 and found["large"]["calls"] == 200


def test_a_whole_program_has_its_libraries_and_the_option_adds_runtimes(perflaw):
    for name in "first", "second":
        build(perflaw.folder, f"long in_{name}(long n) {{ return n * 3 + 12345; }}\n", "gcc -O2 -g -shared -fPIC",
              name=f"lib{name}.so")
    program = build(perflaw.folder, "long in_first(long), in_second(long);\n"
                    "int main(void) { return in_first(1) + in_first(2) + in_second(3) == 0; }\n",
                    libraries="-L. -lfirst -lsecond -Wl,-rpath,$ORIGIN")

    def called(*options):
        perflaw("record", *options, "--", program)
        return {name: function["calls"] for name, function in functions(perflaw).items() if function["calls"]}

    assert called() == {"main": 1, "in_first": 2, "in_second": 1}
    assert called("--library", "libc.so*", "--library", "libf*").keys() > {"main", "in_first", "in_second", "exit"}
    assert "libthird" in perflaw("record", "--library", "libthird", "--", program).stderr
    refused = perflaw("record", "-f", "main", "--library", "libfirst", "--", program, status=125)
    assert "-f '*@libfirst'" in refused.stderr


def test_weights_add_up_to_the_calls(perflaw):
    perflaw("record", "--exact-counts", "--keep", 50, "--", build(perflaw.folder, HOT))
    for name, calls in ("tiny", 10_000_000), ("large", 100), ("main", 1):
        weights = [row["weight"] for row in rows(perflaw, name)]
        assert sum(weights) == pytest.approx(calls) and min(weights) >= 1


SHRINKING = FILLERS + SPIN + """#include <stdlib.h>
#include <unistd.h>
struct job { long turns; };
__attribute__((noipa)) void by_argument(long n) { spin(n); }
__attribute__((noipa)) void by_field(struct job *job) { spin(job->turns); }
int main(int argc, char **argv)
{
    by_argument(20000000);
    by_field(&(struct job){ 20000000 });
    for (long i = 0; i < atol(argv[1]); i++) {
        by_argument(1000 + i * 7919 % 100000);
        by_field(&(struct job){ 1000 + i * 7919 % 100000 });
        usleep(atol(argv[2]));
    }
}
"""


def test_the_first_and_largest_call_is_stored_with_its_arguments(perflaw):
    perflaw("record", "--", build(perflaw.folder, SHRINKING), 400, 3000)
    assert rows(perflaw, "by_argument")[0]["n"] == 20_000_000
    first, *later = rows(perflaw, "by_field")
    assert "job.turns" not in first and "job.turns" in later[-1]
    laws = {law["function"]: json.dumps(law["cases"]) for law in perflaw.json("infer")["annotations"]}
    assert '"feature": "job.turns", "power"' in laws["by_field"] and '"missing"' not in laws["by_field"]


def test_a_run_too_short_for_features_still_gets_arguments(perflaw):
    perflaw("record", "--", build(perflaw.folder, SHRINKING), 4, 0)
    assert [row["n"] for row in rows(perflaw, "by_argument")] == [20_000_000, 1000, 8919, 16838, 24757]


def test_a_pointer_into_a_long_text_is_read_only_so_often(perflaw):
    program = build(perflaw.folder, """#include <stdlib.h>
#include <string.h>
__attribute__((noipa)) const char *next(const char *at) { return at + 64; }
int main(void)
{
    for (const char *at = memset(calloc(8 << 20, 1), 'w', 4 << 20); *at;)
        at = next(at);
}
""")
    perflaw("record", "-f", "next", "--", program)
    assert functions(perflaw)["next"]["measured"] < 500
    assert rows(perflaw, "next")[0]["len(at)"] == 4 << 20
    assert "long strings" in perflaw("record", "-f", "next", "--every", 1, "--", program).stderr
    assert functions(perflaw)["next"]["measured"] == 65536


TANGLED = SPIN + """#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static long items[2000];
__attribute__((noipa)) long tiny(long x) { return x * 3 + 12345; }
__attribute__((noipa)) int compare(const void *a, const void *b)
{
    for (volatile int turn = 0; turn < 16; turn++) // Or all its samples may fall in its probe.
        continue;
    return *(long *)a - *(long *)b;
}
__attribute__((noipa)) long odd(long n);
__attribute__((noipa)) long even(long n) { return n ? odd(n - 1) * 3 + tiny(n) : 1; }
__attribute__((noipa)) long odd(long n) { return n ? even(n - 1) * 5 + 1 : 0; }
__attribute__((noipa)) long sorter(void)
{
    for (int i = 0; i < 2000; i++)
        items[i] = i * 7919 % 2003;
    qsort(items, 2000, sizeof *items, compare);
    return items[0];
}
__attribute__((noipa)) int sleeper(void) { return usleep(200000) + 1; }
int main(void)
{
    long sum = sleeper();
    for (int i = 0; i < 1000; i++) {
        sum += sorter();
        for (int k = 0; k < 300; k++)
            sum += even(60);
    }
    return sum == 7;
}
"""


def assert_times_nest(perflaw):
    graph = perflaw.json("graph", "--no-laws")
    found = by_name(graph)
    main = found["main"]["total_ns"]
    with sqlite3.connect(perflaw.folder / "calls.perflaw") as profile:
        [[seconds]] = profile.execute("SELECT value FROM facts WHERE key = 'seconds'")
    assert main <= (float(seconds) + 0.001) * 1e9
    for function in found.values():
        assert function["self_ns"] <= function["total_ns"] <= main * 1.001, function["name"]
    assert max(arc["total_ns"] for arc in graph["arcs"] if arc["callee"] != "main") <= main * 1.05
    assert sum(function["self_ns"] for function in found.values()) <= main * 1.05
    assert sum(folded(perflaw).values()) <= main * 1.05
    assert found["sleeper"]["self_ns"] >= 0.19e9
    return graph


@pytest.mark.parametrize("options", [[], ["--exact-counts"]])
def test_samples_keep_recursion_and_callbacks_within_the_run(perflaw, options):
    sampled(perflaw, *options, "--", build(perflaw.folder, TANGLED))
    graph = assert_times_nest(perflaw)
    found = by_name(graph)
    assert graph["is_corrected_by_samples"] and found["compare"]["is_sampled"] and not found["sleeper"]["is_sampled"]
    assert 0 < found["compare"]["total_ns"] < found["sorter"]["total_ns"]
    assert any(not function["is_probed"] and function["self_ns"] for function in found.values()), "qsort's own time"
    assert "less exact" not in perflaw("graph", "--no-laws").stdout


@pytest.mark.parametrize("options", [[], ["--exact-counts"]])
def test_without_samples_times_still_nest_and_say_so(perflaw, options):
    done = subprocess.run([build_subject(perflaw, "unruly"), "forbid", perflaw.path, "record", *options, "--",
                           build(perflaw.folder, TANGLED)], cwd=perflaw.folder, capture_output=True, text=True)
    assert done.returncode == 0 and "times are less exact" in done.stderr and "perf_event_paranoid" in done.stderr
    assert not assert_times_nest(perflaw)["is_corrected_by_samples"]
    assert "less exact" in perflaw("graph", "--no-laws").stdout


def test_a_named_function_that_jumps_away_keeps_its_measured_time(perflaw):
    program = build(perflaw.folder, SPIN + """
__attribute__((noipa)) long helper(long n) { spin(n); return n; }
__attribute__((noipa)) long wrapper(long n) { return helper(n * 2 + 1); }
int main(void) { for (int i = 0; i < 1000000; i++) wrapper(50); }
""")
    sampled(perflaw, "-f", "wrapper", "--", program)
    wrapper = by_name(perflaw.json("graph", "--no-laws"))["wrapper"]
    assert not wrapper["is_sampled"] and wrapper["total_ns"] > 1_000_000


def test_a_stripped_program_gets_samples_and_its_own_status(perflaw):
    program = build(perflaw.folder, SPIN + "int main(void) { spin(100000000); return 3; }\n", "gcc -O2 -s")
    record_samples(perflaw, "--", "true")
    assert "only samples" in perflaw("record", "--", program, status=3).stderr
    assert perflaw.json("graph")["functions"][0]["name"].startswith("[program+0x")
    assert "no function" in perflaw("record", "--no-sample", "--", program, status=125).stderr


# Which stray pointers can be read depends on where things lie.
PYTHON = ["setarch", "-R", "env", "-i", "PYTHONHASHSEED=0", "/usr/bin/python3", "-S", "-c",
          "print(sum(sorted(range(1000))))"]


def test_the_cache_changes_no_result_even_when_damaged(perflaw):
    cache = perflaw.folder / "cache/perflaw"
    environment = {**os.environ, "XDG_CACHE_HOME": str(cache.parent)}
    cache.parent.mkdir()

    def recorded():
        assert perflaw("record", "-f", "list_sort*", "-f", "PyList_New", "--", *PYTHON,
                       env=environment).stdout == "499500\n"
        info = perflaw.json("info")
        [sort] = (function for function in info["functions"] if function["name"] == "list_sort_impl")
        return sort, info["skipped"], sorted(function["name"] for function in info["functions"])

    cold = recorded()
    entries = list(cache.iterdir())
    assert len(entries) > 2 and "self.ob_base.ob_size" in cold[0]["features"]
    inodes = {entry: entry.stat().st_ino for entry in entries}
    assert recorded() == cold
    largest = max(entries, key=lambda entry: entry.stat().st_size)
    assert largest.stat().st_ino == inodes[largest], "the inflated debug file was used, not made again"
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:entry.stat().st_size // 2])
    assert recorded() == cold


def test_a_cache_that_others_may_write_is_not_used(perflaw):
    cache = perflaw.folder / "cache/perflaw"
    cache.mkdir(parents=True)
    cache.chmod(0o777)
    perflaw("record", "-f", "list_sort_impl", "--", *PYTHON, env={**os.environ, "XDG_CACHE_HOME": str(cache.parent)})
    assert not list(cache.iterdir())


def test_a_deep_recursion_is_not_measured_at_every_level(perflaw):
    program = build(perflaw.folder, """
        static volatile long sink;
        __attribute__((noipa)) void descend(long depth) { if (depth) descend(depth - 1); sink++; }
        int main(void) { for (int i = 0; i < 1000; i++) descend(19999); }
        """)
    perflaw("record", "-f", "descend", "--", program)
    descend = functions(perflaw)["descend"]
    assert descend["calls"] == 20_000_000 and descend["measured"] < descend["calls"] / 20
