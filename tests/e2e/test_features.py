"""Features must come back with their true values, however the program was built."""
import re
import subprocess

import pytest

from subjects import PROGRAMS, build, functions, rows

BUILDS = [
    "g++ -O2 -g",
    "g++ -O0 -gdwarf-4 -no-pie",
    "g++ -O3 -flto -g -gz",
    "clang++ -O2 -g",
    "clang++ -O1 -gdwarf-4 -stdlib=libc++",
]
WORK = """
struct job { long size; struct job *next; const char *name; };
__attribute__((noipa)) long work(const struct job *job, void *context) { return job->size * 1000 + !context; }
long limits[40] = {[33] = 8};
int main(void) {
    struct job jobs[5] = {{1, jobs + 1}, {2, jobs + 2}, {3, jobs + 3}, {4, jobs + 4}, {5, 0, "seven.."}};
    return work(jobs, jobs + 4) == 0;
}
"""


def expectations():
    text = (PROGRAMS / "features.cc").read_text()
    for pairs, function in re.findall(r"^// (\S+=.*)\nKEEP [^(]*?([\w:]+)\(", text, re.M):
        yield function.lstrip(":"), dict(pair.rsplit("=", 1) for pair in pairs.split())


@pytest.mark.parametrize("command", BUILDS)
def test_every_kind_of_feature(perflaw, tmp_path, command):
    program = build(tmp_path, "features.cc", command + " -std=c++17")
    expected = dict(expectations())
    assert len(expected) == 14
    perflaw("record", *(word for name in expected for word in ("-f", name)), "--", program)
    wrong = {}
    for function, values in expected.items():
        [row] = rows(perflaw, function)
        found = {name.replace(" ", ""): f"{value:.15g}" if isinstance(value, float) else value
                 for name, value in row.items()}
        wrong |= {f"{function}: {name}": found.get(name) for name, value in values.items()
                  if found.get(name, "missing") != value}
    assert not wrong


def test_named_features_reach_past_the_search(perflaw, tmp_path):
    paths = {"job->next->next.next.next.size": 5, "((struct job *)context).size": 5, "job[2].size": 3,
             "len(((job *)context).name)": 7, "*(long *)context": 5, "::limits[33]": 8, "sum(::limits)": 8,
             "distance(job.next,job.next.next.next)": 2}
    perflaw("record", "-f", "work", *(f"--feature={path}" for path in paths), "--", build(tmp_path, WORK))
    [row] = rows(perflaw, "work")
    assert {path: row.get(path) for path in paths} == paths


@pytest.mark.parametrize("path, cause", [
    ("job.sise", "no field 'sise'"), ("jb.size", "no readable parameter 'jb'"), ("job", "name a field"),
    ("((nothing *)context).size", "no type 'nothing'"), ("len(job.size", "expected ')'"),
])
def test_bad_named_feature_says_why(perflaw, tmp_path, path, cause):
    assert cause in perflaw("record", "-f", "work", "--feature", path, "--", build(tmp_path, WORK)).stderr


def test_clones_static_functions_and_overloads(perflaw, tmp_path):
    program = build(tmp_path, """
        struct box { long pad[9], size; };
        static __attribute__((noinline)) long scaled(const box *b, long n, long unit) { return b->size * n / unit; }
        namespace store {
            __attribute__((noipa)) long put(int n) { return n * 1000L; }
            __attribute__((noipa)) long put(const char *key) { return *key * 1000L; }
            template <typename T> __attribute__((noipa)) T twice(T x) { return x * 2000; }
        }
        int main(int argc, char **) {
            box b = {{}, argc * 3};
            return !(scaled(&b, argc + 4, 7) + scaled(&b, argc + 4, 7) + store::put(1) + store::put("a")
                     + store::twice(2));
        }""", "g++ -x c++ -O2 -g")
    assert ".isra" in perflaw("list", program, "scaled").stdout
    perflaw("record", "-f", "scaled", "-f", "put", "-f", "store::twice", "--", program)
    assert functions(perflaw).keys() == {"scaled", "store::put(int)", "store::put(char const*)", "store::twice<int>"}
    assert {"n": 5, "unit": 7, "rdi": 3}.items() <= rows(perflaw, "scaled")[0].items()
    for pattern in ("_ZN5store3putEi", "store::put(int)"):
        perflaw("record", "-f", pattern, "--", program)
        assert functions(perflaw).keys() == {"store::put(int)"}


def test_globals_and_thread_locals_of_a_library(perflaw, tmp_path):
    build(tmp_path, """
        long exported; __thread long shared; static __thread long first, second;
        __thread long fixed __attribute__((tls_model("initial-exec")));
        void set(long n) { exported = n; shared = n + 1; first = n + 2; second = n + 3; fixed = n + 4; }
        long get(void) { return exported + shared + first * second + fixed; }
        """, "gcc -O2 -g -fPIC -shared", name="libstate.so")
    program = build(tmp_path, "void set(long); long get(void);\nint main(void) { set(10); return !get(); }",
                    libraries=f"-L. -lstate -Wl,-rpath,{tmp_path}")
    perflaw("record", "-f", "get@libstate", "--", program)
    expected = {"::exported": 10, "::shared": 11, "::first": 12, "::second": 13, "::fixed": 14}
    assert expected.items() <= rows(perflaw, "get")[0].items()


@pytest.mark.parametrize("separate", [
    "objcopy --only-keep-debug --compress-debug-sections program program.debug",
    "cp program twin && dwz -m common.dwz -M $PWD/common.dwz program twin && "
    "objcopy --only-keep-debug program program.debug",
])
def test_debug_information_in_other_files(perflaw, tmp_path, separate):
    program = build(tmp_path, WORK)
    subprocess.run(f"{separate} && strip program && objcopy --add-gnu-debuglink=program.debug program",
                   shell=True, cwd=tmp_path, check=True)
    perflaw("record", "-f", "work", "--", program)
    assert rows(perflaw, "work")[0]["job.next.size"] == 2


def test_search_keeps_to_its_budget_and_prefers_what_the_code_touches(perflaw, tmp_path):
    fields = "".join(f"long f{i};" for i in range(3000))
    program = build(tmp_path, f"""
        struct big {{ {fields} struct big *a, *b; }} big = {{.f2900 = 4}};
        __attribute__((noipa)) long work(struct big *p) {{ return p->f2900; }}
        int main(void) {{ return work(&big) != 4; }}""")
    perflaw("record", "-f", "work", "--", program)
    work = functions(perflaw)["work"]
    assert "p.f2900" in work["features"] and len(work["features"]) < 420
    assert "less likely fields" in work["left_out"]


def test_careful_mode_reads_the_same(perflaw, tmp_path):
    perflaw("record", "-f", "work", "--careful", "--", build(tmp_path, WORK))
    assert rows(perflaw, "work")[0]["job.next.next.size"] == 3
