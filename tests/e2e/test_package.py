"""The Debian package, made from the build under test and unpacked outside the checkout."""
import subprocess
from pathlib import Path

from subjects import build

SOURCE = """
#include <perflaw.h>
#include <stdlib.h>
__attribute__((noipa)) void reserve(long n) { void *volatile p = malloc(24 * n + 8); free(p); }
int main(void) {
    for (long n = 1; n <= 200; n++) {
        perflaw_region region = perflaw_begin("twice");
        perflaw_number(region, "rows", n);
        reserve(n), reserve(n);
        perflaw_end(region);
    }
}
"""


def output(*words, **options):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def test_unpacked_package_runs_the_main_job(perflaw, tmp_path):
    output("cpack", "--config", Path(perflaw.path).parents[1] / "CPackConfig.cmake", cwd=tmp_path, umask=0o077)
    [package] = tmp_path.glob("*.deb")
    assert "libglib2.0-0" in output("dpkg-deb", "--field", package, "Depends")
    entries = [line.split() for line in output("dpkg-deb", "--contents", package).splitlines()]
    assert {(mode, owner) for mode, owner, *_ in entries} == {
        (mode, "root/root") for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--")}

    output("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    for path in ("share/man/man1/perflaw-run.1.gz", "share/bash-completion/completions/perflaw",
                 "share/zsh/vendor-completions/_perflaw", "share/doc/perflaw/copyright", "lib/perflaw/perflaw-php.so",
                 "lib/perflaw/perflaw-python.so", "lib/perflaw/perflaw-java.so", "lib/perflaw/perflaw-instrument"):
        assert (usr / path).is_file()

    flags = output("pkg-config", "--cflags", "--libs", "perflaw", "perflaw-blocks",
                   env={"PKG_CONFIG_LIBDIR": usr / "lib/pkgconfig"})
    program = build(tmp_path, SOURCE, libraries=flags)
    perflaw.path = usr / "bin/perflaw"
    laws = perflaw("run", "-f", "reserve", "-f", "twice", "-m", "alloc,blocks", "--", program).stderr
    assert "8B + 24B * n" in laws and "16B + 48B * rows" in laws and "reserve.blocks" in laws
    assert "valgrind" in output("dpkg-deb", "--field", package, "Recommends")
    assert "reserve.instructions" in perflaw("run", "--simulate", "-f", "reserve", "--", program).stderr
