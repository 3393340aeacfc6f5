#!/usr/bin/env python3
"""Records the named profiles of this folder again, or all. Tests read them, and so take no timings."""
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
SERVICE, RECURSIONS = "tests/e2e/subjects/service.c", "tests/e2e/subjects/recursions.c"
# Each has its source with any flags, the options of `record`, and the program's arguments.
PROFILES = {
    "readings": ("examples/readings.c", "--keep 400", "60000"),
    "readings-simulated": ("examples/readings.c", "--simulate --keep 30", "5000"),
    "service": (SERVICE, "--keep 60 --every 1", "113"),
    "service-writing": (SERVICE, "--keep 60 --every 1", "113 w"),
    "service-whole": (SERVICE, "--keep 300 --every 1", "113"),
    "service-keys": (SERVICE, "--keep 100 --every 1", "113 k"),
    "service-both": (SERVICE, "--keep 100 --every 1", "113 b"),
    "service-larger": (SERVICE, "--keep 100 --every 1", "167 w"),
    "service-sweep": (SERVICE, "--keep 40 --each n=25,50,100,200,400", "{n}"),
    "import-old": ("examples/import.c", "--keep 100", ""),
    "import-new": ("examples/import.c -DBAD_HASH -Dchecksum=digest", "--keep 100", ""),
    "recursions": (RECURSIONS, "--every 1 --keep 400 -f split -f even -f compare", ""),
}

for name in sys.argv[1:] or PROFILES:
    source, options, arguments = PROFILES[name]
    program, profile = Path(source.split()[0]).stem, HERE / f"{name}.perflaw"
    profile.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["gcc", "-O2", "-g", f"-ffile-prefix-map={ROOT}=.", *source.split(), "-lm",
                        "-o", Path(scratch, program)], cwd=ROOT, check=True)
        subprocess.run([ROOT / "build/bin/perflaw", "record", *options.split(), "-o", profile, "--", f"./{program}",
                        *arguments.split()], cwd=scratch, check=True)
    with closing(sqlite3.connect(profile)) as database:
        database.executescript("UPDATE runs SET host = NULL, path = NULL; PRAGMA page_size = 1024; VACUUM")
