"""The rules that docs/architecture.md gives for src/. Each is tried on the real tree, and on made-up trees that
keep it and break it. A check takes {path: text}, and returns a line for each fault."""
import graphlib
import posixpath
import re
from collections import defaultdict

import pytest
from conftest import ROOT

MAY_USE = {
    "base": (),
    "guest": (),
    "data": ("base",),
    "capture": ("guest/wire", "data", "base"),
    "analysis": ("data", "base"),
    "present": ("analysis", "data", "base"),
    "cli": ("guest/wire", "capture", "present", "analysis", "data", "base"),
}
X86_FOLDERS = ("capture/x86_64", "capture/attach/x86_64",
               "guest/agent/x86_64", "guest/blocks/x86_64", "guest/simulator/x86_64")
PHP_FOLDERS = ("guest/php", "guest/trial", "capture/languages")

LITERAL = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"""
INCLUDE = r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">]+)[">]'
REGISTER = r"[re](?:[a-d]x|[sd]i|[sbi]p)|[xyz]mm\d*|[re]flags|mxcsr"
X86_HEADER = r"Zydis/.*|\w*intrin\.h|cpuid\.h|asm/.*"
# A line of assembly that is neither a directive nor only a label.
INSTRUCTION = re.compile(r"^\s*(?:[\w.]+:\s*)*[a-z]\w*(?![\w:])", re.MULTILINE)
# An asm statement with no instruction in it only holds back the optimiser.
X86_CODE = re.compile(rf"""\b(?:Zydis|ZYDIS|Zyan|ZYAN)\w* | \w*X86\w*
    | \b(?:asm|__asm|__asm__)\b[\w\s]*\((?!\s*""\s*[:)])
    | \b(?:_mm\d*_\w+|__m(?:64|128|256|512)\w*|__builtin_(?:ia32|cpu)_\w+|_?_rdtscp?|__(?:get_)?cpuid\w*)
    | (?<![A-Za-z0-9])(?i:{REGISTER})(?![A-Za-z0-9]) | \bREG_R\d+\b""", re.VERBOSE)


def is_under(path, folders):
    return any(path.startswith(folder + "/") for folder in folders)


def without_comments(text):
    return re.sub(rf"({LITERAL})|/\*.*?\*/|//[^\n]*", lambda found: found[1] or " ", text, flags=re.DOTALL)


def bare_code(text):
    """Without comments and includes, and with a ? for all that a literal holds."""
    code = re.sub(INCLUDE, "", without_comments(text), flags=re.MULTILINE)
    return re.sub(LITERAL, lambda found: found[0] if found[0] == '""' else '"?"', code)


def included_names(text):
    """Each with the " or < before it."""
    return re.findall(INCLUDE, without_comments(text), re.MULTILINE)


def includes(tree):
    """Each file with each file of the tree that it includes."""
    for path, text in tree.items():
        for mark, name in included_names(text):
            folders = [posixpath.dirname(path), ""] if mark == '"' else [""]
            places = (posixpath.normpath(posixpath.join(folder, name)) for folder in folders)
            if found := next((place for place in places if place in tree), None):
                yield path, found


def stage_of(path):
    return path.split("/")[0]


def includes_against_the_arrows(tree):
    return [f"{path} is in no stage" for path in tree if stage_of(path) not in MAY_USE] + [
        f"{path} includes {used}" for path, used in includes(tree)
        if not is_under(used, (stage_of(path), *MAY_USE.get(stage_of(path), ())))]


def include_cycles(tree):
    """x.c and x.h are one module. Each cycle found is cut, so that the next one shows."""
    uses = defaultdict(list)
    for edge in includes(tree):
        user, used = (posixpath.splitext(path)[0] for path in edge)
        if used != user and used not in uses[user]:
            uses[user].append(used)
    cycles = []
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return cycles
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            cycles.append(" -> ".join(cycle))
            uses[cycle[0]].remove(cycle[1])


def without_nested(pattern, code):
    while (flatter := re.sub(pattern, " ", code)) != code:
        code = flatter
    return code


def defined_names(text):
    """The macros, enumerators, tags and typedefs of a header."""
    code = bare_code(text).replace("\\\n", " ")
    names = set(re.findall(r"^\s*#\s*define\s+(\w+)", code, re.MULTILINE))
    code = re.sub(r"^\s*#.*", "", code, flags=re.MULTILINE)
    names.update(" ".join(tag) for tag in re.findall(r"\b(struct|union|enum)\s+(\w+)\s*\{", code))
    for body in re.findall(r"\benum\b[\w\s]*\{([^}]*)\}", code):
        names.update(re.findall(r"(?:^|,)\s*(\w+)", without_nested(r"\([^()]*\)", body)))
    for declaration in re.findall(r"\btypedef\b([^;]*);", without_nested(r"\{[^{}]*\}", code)):
        pointer = re.match(r"[\w\s*]*\(\s*\*\s*(\w+)", declaration)
        plain = without_nested(r"\([^()]*\)|\[[^][]*\]|\b__attribute__\b", declaration)
        names.update([pointer[1]] if pointer else re.findall(r"(\w+)\s*(?:,|$)", plain))
    return names


def names_defined_twice(tree):
    homes = defaultdict(list)
    for path, text in tree.items():
        for name in defined_names(text) if path.endswith(".h") else ():
            homes[name].append(path)
    return [f"{name} is defined in {' and '.join(paths)}" for name, paths in sorted(homes.items()) if len(paths) > 1]


def x86_outside_its_folders(tree):
    faults = [f"{path} includes {used}" for path, used in includes(tree)
              if is_under(used, ["guest/agent/x86_64"]) and not is_under(path, ["guest/agent"])]
    for path, text in tree.items():
        if is_under(path, X86_FOLDERS):
            continue
        code = bare_code(text)
        signs = ["assembly"] if path.endswith(".S") and INSTRUCTION.search(code) else X86_CODE.findall(code)
        signs += [name for _, name in included_names(text) if re.fullmatch(X86_HEADER, name)]
        if signs:
            faults.append(f"{path} has {', '.join(sorted(set(signs)))}")
    return faults


def php_outside_its_folders(tree):
    """Comments may name it, and so may a command's description, which is its manual page."""
    faults = []
    for path, text in tree.items():
        code = without_comments(text)
        if stage_of(path) == "cli":
            code = re.sub(rf"\.description =(?:\s*(?:{LITERAL}))+", "", code)
        if not is_under(path, PHP_FOLDERS) and (found := re.search(r"\w*(php|Php|PHP|zend|Zend|ZEND)\w*", code)):
            faults.append(f"{path} has {found[0]}")
    return faults


CHECKS = [includes_against_the_arrows, include_cycles, names_defined_twice, x86_outside_its_folders,
          php_outside_its_folders]

SOUND_TREE = {
    "base/text.h": "#define PL_WIDTH 80\ntypedef struct PlText PlText;",
    "data/calls.h": '#include "base/text.h"\ntypedef struct { enum { PL_FEW = MAX(1, PL_WIDTH) } n; } PlCalls;',
    "data/calls.c": '#include "data/calls.h"\n/* #include "cli/main.h", for PHP, in rax */\n#define PL_WIDTH 1',
    "data/csv.h": '#include "data/quote.h"',
    "data/quote.h": "#include <csv.h>",
    "analysis/fit.h": '#include "data/calls.h"\ntypedef int (*PlFit)(PlCalls *calls, int n);',
    "present/plot.h": '#include "analysis/fit.h"\nstruct PlText { int trip, graphPath; };',
    "capture/record.h": '#include "guest/wire/slab.h"\n#include "capture/x86_64/abi.h"\nchar *s = "X86 only";',
    "capture/x86_64/abi.h": "#include <Zydis/Zydis.h>\nenum { PL_RAX };",
    "capture/languages/table.c": 'const char *name = "php";',
    "guest/wire/slab.h": "",
    "guest/agent/ring.h": '#include "x86_64/cpu.h"\nvoid keep(int n) { __asm__ volatile("" : : "r"(n)); }',
    "guest/agent/x86_64/cpu.h": 'void spin(void) { __asm__("pause"); }',
    "guest/agent/x86_64/stubs.S": "mov %rax, %rbx",
    "guest/php/observer.c": "#include <php.h>",
    "present/page.S": '.globl page\npage:\n    .incbin "page.html"',
    "cli/cmd_run.c": 'PlCommand run = { .description = "Records C "\n"and PHP." };',
    "cli/main.h": '#include "capture/record.h"\n#include "present/plot.h"',
}


@pytest.mark.parametrize("check", CHECKS)
def test_the_source_keeps_the_rule(check):
    source = ROOT / "src"
    tree = {str(path.relative_to(source)): path.read_text() for path in sorted(source.rglob("*.[chS]"))}
    assert {stage_of(path) for path in tree} >= set(MAY_USE)
    faults = check(tree)
    assert not faults, "\n" + "\n".join(faults)


@pytest.mark.parametrize("check", CHECKS)
def test_a_sound_tree_passes(check):
    assert check(SOUND_TREE) == []


@pytest.mark.parametrize("check, path, text, expected", [
    (includes_against_the_arrows, "guest/agent/new.c", '#include "base/text.h"', "base/text.h"),
    (includes_against_the_arrows, "capture/new.c", '#include "guest/agent/ring.h"', "guest/agent/ring.h"),
    (includes_against_the_arrows, "capture/new.c", '#include "analysis/fit.h"', "analysis/fit.h"),
    (includes_against_the_arrows, "data/new.c", '#include "../capture/record.h"', "capture/record.h"),
    (includes_against_the_arrows, "analysis/new.c", "#  include <present/plot.h>", "present/plot.h"),
    (includes_against_the_arrows, "present/new.c", '#include "cli/main.h"', "cli/main.h"),
    (includes_against_the_arrows, "base/new.c", '#include "data/calls.h"', "data/calls.h"),
    (includes_against_the_arrows, "misc/new.c", "", "no stage"),
    (include_cycles, "base/text.c", '#include "data/calls.h"', "data/calls -> base/text"),
    (include_cycles, "base/text.c", '#include "analysis/fit.h"', "analysis/fit -> data/calls"),
    (names_defined_twice, "cli/new.h", "# define PL_WIDTH(x) x", "PL_WIDTH"),
    (names_defined_twice, "cli/new.h", "enum { PL_MANY = 2, PL_FEW };", "PL_FEW"),
    (names_defined_twice, "cli/new.h", "typedef union { struct { int a; } b; } PlCalls;", "PlCalls"),
    (names_defined_twice, "cli/new.h", "typedef double PlFit[2];", "PlFit"),
    (names_defined_twice, "cli/new.h", "typedef void PlText(int n, int m);", "PlText"),
    (names_defined_twice, "cli/new.h", "struct PlText { int n; };", "struct PlText"),
    (x86_outside_its_folders, "capture/new.c", "#include <Zydis/Zydis.h>", "Zydis"),
    (x86_outside_its_folders, "capture/new.c", "ZydisDecoder decoder;", "ZydisDecoder"),
    (x86_outside_its_folders, "guest/agent/new.c", '__asm__ volatile(""\n"pause");', "__asm__"),
    (x86_outside_its_folders, "guest/blocks/new.S", "done: ret", "assembly"),
    (x86_outside_its_folders, "analysis/new.c", "#include <immintrin.h>", "immintrin.h"),
    (x86_outside_its_folders, "analysis/new.c", "x = _mm256_add_pd(x, x);", "_mm256_add_pd"),
    (x86_outside_its_folders, "guest/agent/new.c", "pc = gregs[REG_RIP];", "RIP"),
    (x86_outside_its_folders, "capture/new.c", "kind = R_X86_64_GLOB_DAT;", "R_X86_64_GLOB_DAT"),
    (x86_outside_its_folders, "guest/php/new.c", '#include "guest/agent/x86_64/cpu.h"', "cpu.h"),
    (php_outside_its_folders, "guest/wire/new.h", "enum { PL_SITE_PHP };", "PL_SITE_PHP"),
    (php_outside_its_folders, "capture/new.c", 'load("http://host/libphp.so");', "libphp"),
    (php_outside_its_folders, "cli/new.c", 'say("install PHP");', "PHP"),
])
def test_a_planted_fault_is_found(check, path, text, expected):
    [fault] = check({**SOUND_TREE, path: text})
    assert expected in fault
