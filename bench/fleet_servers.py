"""Starts Debian's clickhouse-server on loopback, with a configuration and a folder of its own."""
import os
import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

CLUSTER = "pair"
USER, PASSWORD = "wanda", "s3cret&pass"

CONFIG = """<yandex>
  <logger><level>warning</level><log>{folder}/log</log></logger>
  <listen_host>127.0.0.1</listen_host>
  <http_port>{http}</http_port>
  <tcp_port>{tcp}</tcp_port>
  <path>{folder}/data/</path>
  <users_config>{folder}/users.xml</users_config>
  <mark_cache_size>100000000</mark_cache_size>
  <keep_alive_timeout>3</keep_alive_timeout>
  <remote_servers><{cluster}>{shards}</{cluster}></remote_servers>
</yandex>"""
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
ACCOUNT = ("<{0}><password>{1}</password><profile>{2}</profile><quota>default</quota>"
           "<networks><ip>127.0.0.1</ip></networks></{0}>")
USERS = f"""<yandex>
  <profiles>
    <default>
      <max_threads>1</max_threads>
      <background_pool_size>2</background_pool_size>
      <background_schedule_pool_size>1</background_schedule_pool_size>
      <connect_timeout_with_failover_ms>5000</connect_timeout_with_failover_ms>
    </default>
    <reader><readonly>1</readonly></reader>
    <lenient><skip_unavailable_shards>1</skip_unavailable_shards></lenient>
  </profiles>
  <users>
    {ACCOUNT.format("default", "", "default")}
    {ACCOUNT.format(USER, PASSWORD.replace("&", "&amp;"), "default")}
    {ACCOUNT.format("reader", "", "reader")}
    {ACCOUNT.format("lenient", "", "lenient")}
  </users>
  <quotas><default/></quotas>
</yandex>"""


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


class Server:
    def __init__(self, folder: Path, http: int, tcp: int, shard_ports: list[int]):
        self.folder, self.port = folder, http
        self.process: subprocess.Popen[bytes] | None = None
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "users.xml").write_text(USERS)
        (folder / "config.xml").write_text(CONFIG.format(
            folder=folder, http=http, tcp=tcp, cluster=CLUSTER, shards="".join(map(SHARD.format, shard_ports))))

    def url(self, database: str, selection: str = "") -> str:
        return f"clickhouse://127.0.0.1:{self.port}/{database}{'?' if selection else ''}{selection}"

    def sql(self, query: str, data: bytes | None = None) -> str:
        target = f"http://127.0.0.1:{self.port}/" + ("?" + urllib.parse.urlencode({"query": query}) if data else "")
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    target, data or query.encode(), timeout=1800) as answer:
                return str(answer.read().decode().strip())
        except urllib.error.HTTPError as error:
            raise RuntimeError(error.read().decode()) from None

    def start(self) -> None:
        program = shutil.which("clickhouse-server", path=os.environ["PATH"] + ":/usr/sbin")
        assert program, "install clickhouse-server"
        with open(self.folder / "output", "w") as output:
            self.process = subprocess.Popen([program, f"--config-file={self.folder}/config.xml"], cwd=self.folder,
                                            stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        deadline = time.monotonic() + 120
        while True:
            try:
                self.sql("SELECT 1")
                return
            except OSError:
                assert self.process.poll() is None and time.monotonic() < deadline, (self.folder / "output").read_text()
                time.sleep(0.05)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()


def shards(folder: Path, count: int = 2) -> list[Server]:
    """Servers that are not yet started. Each knows them all as the cluster CLUSTER."""
    ports = free_ports(2 * count)
    return [Server(folder / f"shard{i}", ports[i], ports[count + i], ports[count:]) for i in range(count)]
