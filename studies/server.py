"""Runs a server, recorded or not, for as long as its clients need it."""
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from study import Word


@contextmanager
def serving(command: Sequence[Word], log: Path, is_ready: Callable[[], object]) -> Iterator["subprocess.Popen[bytes]"]:
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=log.parent, stdout=output, stderr=output, start_new_session=True)
    try:
        while not is_ready():
            if process.poll() is not None:
                sys.exit(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.005)
        yield process
    finally:
        if process.poll() is None:
            os.kill(process.pid, signal.SIGTERM)  # A recorder passes it on.
            process.wait()
