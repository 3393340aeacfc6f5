"""Fortran's names and features, as gfortran compiles them."""
import shutil

import pytest
from conftest import Perflaw
from subjects import build, functions, rows

BUILDS = ["-O2 -g -fno-inline -fno-ipa-cp", "-O3 -gdwarf-4 -fno-inline -fno-ipa-cp -no-pie", "-O0 -g"]
CONTEXT = ("function", "weight", "time", "sys.", "call.", "calls(", "run.", "size(run.", "distance(")

pytestmark = pytest.mark.skipif(not shutil.which("gfortran"), reason="needs gfortran")


class Recording:
    def __init__(self, folder, flags):
        self.perflaw = Perflaw(folder)
        self.is_optimised = "-O0" not in flags
        self.knows_rank = "-gdwarf-4" not in flags
        self.program = build(folder, "features.f90", f"gfortran {flags}")
        self.warnings = self.perflaw("record", "-f", "model::*", "-f", "scale_rows", "-f", "driver::helper",
                                     "--every", "1", "--", self.program).stderr

    def features(self, function):
        return [{name: value for name, value in row.items() if not name.startswith(CONTEXT) or name == "weight_of"}
                for row in rows(self.perflaw, function)]

    def listed(self, pattern):
        return [line.split("  ")[0] for line in self.perflaw("list", self.program, pattern).stdout.splitlines()]


@pytest.fixture(scope="module", params=BUILDS)
def recording(request, tmp_path_factory):
    return Recording(tmp_path_factory.mktemp("fortran"), request.param)


def test_arrays_have_sizes_while_they_have_data(recording):
    assert recording.features("model::arrays") == [
        {"size(line)": 5, "size(box)": 24, "size(box,1)": 2, "size(box,2)": 3, "size(box,3)": 4},
        {"size(line)": 0, "size(box)": 16, "size(box,1)": 2, "size(box,2)": 2, "size(box,3)": 4, "size(owned)": 7,
         "size(alias)": 8, "size(maybe)": 10}]
    assert recording.features("model::any_rank") == [{"size(values)": size} if recording.knows_rank else {}
                                                     for size in (1, 10, 24)]


def test_scalars_by_reference_by_value_and_absent(recording):
    always = {"n": 2, "scale": 1.5, "copy": -3, "weight_of": 4.5, "last": 7}
    assert recording.features("model::scalars") == [{**always, "flag": 1},
                                                    {**always, "flag": 0, "maybe": 5, "maybe_copy": 6}]


def test_strings_have_lengths_and_a_letter_is_a_label(recording):
    assert recording.features("model::strings") == [{"len(text)": 3, "side": "L"},
                                                    {"len(text)": 0, "side": "R", "len(grown)": 5, "len(maybe)": 6}]


def test_derived_types(recording):
    assert recording.features("model::derived") == [
        {"mesh.steps": 0, "sum(mesh.halo)": 0, "mesh.halo(-1)": 0, "mesh.halo(0)": 0},
        {"mesh.steps": 2, "size(mesh.cells)": 6, "size(mesh.field)": 15, "size(mesh.field,1)": 3,
         "size(mesh.field,2)": 5, "len(mesh.title)": 4, "sum(mesh.halo)": 15, "mesh.halo(-1)": 7, "mesh.halo(0)": 8,
         "mesh.limit": 9}]


def test_a_class_shows_its_type_and_the_components_of_that(recording):
    assert recording.features("model::polymorphic") == [
        {"type(figure)": "circle", "figure.id": 1, "figure.radius": 2.5, "type(figures)": "circle", "size(figures)": 3},
        {"type(figure)": "prism", "figure.id": 3, "figure.sides": 4, "figure.height": 5, "type(figures)": "polygon",
         "size(figures)": 1}]


def test_module_variables_and_common_blocks(recording):
    assert recording.features("model::globals") == [
        {"::model::level": 3, "size(::model::table)": 10, "size(::model::table,1)": 2, "size(::model::table,2)": 5}]
    assert recording.features("scale_rows") == [{"m": 3, "lda": 6, "::first": 1, "::passes": 2}]


def test_private_and_contained_procedures(recording):
    assert recording.features("model::repeated") == [{"size(values)": 10, "rounds": 4, "stride": 2},
                                                     {"size(values)": 9, "rounds": 5, "stride": 4}]
    assert recording.features("model::host::helper") == [{"depth": 4}, {"depth": 5}]
    assert recording.features("driver::helper") == [{"size(items)": 2}]


def test_source_names_in_any_case(recording):
    for pattern in "arrays", "ARRAYS", "Model::Arrays", "model::arr*", "__model_MOD_arrays":
        assert recording.listed(pattern) == ["model::arrays"]
    for pattern in "scale_rows", "Scale_Rows", "scale_rows_":
        assert recording.listed(pattern) == ["scale_rows"]
    assert recording.listed("HELPER") == ["driver::helper", "model::host::helper"]
    assert recording.listed("Driver") == recording.listed("MAIN__") == ["driver"]


def test_only_an_unoptimised_build_is_warned_of(recording):
    assert ("-O0" in recording.warnings) != recording.is_optimised
    assert "debug information" not in recording.warnings


def test_features_by_name(recording, tmp_path):
    perflaw = Perflaw(tmp_path)
    wanted = {"SIZE(Mesh%Field, 2)": 5, "mesh%halo(-1)": 7, "len(mesh%title)": 4, "::Level": 3}
    wrong = {"size(mesh%cells,2)": "with that dimension", "mesh%cells(1)": "takes a subscript",
             "mesh%halo(-2)": "from -1 up"}
    done = perflaw("record", "-f", "derived", *(f"--feature={name}" for name in {**wanted, **wrong}), "--",
                   recording.program)
    assert wanted.items() <= rows(perflaw, "model::derived")[1].items()
    for name, complaint in wrong.items():
        assert any(name in line and complaint in line for line in done.stderr.splitlines())


def test_a_library_in_c_answers_to_fortrans_name(perflaw, tmp_path):
    program = build(tmp_path, """
        __attribute__((noipa)) void dscal_(int *n) { ++*n; }
        __attribute__((noipa)) void other(int *n) { --*n; }
        int main(void) { int n = 0; dscal_(&n); other(&n); return n; }""")
    perflaw("record", "-f", "DSCAL", "--", program)
    assert functions(perflaw)["dscal_"]["calls"] == 1
    perflaw("list", program, "OTHER", status=2)


def test_integers_are_read_without_debug_information(perflaw, tmp_path):
    perflaw("record", "-f", "SCALE_ROWS", "--", build(tmp_path, "features.f90", "gfortran -O2 -fno-inline -fPIC"))
    [call] = rows(perflaw, "scale_rows")
    assert {name: value for name, value in call.items() if name.startswith("arg")} == {"arg1": 3}
