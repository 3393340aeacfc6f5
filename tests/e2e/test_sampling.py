import subprocess

import pytest
from whole_programs import build, by_name, folded, record_samples


def share(stacks, *names):
    """Of the samples, those whose stack has these functions side by side."""
    return sum(count for stack, count in stacks.items()
               if f";{';'.join(names)};" in f";{';'.join(stack)};") / sum(stacks.values())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_static_program_gets_whole_stacks_with_inlined_frames(perflaw, compiler):
    done = record_samples(perflaw, "--", build(perflaw, "service", "-static", compiler=compiler), 113)
    assert "only samples" in done.stderr
    stacks = folded(perflaw)
    assert share(stacks, "main", "handle", "parse", "find_key", "spin") > 0.15
    assert share(stacks, "_start") > 0.9
    graph = perflaw.json("graph")
    assert graph["source"] == "samples" and by_name(graph)["spin"]["is_inlined"]
    assert "spin (inlined)" in perflaw("graph").stdout


def test_stacks_pass_through_measured_calls(perflaw):
    record_samples(perflaw, "--every", "1", "--", build(perflaw, "service"), 113)
    assert share(folded(perflaw), "main", "handle") > 0.7
    assert by_name(perflaw.json("graph", "--no-laws"))["handle"]["calls"] == 300


def test_shows_what_the_probes_took(perflaw):
    def probes_share(*options):
        record_samples(perflaw, *options, "--", "./unruly", "tiny")
        caller = by_name(perflaw.json("graph", "--samples"))["call_tiny"]
        return caller["probe_ns"] / caller["total_ns"]

    build(perflaw, "unruly")
    assert probes_share("-f", "main") < 0.05
    assert probes_share("-f", "tiny") > 0.2
    assert "The probes took" in perflaw("graph").stdout


def test_assembly_in_a_forked_child_keeps_its_callers(perflaw):
    record_samples(perflaw, "--", "sh", "-c", build(perflaw, "unruly") + " fork; true")
    assert share(folded(perflaw), "main", "call_bare", "bare") > 0.6


def test_a_frame_with_untouched_pages_keeps_its_callers(perflaw):
    record_samples(perflaw, "--", build(perflaw, "unruly", "-fno-stack-clash-protection"), "large")
    assert share(folded(perflaw), "run_large_frame", "spin_in_large_frame") > 0.5


def test_unwinds_from_the_vdso(perflaw):
    record_samples(perflaw, "--", build(perflaw, "unruly"), "clock")
    assert share(folded(perflaw), "main", "read_clock") > 0.6


def test_a_refusal_names_the_setting_and_runs_nothing(perflaw):
    done = subprocess.run([build(perflaw, "unruly"), "forbid", perflaw.path, "record", "--sample", "--", "echo", "ran"],
                          cwd=perflaw.folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (125, "")
    assert "kernel.perf_event_paranoid" in done.stderr
