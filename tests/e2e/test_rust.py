"""Rust's names and features, from each rustc at hand: Debian's, and any other that is first on PATH."""
import shutil
import subprocess

import pytest
from conftest import Perflaw
from subjects import PROGRAMS, build, functions, rows

COMPILERS = sorted({path for path in (shutil.which("rustc", path="/usr/bin"), shutil.which("rustc")) if path})
BUILDS = [f"{rustc} --edition 2021 -g {flags}" for rustc in COMPILERS
          for flags in ("-C opt-level=3", "-C opt-level=2 -C symbol-mangling-version=v0", "-C opt-level=0")]
CONTEXT = ("function", "weight", "time", "sys.", "call.", "calls(", "run.", "size(run.")

pytestmark = pytest.mark.skipif(not COMPILERS, reason="needs rustc")


class Recording:
    def __init__(self, folder, command):
        self.perflaw = Perflaw(folder)
        self.is_optimised = "opt-level=0" not in command
        self.program = build(folder, "features.rs", command)
        patterns = ["collections", "wrappers", "enums", "by_value", "views", "dynamic", "sum_*", "promoted", "generic",
                    "enqueue", "captures::*"]
        self.warnings = self.perflaw("record", *(f"-ffeatures::{name}" for name in patterns), "-f", "Table::sum_*",
                                     "--every", "1", "--", self.program).stderr

    def features(self, function):
        return [{name: value for name, value in row.items() if not name.startswith(CONTEXT)}
                for row in rows(self.perflaw, f"features::{function}")]

    def listed(self, pattern):
        return [line.split("  ")[0] for line in self.perflaw("list", self.program, pattern).stdout.splitlines()]


@pytest.fixture(scope="module", params=BUILDS)
def recording(request, tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("rust"), request.param)


def test_collections_have_lengths(recording):
    first = {"name": 2, "list": 3, "map": 4, "set": 5, "tree": 60, "sorted": 7, "queue": 8, "links": 9, "heap": 10,
             "path": 11, "text": 12}
    assert recording.features("collections") == [{f"len(all.{field})": length for field, length in lengths.items()}
                                                 for lengths in (first, {**first, "queue": 9, "text": 13})]


def test_wrappers_stand_for_what_they_hold(recording):
    always = {"len(all.shared)": 2, "len(all.locked)": 3, "all.boxed": 4, "len(all.slice)": 5, "all.cell": -9,
              "all.count": 10, "all.level": 11, "all.height.0": 12, "all.pair.0": 13, "all.pair.1": ord("A")}
    assert recording.features("wrappers") == [{**always, "len(all.word)": 6, "all.limit": 7, "len(all.title)": 8},
                                              always]


def test_an_enum_is_a_label_and_its_live_variant_is_read(recording):
    assert recording.features("enums") == [
        {"shape": "Point", "job": "Sort", "job.Sort.rows": 5, "outcome": "Ok", "outcome.Ok": 6, "quiet": 1},
        {"shape": "Polygon", "len(shape.Polygon)": 3, "job": "Move", "job.Move.0": -1, "job.Move.1": 2,
         "outcome": "Err", "outcome.Err": 1, "quiet": 0},
        {"shape": "Hidden", "job": "Quit", "outcome": "Ok", "outcome.Ok": 0, "quiet": 1}]


def test_arguments_in_registers_and_on_the_stack(recording):
    assert recording.features("by_value") == [{
        "small.a": 1, "small.b": 2, "mixed.flag": 3, "mixed.wide": 4, "limit": 5, "scale": 6.5, "len(owned)": 7,
        "len(text)": 8, "last": 9}]
    assert recording.features("views") == [
        {"len(path)": 2, "len(rest)": 3, "span.start": 5, "span.end": 9, "distance(span.start,span.end)": 4}]


def test_trait_objects_show_their_type_and_its_fields(recording):
    assert recording.features("dynamic") == [
        {"type(plain)": "features::Square", "plain.side": 2, "type(shared)": "features::Strip", "len(shared.cells)": 5},
        {"type(plain)": "features::Strip", "len(plain.cells)": 3, "type(shared)": "features::Square", "shared.side": 4}]


@pytest.mark.parametrize("function, needed, possible", [
    ("promoted", {"len(items)": 3, "most": 2}, {"_unused": 1}),
    ("Table::sum_values", {"len(self.values)": 3}, {"len(self.keys)": 2, "len(self.extra)": 4}),
    ("Table::sum_extra", {"len(self.extra)": 4}, {"len(self.keys)": 2, "len(self.values)": 3}),
    ("sum_keys", {"len(table.keys)": 2}, {"len(table.values)": 3, "len(table.extra)": 4}),
])
def test_fields_that_are_passed_in_place_of_a_reference_keep_their_names(recording, function, needed, possible):
    [found] = recording.features(function)
    assert needed.items() <= found.items() <= {**needed, **possible}.items()


def test_a_closure_has_what_it_captured_where_that_is_sure(recording):
    [name] = [name for name in functions(recording.perflaw) if name.startswith("features::captures::")]
    [found] = recording.features(name.removeprefix("features::"))
    assert found == ({"extra": 7} if recording.is_optimised else
                     {"extra": 7, "len(items)": 5, "skip": 2, "distance(extra,skip)": -5})


def test_statics(recording):
    assert recording.features("enqueue") == [{"::features::BACKLOG": 0}, {"::features::BACKLOG": 4}]


def test_a_generic_name_takes_in_every_instance(recording):
    assert sum(function["calls"] for name, function in functions(recording.perflaw).items() if "generic" in name) == 2


def test_only_a_debug_build_is_warned_of(recording):
    assert ("opt-level 0" in recording.warnings and "--release" in recording.warnings) != recording.is_optimised
    assert "-O0" not in recording.warnings and "debug information" not in recording.warnings


def test_a_method_is_named_by_its_type_or_its_trait(recording):
    square, strip = (f"<features::{name} as features::Area>::area" for name in ("Square", "Strip"))
    for pattern in "Square::area", "features::Square::area", "<Square as Area>::area", square, "Square::*":
        assert recording.listed(pattern) == [square]
    assert recording.listed("area") == recording.listed("Area::area") == [square, strip]
    assert recording.listed("Table::sum_values") == ["features::Table::sum_values"]


def test_features_by_name(recording, tmp_path):
    perflaw = Perflaw(tmp_path)
    wanted = {"len( all.shared )": 2, "all.height . 0": 12, "*all.boxed": 4, "::BACKLOG": 0}
    perflaw("record", "-f", "wrappers", *(f"--feature={name}" for name in wanted), "--", recording.program)
    assert wanted.items() <= rows(perflaw, "features::wrappers")[0].items()


def test_advice_is_in_rusts_terms(perflaw, tmp_path):
    subprocess.run([COMPILERS[-1], "--edition", "2021", "-O", PROGRAMS / "features.rs"], cwd=tmp_path, check=True)
    assert "`debug = true` under [profile.release]" in perflaw("record", "-f", "enqueue", "--", "./features").stderr


def test_the_standard_librarys_work_is_charged_to_its_caller(perflaw, tmp_path):
    program = build(tmp_path, """
        #[inline(never)]
        fn median(items: &mut Vec<u64>) -> u64 {
            items.sort_unstable_by_key(|item| item % 1009);
            items[items.len() / 2]
        }
        fn main() { println!("{}", median(&mut (0..100_000).map(|i| i * 7919).collect())); }
        """, f"{COMPILERS[-1]} -O -g")
    perflaw("record", "--simulate", "--", program)
    first = perflaw.json("infer")["findings"][0]
    assert first["function"] == "program::median" and first["inside"].startswith("core::slice::sort")
