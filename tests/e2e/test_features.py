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


@pytest.mark.parametrize("command", [
    "g++ -O2 -g", "g++ -O2 -g -D_GLIBCXX_DEBUG", "g++ -O2 -g -D_GLIBCXX_USE_CXX11_ABI=0", "clang++ -O2 -g",
    "clang++ -O2 -g -D_GLIBCXX_DEBUG", "clang++ -O2 -g -stdlib=libc++", "clang++ -O2 -g -gsimple-template-names",
])
def test_a_container_with_state_has_its_true_length(perflaw, tmp_path, command):
    perflaw("record", "-f", "stateful", "-f", "usual", "--", build(tmp_path, "containers.cc", command + " -std=c++17"))
    lengths = {"table": 1, "vector": 2, "string": 3, "deque": 4, "list": 5, "chain": 6, "set": 7, "bits": 70}
    lengths |= {"string": None, "list": None} if "ABI=0" in command else {}
    for function in "usual", "stateful":
        [row] = rows(perflaw, function)
        assert {name: row.get(f"len(all.{name})") for name in lengths} == lengths, function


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


@pytest.mark.parametrize("flags, spoil, cause, may_be_read", [
    ("", "objcopy --compress-debug-sections=zstd program", "compressed with zstd", True),
    ("", "objcopy --only-keep-debug --compress-debug-sections=zstd program program.debug && strip -g program && "
         "objcopy --add-gnu-debuglink=program.debug program", "=zlib", True),
    ("-gsplit-dwarf -gdwarf-4", "dwp -e program && rm *.dwo",
     "program.dwp", True),
    ("-gsplit-dwarf", "rm *.dwo", ".dwo, which is missing", False),
    ("", "cp program twin && dwz -m common.dwz program twin && rm common.dwz", "common.dwz, which is missing", False),
])
def test_debug_information_is_read_or_the_obstacle_named(perflaw, tmp_path, flags, spoil, cause, may_be_read):
    program = build(tmp_path, WORK, f"gcc -O2 -g {flags}")
    subprocess.run(spoil, shell=True, cwd=tmp_path, check=True)
    warning = perflaw("record", "-f", "work", "--", program).stderr
    if may_be_read and not warning.count("debug information"):  # by a newer libdw
        assert rows(perflaw, "work")[0]["job.next.size"] == 2
        return
    for said in warning, perflaw("list", program).stderr:
        assert "unreadable debug information" in said and cause in said and "with -g" not in said


def test_a_register_that_holds_an_address_is_no_size(perflaw, tmp_path):
    program = build(tmp_path, """
        __attribute__((noipa)) long work(long *place, long n, long step) { return *place + n * step + 12345; }
        int main(void) { long own = 0; return !work(&own, 5000000000, -3); }""", "gcc -O2")
    perflaw("record", "-f", "work", "--", program)
    [row] = rows(perflaw, "work")
    assert (row.get("rdi"), row["rsi"], row["rdx"]) == (None, 5e9, -3)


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


@pytest.mark.parametrize("command", ["g++ -O2 -g", "clang++ -O2 -g"])
def test_fields_that_many_derived_classes_share(perflaw, tmp_path, command):
    """As in a query's tree of items: more classes than could each be read, and look-alikes between them."""
    kinds = range(150)
    program = build(tmp_path, """
        struct item { virtual ~item() {} long id = 0; };
        struct arguments { long argument_count = 0; };
        struct call : item, arguments {};
        struct literal : item { long value = -1; };
        struct tagged { virtual ~tagged() {} long tag = 0; };
        struct tagged_call : tagged, call {};
        __attribute__((noinline)) void evaluate(item *node) { asm volatile("" : : "r"(node) : "memory"); }
        template <class T> void run(long n) { T node; node.argument_count = node.id = n; evaluate(&node); }
    """ + "".join(f"struct call{n} : call {{}}; struct literal{n} : literal {{}};" for n in kinds)
        + "int main() {" + "".join(f"run<call{n}>({n}); evaluate(new literal{n});" for n in kinds)
        + "run<tagged_call>(999); }", command)
    perflaw("record", "-f", "evaluate", "--", program)
    found = {row["type(node)"]: (row.get("node.argument_count"), row.get("node.value"))
             for row in rows(perflaw, "evaluate")}
    assert found == {**{f"call{n}": (n, None) for n in kinds}, **{f"literal{n}": (None, -1) for n in kinds},
                     "tagged_call": (999, None)}


@pytest.mark.parametrize("padding, is_read", [("", True), ("long padding;", False)])
def test_an_opaque_handle_is_read_only_if_units_agree_on_its_layout(perflaw, tmp_path, padding, is_read):
    (tmp_path / "other.c").write_text(f"struct codec {{ {padding} long width; }} other;")
    (tmp_path / "own.c").write_text("struct codec { long width; } own = {640};")
    program = build(tmp_path, """
        extern struct codec own;
        __attribute__((noipa)) int encode(struct codec *handle, int frames) { return !handle + frames; }
        int main(void) { return encode(&own, 0); }
    """, f"gcc -O2 -g {tmp_path}/other.c {tmp_path}/own.c")
    perflaw("record", "-f", "encode", "--", program)
    [row] = rows(perflaw, "encode")
    assert (row["frames"], row.get("handle.width")) == (0, 640 if is_read else None)


def test_neighbouring_numbers_make_a_distance_only_as_start_and_end(perflaw, tmp_path):
    program = build(tmp_path, """
        struct slice { int first_block, last_block, chroma_qp, last_qp; char *cursor, *buffer_end; };
        __attribute__((noipa)) int encode(struct slice *s) { return s->last_qp; }
        int main(void) { return encode(&(struct slice){0}); }
    """)
    assert re.findall(r"distance\S+", perflaw("list", program, "encode", "--features").stdout) == [
        "distance(s.first_block,s.last_block)", "distance(s.cursor,s.buffer_end)"]


@pytest.mark.parametrize("command", ["gcc -O2 -g", "gcc -O0 -g", "clang -O2 -g"])
def test_the_search_follows_the_pointers_that_callees_follow(perflaw, tmp_path, command):
    """Thousands of fields sound likelier, and the one that counts has their offset."""
    def fields(declaration, count):
        return "".join(declaration % n for n in range(count))

    program = build(tmp_path, f"""
        struct leaf {{ long backlog; {fields("long size%d;", 30)} }};
        struct branch {{ {fields("struct leaf *leaf%d;", 30)} }};
        struct root {{ {fields("struct branch *branch%d;", 30)} }};
        __attribute__((noinline)) long inner(int unused, struct branch *b) {{ return b->leaf23->backlog + unused; }}
        __attribute__((noinline)) long middle(struct branch **b) {{ return 2 * inner(1, b[0]); }}
        long outer(struct root *r, int is_ready) {{ return is_ready ? 3 * middle(&r->branch17) : 0; }}
        int main(void) {{ return 0; }}
    """, command)
    features = perflaw("list", program, "outer", "--features").stdout.split()
    assert "r.branch17.leaf23.backlog" in features and "r.branch18.leaf23.backlog" not in features
