"""No process goes missing without a word, and no recording spoils another."""
import os
import subprocess

import pytest
from subjects import build, functions

WORK = """#include <stdio.h>
extern char **environ;
__attribute__((noipa)) int work(int n) { return n * 3 + 12345; }
int main(int argc, char **argv)
{
    for (char **entry = environ; argc > 1 && *entry; entry++)
        puts(*entry);
    return work(argc) == 0;
}
"""
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def record_both(perflaw, script):
    """Records the program once as it is, and then through the script."""
    build(perflaw.folder, WORK)
    done = perflaw("record", "-f", "work", "--", "sh", "-c", f"./program && {script}")
    assert functions(perflaw)["work"]["calls"] == 1 and "perflaw" not in done.stdout.replace(str(perflaw.folder), "")
    [note] = perflaw.json("info")["notes"]
    assert note in done.stderr
    return note


def test_a_lower_limit_on_address_space(perflaw):
    note = record_both(perflaw, "ulimit -v 1000000 && /usr/bin/env -i ./program show")
    assert "/usr/bin/env was not recorded, nor what it started" in note and "ulimit -v" in note


@needs_root
def test_another_user(perflaw):
    note = record_both(perflaw, "env -i /usr/bin/setpriv --reuid 65534 /usr/bin/env")
    assert "/usr/bin/env was not recorded" in note and "another user" in note


@needs_root
def test_chroot(perflaw):
    (perflaw.folder / "root").mkdir()
    build(perflaw.folder / "root", WORK, "gcc -O2 -static")
    note = record_both(perflaw, "env -i /usr/sbin/chroot root /program show")
    assert "/program was not recorded" in note and "chroot" in note


def test_a_static_program_is_named_once_with_its_count(perflaw):
    build(perflaw.folder, WORK, "gcc -O2 -static", name="fixed")
    note = record_both(perflaw, "./fixed && ./fixed")
    assert "fixed is statically linked" in note and "(2 times)" in note


def test_programs_that_are_not_found_or_are_recorded_get_no_note(perflaw):
    build(perflaw.folder, WORK)
    perflaw("record", "-f", "work", "--", "sh", "-c", "for i in $(seq 300); do env ./program; done; env absent; true")
    assert functions(perflaw)["work"]["calls"] == 300 and not perflaw.json("info")["notes"]


def test_a_profile_in_use_is_refused_and_a_finished_one_kept(perflaw):
    build(perflaw.folder, WORK)
    with subprocess.Popen([perflaw.path, "record", "-f", "work", "--", "sh", "-c", "./program; echo; read line"],
                          cwd=perflaw.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        refused = perflaw("record", "-f", "work", "--", "sh", "-c", "echo ran; ./program", status=125)
        assert "still recording" in refused.stderr and "-o" in refused.stderr and not refused.stdout
        perflaw("record", "-f", "work", "-o", "other.perflaw", "--", "./program")
        first.communicate(b"\n")
    assert first.returncode == 0 and functions(perflaw)["work"]["calls"] == 1
    perflaw("record", "-f", "work", "--", "sh", "-c", "./program; ./program")
    assert (functions(perflaw)["work"]["calls"], functions(perflaw, "calls.perflaw.old")["work"]["calls"]) == (2, 1)


def test_code_that_mono_compiled_is_not_patched(perflaw):
    build(perflaw.folder, WORK + "char mono_aot_file_info[8];\n")
    done = perflaw("record", "-f", "work", "--", "./program", status=None)
    assert "Mono's runtime decodes the calls" in done.stderr
