"""Made-up inputs of any size for scale.py: programs, profiles, tables and law files."""
import csv
import json
import random
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import Iterable, Sequence

SAMPLE = Path(__file__).resolve().parents[1] / "tests/data/version-1-sampled.perflaw"
METRIC, NUMBER, CALLER = 0, 1, 3
# Enough for `explain` to compare two runs' quantiles.
STORED_CALLS = 24


def function_name(index: int) -> str:
    return f"module::handler_{index}"


def write_program(path: Path, functions: int) -> None:
    """Runs every function under one return address: through a pointer, a jump to a pointer, and direct jumps."""
    def function(name: str, *lines: str) -> str:
        return "\n".join([f".globl {name}\n.type {name},@function\n.p2align 4\n{name}:\n.cfi_startproc", *lines,
                          f".cfi_endproc\n.size {name},.-{name}\n"])

    work = "lea 1(%rdi),%rax\nimul %rax,%rax"
    parts = [function("shared", work, "ret"), function("through_pointer", work, "jmp *%rsi"),
             function("by_number", work, *(f"cmp ${i},%edi\nje f{i}" for i in range(functions)), "ret")]
    parts += [function(f"f{i}", work, "jmp shared" if i % 2 else "ret") for i in range(functions)]
    parts += [".data\n.globl table\ntable:", *(f".quad f{i}" for i in range(functions))]
    path.with_suffix(".s").write_text("\n".join([*parts, '.section .note.GNU-stack,"",@progbits\n']))
    path.with_suffix(".c").write_text(f"""
        typedef long Handler(long);
        extern Handler *table[], by_number;
        long through_pointer(long, Handler *);
        int main(void) {{
            for (long i = 0; i < {functions}; i++)
                table[i](i), through_pointer(i, table[i]), by_number(i);
        }}""")
    subprocess.run(["gcc", "-O1", "-o", path, path.with_suffix(".c"), path.with_suffix(".s")], check=True)


def packed(values: Iterable[int]) -> bytes:
    """Whole numbers from 0 up, as src/data/profile/packing.h describes."""
    result = bytearray()
    for value in values:
        code = 2 * value + 2
        while code >= 0x80:
            result.append(code & 0x7f | 0x80)
            code >>= 7
        result.append(code)
    return bytes(result)


class Profile:
    """Fills an emptied copy of the stored sample."""

    def __init__(self, path: Path) -> None:
        path.write_bytes(SAMPLE.read_bytes())
        self.database = sqlite3.connect(path)
        self.chance = random.Random(path.name)
        self.functions = 0
        for table in "functions", "columns", "labels", "calls", "arcs", "frames":
            self.database.execute(f"DELETE FROM {table}")

    def add(self, name: str, callers: Sequence[str], ns: float, features: Sequence[str] = (),
            stored: int = STORED_CALLS) -> None:
        """Each caller makes STORED_CALLS calls. Only the first feature varies."""
        run, calls, key = self.database.executemany, STORED_CALLS * len(callers), self.functions
        self.functions += 1
        run("INSERT INTO functions VALUES (?, ?, 'made_up.c:1', NULL, ?, ?, 0, ?, 1, NULL)",
            [(key, name, calls, calls, calls * ns)])
        columns = [("time", METRIC), ("caller", CALLER), *((feature, NUMBER) for feature in features)]
        run("INSERT INTO columns VALUES (?, ?, ?, ?, 1)", [(key, i, *column) for i, column in enumerate(columns)])
        run("INSERT INTO labels VALUES (?, 1, ?, ?)", [(key, i, caller) for i, caller in enumerate(callers)])
        run("INSERT INTO arcs VALUES (NULL, ?, ?, NULL, ?, ?, ?, 0)",
            [(caller, name, STORED_CALLS, STORED_CALLS, STORED_CALLS * ns) for caller in callers])
        constants = packed(range(1, len(features)))
        for slot in range(stored):
            size = self.chance.randrange(1, 1000)
            cost = round(ns * (size / 500 if features else 1) * self.chance.uniform(0.98, 1.02))
            row = packed([cost, slot % len(callers), *([size] if features else [])]) + constants
            run("INSERT INTO calls VALUES (?, ?, ?, ?, 0, ?)", [(key, slot, slot, max(calls // stored, 1), row)])

    def add_stack(self, depth: int, name: str) -> None:
        """At depth 0, or at depth 1 under the first frame."""
        self.database.execute("INSERT INTO frames SELECT ifnull(max(id) + 1, 0), ?, ?, NULL, 0, 1 FROM frames",
                              (depth - 1, name))

    def close(self) -> None:
        self.database.commit()
        self.database.close()


def write_broad_profile(path: Path, functions: int, shared_ns: float) -> None:
    """main calls every handler, and every handler calls one shared function. One in a hundred has a feature."""
    names = [function_name(i) for i in range(functions)]
    with closing(Profile(path)) as profile:
        profile.add("main", ["start"], functions * (shared_ns + 2000))
        profile.add("shared", names, shared_ns, ["n"], stored=functions)
        profile.add_stack(0, "main")
        for i, name in enumerate(names):
            profile.add(name, ["main"], shared_ns + 1000, [] if i % 100 else ["n"])
            profile.add_stack(1, name)


def write_deep_profile(path: Path, functions: int, last_ns: float) -> None:
    """Each function calls the next."""
    with closing(Profile(path)) as profile:
        for i in range(functions):
            profile.add(function_name(i), [function_name(i - 1)], last_ns + functions - i)


def write_sparse_profile(path: Path, functions: int) -> None:
    """Each function has 200 features of its own."""
    with closing(Profile(path)) as profile:
        profile.add("main", ["start"], functions * 6000)
        for i in range(functions):
            profile.add(function_name(i), ["main"], 5000, [f"state_{i}.field_{k}" for k in range(200)], stored=200)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(header)
        writer.writerows(rows)


def write_wide_table(path: Path, columns: int) -> None:
    """The cost follows the first column. Of the rest, some are elements of arrays that hold garbage."""
    chance = random.Random(path.name)
    names = [f"state.array_{i}[0]" if i % 10 == 9 else f"state.field_{i}" for i in range(columns)]
    rows = ([chance.randrange(-2**31, 2**31) if "[" in name else chance.randrange(1, 1000) for name in names]
            for _ in range(40))
    write_table(path, ["time", *names], ([round(50 * row[0] * chance.uniform(0.95, 1.05)), *row] for row in rows))


def write_long_table(path: Path, rows: int) -> None:
    """Nearly every row has a label of its own."""
    chance = random.Random(path.name)
    sizes = (chance.randrange(1, 1000) for _ in range(rows))
    write_table(path, ["time", "n", "key"],
                ([round(50 * n * chance.uniform(0.95, 1.05)), n, f"key_{chance.getrandbits(32)}"] for n in sizes))


def write_laws(path: Path, laws: int, ns: int) -> None:
    path.write_text("".join(f"{function_name(i)}.time\n  seen n in 1..1000, 8 calls\n  {ns}ns * n ±5%\n"
                            for i in range(laws)))


def write_calls_of_laws(path: Path, laws: int, first: int = 0) -> None:
    write_table(path, ["function", "n", "time"],
                ([function_name(first + i), n, 50 * n] for i in range(laws) for n in range(100, 900, 100)))


def write_hyperfine_results(path: Path, commands: int) -> None:
    results = [{"command": f"grep word_{i}", "times": [0.01, 0.011], "parameters": {"word": f"word_{i}"}}
               for i in range(commands)]
    path.write_text(json.dumps({"results": results}))
