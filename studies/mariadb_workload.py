"""A MariaDB server on a Unix socket, and concurrent clients that insert, sort and search ranges."""
import getpass
import hashlib
import random
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from server import serving

CLIENTS, ROUNDS = 3, 700
TABLE_SIZES = [round(50 * 1.3 ** step) for step in range(26)]
INDEXED_ROWS = 100_000
MOST_RANGES = 900  # From 1,000 on, MariaDB turns an IN list into a subquery.
MOST_INSERTED = 2000


def command(server: Path, folder: Path) -> list[str]:
    return [str(server), "--no-defaults", f"--datadir={folder}", f"--socket={folder}/socket", "--skip-networking",
            "--skip-grant-tables", f"--user={getpass.getuser()}", "--default-storage-engine=MyISAM",
            "--max-heap-table-size=256M", f"--lc-messages-dir={server.parents[1]}/build/sql/share"]


@contextmanager
def mariadb(server: Path, *recorder: str) -> Iterator[Path]:
    """Yields the socket."""
    with tempfile.TemporaryDirectory() as name:
        log = Path(name, "log")
        with serving([*recorder, *command(server, log.parent)], log, lambda: "ready for conn" in log.read_text()):
            yield log.with_name("socket")


def ask(socket: Path, statements: str) -> bytes:
    return subprocess.run(["mariadb", "--no-defaults", f"--socket={socket}", "--batch", "--quick"], check=True,
                          input=statements.encode(), stdout=subprocess.PIPE).stdout


def tables() -> Iterator[str]:
    yield "CREATE DATABASE shop; USE shop"
    for size in TABLE_SIZES:
        yield f"CREATE TABLE items{size} SELECT seq AS id, MD5(seq) AS name FROM seq_1_to_{size}"
    yield f"CREATE TABLE orders (KEY (day)) SELECT seq AS day, CRC32(seq) AS price FROM seq_1_to_{INDEXED_ROWS}"


def queries(client: int, seed: int) -> Iterator[str]:
    chance = random.Random(f"{seed} {client}")

    def up_to(most: int) -> int:
        return round(2 * float((most / 2) ** chance.random()))

    yield f"USE shop; CREATE TABLE log{client} (id INT, note VARCHAR(40))"
    for _ in range(ROUNDS):
        yield f"SELECT id FROM items{chance.choice(TABLE_SIZES)} ORDER BY name"
        days = chance.sample(range(INDEXED_ROWS), up_to(MOST_RANGES))
        yield f"SELECT SUM(price) FROM orders WHERE day IN ({','.join(map(str, days))})"
        rows = (f"({i},'{chance.getrandbits(64):x}')" for i in range(up_to(MOST_INSERTED)))
        yield f"INSERT INTO log{client} VALUES {','.join(rows)}"
    yield f"CHECKSUM TABLE log{client}"


def serve_clients(server: Path, seed: int, *recorder: str) -> str:
    """Returns a digest of all the answers."""
    scripts = [";\n".join(queries(client, seed)) for client in range(CLIENTS)]
    with mariadb(server, *recorder) as socket, ThreadPoolExecutor(CLIENTS) as pool:
        ask(socket, ";\n".join(tables()))
        return hashlib.sha256(b"".join(pool.map(lambda script: ask(socket, script), scripts))).hexdigest()
