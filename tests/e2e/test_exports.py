"""Each export is read back by the tool that it is for."""
import re

import pytest
from whole_programs import build, by_name, folded, record_samples, tool

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


@pytest.fixture
def graph(perflaw):
    perflaw("record", "--every", "1", "--", build(perflaw, "callers"))
    return perflaw.json("graph", "--no-laws")


def pprof_top(perflaw, *options):
    text = tool(perflaw, "go", "tool", "pprof", "-top", "-nodefraction=0", *options, "out.pb.gz")
    return {name: (float(own), float(total))
            for own, total, name in re.findall(r"^ *([\d.]+)\w* +\S+% +\S+% +([\d.]+)\w* +\S+% +(\S+)", text, re.M)}


def test_pprof_has_times_counts_and_features(perflaw, graph):
    perflaw("export", "--format", "pprof", "-o", "out.pb.gz")
    top, functions = pprof_top(perflaw, "-unit=ns"), by_name(graph)
    for name in "work", "compare", "sorter", "main":
        assert top[name] == pytest.approx((functions[name]["self_ns"], functions[name]["total_ns"]),
                                          abs=0.005 * graph["total_ns"])
    # Calls are shared among stacks in proportion to time, so a few can be lost to rounding.
    assert pprof_top(perflaw, "-sample_index=calls")["jumper"][0] == pytest.approx(300, rel=0.05)
    labelled = pprof_top(perflaw, "-sample_index=calls", "-tagfocus=turns=5001count")
    assert labelled["work"][0] == pytest.approx(300, rel=0.05)


def test_folded_stacks_draw_a_flame_graph(perflaw, graph):
    stacks = folded(perflaw)
    assert sum(stacks.values()) == pytest.approx(graph["total_ns"], rel=0.005)
    assert sum(ns for stack, ns in stacks.items() if stack[-1] == "work") == pytest.approx(
        by_name(graph)["work"]["self_ns"], rel=0.01)
    assert folded(perflaw, "-o", "-") == stacks
    assert any(stack[-3:] == ("worker", "jumper", "work") for stack in stacks)
    perflaw("export", "--format", "folded", "-o", "out.folded")
    assert "<title>compare (" in tool(perflaw, "perl", FLAMEGRAPH, "out.folded")


def test_callgrind_annotate_shows_times_and_counts(perflaw, graph):
    perflaw("export", "--format", "callgrind", "-o", "out.callgrind")
    text = tool(perflaw, "callgrind_annotate", "--auto=no", "--tree=caller", "--threshold=100", "out.callgrind")
    own = re.search(r"^ *([\d,]+) .*\* .*callers\.c:work$", text, re.M)
    assert int(own[1].replace(",", "")) == pytest.approx(by_name(graph)["work"]["self_ns"], abs=1)
    assert re.search(r"< .*callers\.c:descend \(70x\)", text)


def test_samples_reach_every_reader(perflaw):
    record_samples(perflaw, "--", build(perflaw, "service"), 60)
    count = sum(folded(perflaw).values())
    assert count == perflaw.json("graph", "--no-laws")["sampled"]["samples"]
    assert sum(folded(perflaw, "--from", "probes").values()) > 1000 * count
    perflaw("export", "--format", "pprof", "-o", "out.pb.gz")
    assert sum(own for own, _ in pprof_top(perflaw, "-sample_index=samples").values()) == count
    assert "spin (inline)" in tool(perflaw, "go", "tool", "pprof", "-top", "out.pb.gz")
    perflaw("export", "--format", "callgrind", "--from", "samples", "-o", "out.callgrind")
    assert "service.c:spin" in tool(perflaw, "callgrind_annotate", "--auto=no", "out.callgrind")


def test_errors_name_the_fix(perflaw):
    perflaw("record", "--no-sample", "--", build(perflaw, "callers"))
    assert "--sample" in perflaw("export", "--format", "folded", "--from", "samples", status=2).stderr
    assert "probes or samples" in perflaw("export", "--format", "pprof", "--from", "both", status=2).stderr
