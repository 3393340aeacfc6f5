"""Where the system limits memory or forbids new code, the program runs and the user is told the true cause."""
import subprocess

import pytest
from subjects import build, functions

WORK = """#include <stdio.h>
__attribute__((noipa)) int work(int n) { return n * 3 + 12345; }
int main(int argc, char **argv) { printf("%d\\n", work(argc)); }
"""
UNDER_MDWE = """#include <sys/prctl.h>
#include <unistd.h>
int main(int argc, char **argv) { return prctl(65, 1, 0, 0, 0) ? 77 : execvp(argv[1], argv + 1); }
"""


def test_mdwe_is_named_as_the_cause(perflaw):
    program, guard = build(perflaw.folder, WORK), build(perflaw.folder, UNDER_MDWE, name="guard")
    if subprocess.run([guard, "true"]).returncode == 77:
        pytest.skip("PR_SET_MDWE came with Linux 6.3")
    done = perflaw("record", "-f", "work", "--", guard, program)
    assert done.stdout == "12348\n" and "PR_SET_MDWE" in done.stderr and "never called" not in done.stderr
    [skipped] = perflaw.json("info")["skipped"]
    assert skipped["name"] == "work" and "PR_SET_MDWE" in skipped["reason"]


def test_strict_overcommit_leaves_the_program_its_memory(perflaw):
    """The setting is the whole machine's, so perflaw is shown other files in a namespace of its own."""
    private = ["unshare", "--map-root-user", "--mount", "--ipc"]
    if subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs user namespaces")
    build(perflaw.folder, WORK)
    (perflaw.folder / "mode").write_text("2\n")
    (perflaw.folder / "meminfo").write_text("CommitLimit:    12582912 kB\nCommitted_AS:    4194304 kB\n")
    script = """mount --bind mode /proc/sys/vm/overcommit_memory && mount --bind meminfo /proc/meminfo &&
                exec "$0" record -f work -- sh -c './program && cat /proc/sysvipc/shm' """
    shown = subprocess.check_output([*private, "sh", "-c", script, perflaw.path], cwd=perflaw.folder, text=True)
    [segment] = shown.splitlines()[2:]
    assert 2**29 < int(segment.split()[3]) <= 2**30 and functions(perflaw)["work"]["calls"] == 1
