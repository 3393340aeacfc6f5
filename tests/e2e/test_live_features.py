"""A union's member is read only while it is live, and pointers are subtracted only within one object."""
import re

import pytest

from subjects import build, rows

BUILDS = ["gcc -O2 -g", "gcc -O0 -g", "clang -O2 -g"]
PRELUDE = """
#include <stdlib.h>
#include <string.h>
#define KEEP __attribute__((noinline))
#define USE(x) __asm__ volatile("" : : "g"(x) : "memory")
struct list { int count; long *items; };
struct query { char op; long limit; };
"""


def recorded(perflaw, function, prefix):
    return [{name: value for name, value in row.items() if name.startswith(prefix)} for row in rows(perflaw, function)]


def listed(perflaw, program, function, pattern):
    features = perflaw("list", program, function, "--features").stdout
    assert "sys.threads" in features
    return re.findall(rf"^ +({pattern}\S*)$", features, re.M)


@pytest.mark.parametrize("command", BUILDS)
@pytest.mark.parametrize("tag", ["enum kind which", "enum kind which : 4", "unsigned char node_type"])
def test_a_tag_selects_the_member(perflaw, tmp_path, command, tag):
    program = build(tmp_path, PRELUDE + f"""
        enum kind {{ NODE_NULL, NODE_INT, NODE_STRING, NODE_LIST, NODE_LIST_SIZE, KINDS }} some_kind;
        struct node {{ unsigned flags : 3; {tag}; union {{ long as_int, as_list_size; char *as_str;
                                                          struct list *as_list; double spare; }}; }};
        KEEP void visit(struct node *node) {{ USE(node); srand(1); }}
        int main(void) {{
            struct list list = {{4}};
            struct node nodes[] = {{{{7, NODE_INT, {{5}}}}, {{7, NODE_STRING, {{.as_str = "abc"}}}},
                {{7, NODE_LIST, {{.as_list = &list}}}}, {{7, NODE_LIST_SIZE, {{6}}}}, {{7, NODE_NULL, {{9}}}}}};
            for (int i = 0; i < 5; i++) visit(nodes + i);
        }}""", command)
    perflaw("record", "-f", "visit", "--", program)
    assert recorded(perflaw, "visit", ("node.as", "len(", "node.spare")) == [
        {"node.as_int": 5}, {"len(node.as_str)": 3}, {"node.as_list.count": 4}, {"node.as_list_size": 6}, {}]


def test_a_tag_selects_in_registers_and_globals(perflaw, tmp_path):
    program = build(tmp_path, PRELUDE + """
        struct shape { enum { Circle_kind = -1, Square_kind } kind; union { int Circle, Square; } v; } last;
        KEEP void draw(struct shape shape) { USE(shape.kind); last = shape; }
        int main(void) { draw((struct shape){Circle_kind, {3}}); draw((struct shape){Square_kind, {4}}); }""")
    perflaw("record", "-f", "draw", "--", program)
    assert recorded(perflaw, "draw", ("shape.v", "::last.v")) == [
        {"shape.v.Circle": 3, "::last.v.Square": 0}, {"shape.v.Square": 4, "::last.v.Circle": 3}]


UNTAGGED = PRELUDE + """
    struct cell { enum { RED, BLACK } colour;
                  union { double real; long whole; int small; struct list *list; struct query *query; } u; };
    KEEP double as_real(struct cell *c) { return c->u.real * 3; }
    KEEP long as_whole(struct cell *c) { return c->u.whole > 100 ? rand() : 0; }
    KEEP int as_small(struct cell *c) { return c->u.small; }
    KEEP int as_list(struct cell *c) { return c->u.list->count; }
    KEEP void passed_on(struct cell *c) { free(c->u.list); }
    KEEP double either(struct cell *c, int flag) { return flag ? c->u.real * 3 : c->u.small; }
    KEEP void written(struct cell *c) { c->u.small = 1; }
    KEEP int untouched(struct cell *c) { return c->colour; }
    int main(void) { return untouched(&(struct cell){RED, {.whole = 8}}); }
"""


@pytest.mark.parametrize("command", BUILDS)
def test_the_code_selects_the_member(perflaw, tmp_path, command):
    program = build(tmp_path, UNTAGGED, command)
    expected = {"as_real": ["c.u.real"], "as_whole": ["c.u.whole"], "as_small": ["c.u.small"],
                "as_list": ["c.u.list.count"], "passed_on": [], "either": [], "written": [], "untouched": []}
    assert {function: listed(perflaw, program, function, r"c\.u") for function in expected} == expected


def test_any_member_can_be_named(perflaw, tmp_path):
    perflaw("record", "-f", "untouched", "--feature", "c.u.whole", "--", build(tmp_path, UNTAGGED, "gcc -O0 -g"))
    assert recorded(perflaw, "untouched", "c.u") == [{"c.u.whole": 8}]


@pytest.mark.parametrize("command", BUILDS)
def test_pointers_pair_only_as_start_and_end(perflaw, tmp_path, command):
    program = build(tmp_path, PRELUDE + """
        struct link { struct link *next; };
        struct queue { struct link *first, *last; struct list *len, *append; char *src, *dst_end; };
        KEEP void named(char *first1, char *last1, char *first2, char *last2) { srand(4); }
        KEEP void backwards(char *end, char *begin) { srand(3); }
        KEEP long subtracted(int *p, int *q) { return q - p; }
        KEEP void walked(int *p, int *q) { for (; p != q; p++) USE(*p); }
        KEEP int compared(char *left, char *right) { return left == right ? 0 : strcmp(left, right); }
        KEEP void added(int *to, const int *from, long n) { for (long i = 0; i < n; i++) to[i] += from[i]; }
        KEEP void fields(struct queue *queue) { srand(2); }
        KEEP void numbers(long a, long b) { srand(a); }
        int main(void) {}""", command)
    expected = {"named": ["distance(first1,last1)", "distance(first2,last2)"], "backwards": ["distance(begin,end)"],
                "subtracted": ["distance(p,q)"], "walked": ["distance(p,q)"], "compared": [], "added": [],
                "fields": [], "numbers": ["distance(a,b)"]}
    assert {function: listed(perflaw, program, function, "distance") for function in expected} == expected


def test_a_distance_is_missing_unless_it_can_lie_in_one_array(perflaw, tmp_path):
    program = build(tmp_path, PRELUDE + """
        #include <sys/mman.h>
        KEEP void scan(int *begin, int *end) { USE(begin); USE(end); srand(1); }
        int main(void) {
            int local, *heap = malloc(400), *big = mmap(0, 4 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            munmap(big + 512 * 1024, 4096);
            scan(heap, heap + 100); scan(heap, heap); scan(big, big + 512 * 1024);
            scan(big + 513 * 1024, big + 600000);
            scan(heap + 1, heap); scan(heap, (int *)((char *)heap + 6)); scan(0, heap); scan(heap, &local);
            scan(big, big + 600000);
        }""")
    perflaw("record", "-f", "scan", "--", program)
    assert [row.get("distance(begin,end)") for row in rows(perflaw, "scan")] == [
        100, 0, 512 * 1024, 600000 - 513 * 1024, None, None, None, None, None]
