"""`doctor`: its verdicts on this machine, and on programs built in different ways."""
import os
import shutil
import subprocess

import pytest

from conftest import ROOT

SUBJECTS = ROOT / "tests/e2e/subjects"


def ways(perflaw, *words, **options):
    return {way["name"]: way for way in perflaw.json("doctor", *words, **options)["ways"]}


def test_each_way_is_tried_and_the_verdicts_agree_with_record(perflaw):
    found = ways(perflaw)
    anywhere = ["patching", "regions", "source", "blocks", "simulation", "php", "python", "java"]
    assert list(found) == [*anywhere, "sampling", "counters"]
    assert all(found[name]["machine"]["works"] for name in anywhere)
    for name in "patching", "regions", "php", "python", "java":
        assert found[name]["costs"]["measured"]["value"] > found[name]["costs"]["counted"]["value"]
    for name, options in ("sampling", ["--sample"]), ("counters", ["-m", "instructions"]):
        done = perflaw("record", *options, "-f", "malloc", "--", "true", status=None)
        assert found[name]["machine"]["works"] == (done.returncode == 0)
        assert found[name]["machine"].get("detail", "") in done.stderr


@pytest.mark.parametrize("flags, suited, remark", [
    (["-O0", "-g"], {"patching", "regions", "sampling", "counters"}, "-O0"),
    (["-O2", "-DPERFLAW_DISABLE", str(ROOT / "src/guest/blocks/x86_64/blocks.S")],
     {"patching", "blocks", "sampling", "counters"},
     "no debug information"),
    (["-O2", "-static"], {"sampling"}, "without -static"),
])
def test_a_binary_is_told_what_suits_it(perflaw, tmp_path, flags, suited, remark):
    subprocess.run(["gcc", *flags, f"-I{ROOT}/include", SUBJECTS / "regions.c", "-o", "program"],
                   cwd=tmp_path, check=True)
    found = ways(perflaw, "program")
    assert {name for name, way in found.items() if way["file"]["works"]} == suited | {"simulation"}
    assert remark in found["patching"]["file"]["detail"]


def test_a_php_script_is_sent_to_the_interpreter(perflaw):
    [section] = [part for part in perflaw("doctor", SUBJECTS / "scenes.php").stdout.split("\n\n") if part[:3] == "PHP"]
    assert "suits it" in section and "perflaw run -f CLASS::METHOD" in section


def test_a_machine_without_php_is_told_the_package(perflaw, tmp_path):
    php = ways(perflaw, shutil.which("true"), env={**os.environ, "PATH": str(tmp_path)})["php"]
    assert not php["machine"]["works"] and "php-cli" in php["machine"]["detail"] and not php["costs"]


def test_a_file_that_is_no_program_is_refused(perflaw):
    assert "LICENSE" in perflaw("doctor", ROOT / "LICENSE", status=2).stderr
