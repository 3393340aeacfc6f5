"""End-to-end tests drive the command named by $PERFLAW, as a user would."""
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from browser import chromium, page  # noqa: F401 (fixtures)

ROOT = Path(__file__).resolve().parents[2]

# A shell's background job ignores these, and would pass that on to the programs that tests interrupt.
for inherited in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
    if signal.getsignal(inherited) == signal.SIG_IGN:
        signal.signal(inherited, signal.SIG_DFL)


class Perflaw:
    """Runs the command in a scratch folder and checks its exit status."""

    def __init__(self, folder):
        self.path = str(Path(os.environ.get("PERFLAW", ROOT / "build/bin/perflaw")).resolve())
        self.folder = folder

    def __call__(self, *words, status=0, **options):
        done = subprocess.run([self.path, *map(str, words)], cwd=self.folder, capture_output=True, text=True,
                              timeout=300, **options)
        assert status is None or done.returncode == status, done.stderr
        return done

    def json(self, command, *words, **options):
        return json.loads(self(command, "--json", *words, **options).stdout)


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Keeps the tests out of the user's cache."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def perflaw(tmp_path):
    return Perflaw(tmp_path)
