"""`push`, and URLs as inputs, against two real ClickHouse servers. The hosts are simulated, so nothing is timed."""
import csv
import itertools
import json
import os
import shutil
import sqlite3
import ssl
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing

import pytest
from conftest import ROOT, Perflaw
from relay import relay
from subjects import build

sys.path.append(str(ROOT / "bench"))
from fleet_hosts import Host, write_profile  # noqa: E402
from fleet_servers import CLUSTER, PASSWORD, USER, shards  # noqa: E402

pytestmark = pytest.mark.skipif(not shutil.which("clickhouse-server", path=os.environ["PATH"] + ":/usr/sbin"),
                                reason="needs clickhouse-server")

DATA = ROOT / "tests/data"
TABLES = ["calls", "functions", "arcs", "stacks", "runs", "profiles"]
NUMBERS = itertools.count()
DAY = 86400
VERSIONS = {"same": {}, "mix": dict(sizes=(256, 4096), full_share=0.8), "slower": dict(parse_factor=1.3),
            "slower-and-smaller": dict(parse_factor=1.4, sizes=(16, 1000)), "chattier": dict(lookups=30),
            "slower-and-idle": dict(parse_factor=1.6, weight=1)}


@pytest.fixture(scope="module", autouse=True)
def plain_environment():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "*")
        patch.setenv("NETRC", os.devnull)
        for name in "CLICKHOUSE_USER", "CLICKHOUSE_PASSWORD", "PERFLAW_TIMEOUT", "CURL_CA_BUNDLE", "SSL_CERT_FILE":
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with ExitStack() as stack:
        pair = shards(tmp_path_factory.mktemp("clickhouse"))
        for server in pair:
            stack.callback(server.kill)
            server.start()
        yield pair


@pytest.fixture
def engine(servers):
    yield servers[0]
    for server in servers:
        if server.process.poll() is not None:
            server.start()


@pytest.fixture
def database():
    return f"test{next(NUMBERS)}"


def shard(perflaw, servers, database):
    for server in servers:
        perflaw("push", "--prepare", "--cluster", CLUSTER, server.url(database))


def write_hosts(folder, count, prefix="web", **traits):
    return [write_profile(folder / f"{next(NUMBERS)}.perflaw", Host(f"{prefix}{i}", **traits)) for i in range(count)]


@pytest.fixture(scope="module")
def fleet(servers, tmp_path_factory):
    """On two shards: an old version on 30 hosts, and each new one on 4. Gives the files of each version."""
    perflaw = Perflaw(tmp_path_factory.mktemp("fleet"))
    files = {"old": write_hosts(perflaw.folder, 30, labels={"version": "old"}, requests=60)}
    for version, traits in VERSIONS.items():
        files[version] = write_hosts(perflaw.folder, 4, labels={"version": version}, requests=200, **traits)
    shard(perflaw, servers, "fleet")
    perflaw("push", servers[0].url("fleet"), *itertools.chain(*files.values()))
    return files


def counts(perflaw, *inputs, **options):
    total = Counter()
    for each in inputs:
        for function in perflaw.json("info", each, **options)["functions"]:
            total.update({(function["name"], key): function[key] for key in ("calls", "measured", "stored")})
    return +total


def counts_in(*files):
    total = Counter()
    for path in files:
        with closing(sqlite3.connect(path)) as profile:
            for name, *figures in profile.execute(
                    "SELECT name, calls, measured, (SELECT count(*) FROM calls WHERE function = id) FROM functions"):
                total.update({(name, key): figure for key, figure in zip(("calls", "measured", "stored"), figures)})
    return +total


def exported(perflaw, source):
    """The weights are summed in another order, so their last digits differ."""
    rows = csv.DictReader(perflaw("export", source).stdout.splitlines())
    return sorted(sorted({**row, "weight": f"{float(row['weight']):.7g}"}.items()) for row in rows)


def formulas(result):
    return {(law["function"], json.dumps(case["when"])):
            [(part["intercept"], [(term["coefficient"], term["factors"]) for term in part["terms"]])
             for part in case["components"]] for law in result["annotations"] for case in law["cases"]}


def line_of(result):
    [[(intercept, [(slope, factors)])]] = formulas(result).values()
    assert factors == [{"feature": "n", "power": 1, "log": 0}]
    return intercept, slope


def test_counts_laws_and_findings_match_those_of_the_files(perflaw, engine, servers, fleet):
    url, files = engine.url("fleet", "version=old"), fleet["old"]
    assert all(int(server.sql("SELECT count() FROM fleet.calls_shard")) for server in servers)
    assert counts(perflaw, url) == counts_in(*files)
    merged, pooled = perflaw.json("infer", url), perflaw.json("infer", *sorted(files, key=host_of))
    assert formulas(merged) == formulas(pooled)
    assert [(each["function"], pytest.approx(each["share"], abs=1e-3)) for each in merged["findings"]] == [
        (each["function"], each["share"]) for each in pooled["findings"]][:len(merged["findings"])]
    assert merged["findings"][0]["function"] == "parse"


def host_of(path):
    with closing(sqlite3.connect(path)) as profile:
        return profile.execute("SELECT host FROM runs").fetchone()


@pytest.mark.parametrize("name", ["version-1-sampled.perflaw", "version-2.perflaw", "version-2-simulated.perflaw",
                                  "recordings/service-whole.perflaw", "recordings/recursions.perflaw"])
def test_a_real_profile_comes_back_as_it_went(perflaw, engine, database, name):
    path, url = shutil.copy(DATA / name, perflaw.folder), engine.url(database)
    perflaw("push", url, path)
    assert exported(perflaw, url) == exported(perflaw, path)
    merged, plain = (perflaw.json("graph", "--no-laws", each) for each in (url, path))
    for part, key in ("functions", lambda row: row["name"]), ("arcs", lambda row: (row["caller"], row["callee"])):
        assert {key(row): (row.get("calls"), pytest.approx(row.get("total_ns"), rel=1e-3)) for row in merged[part]} == {
            key(row): (row.get("calls"), row.get("total_ns")) for row in plain[part]}


def test_a_large_fleet_is_sampled_by_weight_with_its_extremes(perflaw, engine, database):
    """The quiet hosts store as many calls as the busy ones, but of other sizes."""
    files = (write_hosts(perflaw.folder, 4, "busy", requests=2500, weight=900, sizes=(16, 100), is_whole=False)
             + write_hosts(perflaw.folder, 4, "quiet", requests=2500, weight=100, sizes=(200, 4096), is_whole=False)
             + write_hosts(perflaw.folder, 1, "odd", odd_request=(10 ** 6, "QUICK"), is_whole=False)
             + write_hosts(perflaw.folder, 1, "rare", odd_request=(150, "REPAIR"), is_whole=False))
    perflaw("push", engine.url(database), *files)
    rows = list(csv.DictReader(perflaw("export", "-f", "handle", engine.url(database)).stdout.splitlines()))
    assert 5000 < len(rows) < 10500
    assert sum(float(row["weight"]) for row in rows) == pytest.approx(counts_in(*files)["handle", "calls"], rel=1e-4)
    large = sum(float(row["weight"]) for row in rows if int(row["n"]) >= 200)
    assert large == pytest.approx(4 * 2500 * 100 + 2 * 100 * 1000 * 0.545, rel=0.08)
    assert [(row["n"], row["weight"]) for row in rows if row["mode"] == "REPAIR" or int(row["n"]) > 4096] == [
        ("1000000", "1"), ("150", "1")]
    merged, pooled = (line_of(perflaw.json("infer", "-f", "parse", *each)) for each in ([engine.url(database)], files))
    assert merged == pytest.approx(pooled, rel=0.05) and merged == pytest.approx((500, 40), rel=0.1)


def copy_rows(engine, source, target, changes, rest=""):
    """Within the engine. `changes` has an expression for some columns, by their name or by table.name."""
    for table in TABLES:
        names = [line.split("\t")[0] for line in engine.sql(f"DESCRIBE {target}.{table}").splitlines()]
        cells = ", ".join(changes.get(f"{table}.{name}", changes.get(name, name)) for name in names)
        engine.sql(f"INSERT INTO {target}.{table} SELECT {cells} FROM {source}.{table} {rest}")


def multiply(engine, source, target, copies):
    """Adds copies of the profiles, under other hosts and with new priorities, faster than pushes would."""
    copy_rows(engine, source, target, {
        **{name: f"{name} + copy * 1000000007" for name in ("push", "id", "run")}, "stacks.id": "id",
        "host": "concat(host, '-', toString(copy))", "digest": "lower(hex(MD5(concat(digest, toString(copy)))))",
        "priority": "toFloat32(weight * pow(2, 64) / (intHash64(id + copy * 1000000007) + 1.0))",
    }, f"ARRAY JOIN {list(copies)} AS copy")


def test_what_is_read_does_not_grow_with_the_fleet_and_one_slow_host_is_named(perflaw, engine, database):
    perflaw("push", engine.url(f"{database}b"), *write_hosts(perflaw.folder, 20, requests=20))
    perflaw("push", "--prepare", engine.url(database))
    read = []
    for copies in range(40), range(40, 120):
        multiply(engine, f"{database}b", database, copies)
        with relay(engine) as between:
            assert "is slow" not in perflaw("infer", "-f", "parse", between.url(database)).stderr
            read.append(between.answered)
    assert read[1] < 1.15 * read[0]
    perflaw("push", engine.url(database), *write_hosts(perflaw.folder, 1, "tired", requests=20, slowness=2),
            *write_hosts(perflaw.folder, 1, "loaded", requests=20, sizes=(2000, 4096)))
    done = perflaw("infer", "--json", "-f", "parse", "-f", "[serve]", engine.url(database))
    assert done.stderr.count("is slow") == 1 and "host tired0 is slow" in done.stderr
    info = perflaw.json("info", engine.url(database))
    assert info["fleet"]["hosts"] == info["fleet"]["runs"] == 2402 and len(info["runs"]) == 500
    assert "2402 calls" in perflaw("infer", "-f", "[serve]", engine.url(database)).stdout


def diff(perflaw, engine, version):
    return perflaw("diff", engine.url("fleet", "version=old"), engine.url("fleet", f"version={version}"))


@pytest.mark.parametrize("version", ["same", "mix"])
def test_diff_is_quiet_when_the_code_is_the_same(perflaw, engine, fleet, version):
    done = diff(perflaw, engine, version)
    assert done.stderr == ""
    assert [line for line in done.stdout.splitlines() if line] == [
        "[serve].time: the inputs differ, so each function is held to its old law",
        "5 laws of functions whose own cost did not clearly move by 1% of the run; -f shows any"]


@pytest.mark.parametrize("version, first, words", [
    ("slower", "parse", "in parse, from"), ("slower-and-smaller", "parse", "in parse, from"),
    ("slower-and-idle", "parse", "the inputs differ"),
    ("chattier", "handle", "the cause is in handle, which calls lookup 30 times, against 2")])
def test_diff_names_the_cause_of_a_regression(perflaw, engine, fleet, version, first, words):
    text = diff(perflaw, engine, version).stdout
    assert [line.split()[1] for line in text.splitlines() if line.startswith("slower")] == [f"{first}.time"]
    assert words in text


def test_diff_gives_the_cause_in_json(perflaw, engine, fleet):
    changes = perflaw.json("diff", *(engine.url("fleet", f"version={name}") for name in ("same", "slower")))["changes"]
    assert {change["function"]: change["cause"] for change in changes if "cause" in change} == {
        "handle": "parse", "parse": "parse"}


def test_every_reading_command_takes_a_url(perflaw, engine, fleet):
    old, new = engine.url("fleet", "version=old"), engine.url("fleet", "version=slower")
    assert perflaw.json("explain", "handle", old, new)["path"] == ["handle", "parse"]
    arcs = {(arc["caller"], arc["callee"]): arc["calls"] for arc in perflaw.json("graph", "--no-laws", old)["arcs"]}
    assert arcs["handle", "lookup"] == 30 * 60 * 1000 * 2
    perflaw("infer", "-f", "parse", "-o", "parse.laws", old)
    assert "BROKEN" in perflaw("check", "parse.laws", new, status=1).stdout
    perflaw("check", "parse.laws", engine.url("fleet", "version=mix"))
    assert "1 broken" in perflaw("report", "-f", "parse", "--against", old, new).stderr
    assert "merged    4 profiles of 4 hosts" in perflaw("info", new).stdout


def test_a_slow_machine_is_named_and_the_code_is_not_blamed(perflaw, engine, database):
    files = {version: write_hosts(perflaw.folder, usual, labels={"v": version})
             + write_hosts(perflaw.folder, 1, "tired", labels={"v": version}, slowness=3)
             for version, usual in (("old", 5), ("new", 2), ("canary", 0))}
    perflaw("push", engine.url(database), *itertools.chain(*files.values()))
    old = engine.url(database, "v=old")
    for pair in ((old, engine.url(database, "v=canary")),
                 (engine.url(database, "v=old&host!=tired0"), engine.url(database, "v=new"))):
        done = perflaw("diff", *pair)
        assert "host tired0 is slow" in done.stderr
        assert "slower" not in done.stdout and "faster" not in done.stdout and " from " not in done.stdout
    for inputs in [engine.url(database, "v=new")], files["new"]:
        done = perflaw("infer", "--json", "-f", "parse", *inputs)
        assert done.stderr.count("is slow") == 1
        assert line_of(json.loads(done.stdout)) == pytest.approx((500, 40), rel=0.1)
    assert "only 1 host" in perflaw("diff", "-f", "parse", old, engine.url(database, "v=new&host=web0")).stderr


def test_selecting_by_label_host_and_time(perflaw, engine, database):
    now, odd = int(time.time()), "it's \\'); DROP TABLE calls; --\t&%+é"
    hosts = [Host("a", {"zone": "eu", odd: odd}, 1, started=now - 600),
             Host("b", {"zone": "us"}, 2, started=now - 7200),
             Host("c", {"zone": "1.4+git"}, 4, started=1735689600), Host("d", {"host": "e"}, 8, started=1735776000)]
    files = [write_profile(perflaw.folder / host.name, host) for host in hosts]
    perflaw("push", engine.url(database), *files[:3])
    perflaw("push", engine.url(database, "zone=added"), files[3])
    escaped = "".join(f"%{byte:02x}" for byte in odd.encode())
    for selection, stored in {"": 15, "zone=eu&zone=us": 3, "zone!=eu&zone!=added": 6, "zone=1.4+git": 4, "host=e": 8,
                              f"{escaped}={escaped}": 1, "program=serve&host=b": 2, "since=1h": 1,
                              "Since=1d&until=60m": 2, "until=2025-01-02": 4,
                              "since=2025-01-02T01:00+01:00&until=2025-01-02t00:00:01z": 8}.items():
        assert counts(perflaw, engine.url(database, selection))["handle", "stored"] == stored, selection
    message = perflaw("infer", engine.url(database, "zone=EU"), status=2).stderr
    assert "selects no profile" in message and "zone=eu" in message


def test_odd_names_stay_text(perflaw, engine, database):
    name, feature = "op'\\\") OR 1 -- %s", "n'\\"
    files = write_hosts(perflaw.folder, 3, "it's", is_whole=False)
    for path in files:
        with closing(sqlite3.connect(path)) as profile, profile:
            profile.execute("UPDATE functions SET name = ? WHERE name = 'handle'", (name,))
            profile.execute("UPDATE columns SET name = ? WHERE name = 'n'", (feature,))
            profile.execute("UPDATE labels SET label = label || '''\\' WHERE position = 3")
    perflaw("push", engine.url(database), *files)
    merged, pooled = (formulas(perflaw.json("infer", "-f", name, *each)) for each in ([engine.url(database)], files))
    assert merged == pooled and len(merged) == 2


def test_arguments_can_be_left_out(perflaw, engine, database):
    for flags, secret in ([], "told"), (["--no-arguments"], "kept-back"):
        perflaw("record", "-f", "exit", "-o", "p.perflaw", "--", "/bin/true", secret, str(987654 + len(flags)))
        perflaw("push", *flags, engine.url(database), "p.perflaw")
    stored = "".join(engine.sql(f"SELECT argv, features.value FROM {database}.runs" if table == "runs"
                                else f"SELECT * FROM {database}.{table}") for table in TABLES)
    assert "told" in stored and "'987654'" in stored and "kept-back" not in stored and "'987655'" not in stored


def test_pushing_again_counts_nothing_twice(perflaw, engine, servers, database):
    files = write_hosts(perflaw.folder, 2, requests=10)
    shard(perflaw, servers, database)

    def race(request):
        if request.sql.startswith("INSERT INTO profiles"):
            perflaw("push", servers[1].url(database), *files)
        return request.pass_on()

    with relay(engine, race) as between:
        perflaw("push", between.url(database), *files, shutil.copy(files[0], perflaw.folder / "copy"))
    assert engine.sql(f"SELECT count() FROM {database}.profiles") == "4"
    assert "2 profiles were there already" in perflaw("push", engine.url(database), *files).stderr
    assert counts(perflaw, engine.url(database)) == counts_in(*files)


def test_hosts_may_all_make_the_first_push(perflaw, engine, database):
    files = write_hosts(perflaw.folder, 6, requests=5)
    clients = [subprocess.Popen([perflaw.path, "push", engine.url(database), path]) for path in files]
    assert [client.wait() for client in clients] == [0] * 6
    assert counts(perflaw, engine.url(database)) == counts_in(*files)


@pytest.mark.parametrize("victim", ["client", "server", "shard"])
def test_a_kill_in_mid_push_loses_and_doubles_nothing(perflaw, engine, servers, database, victim):
    """Enough profiles that each insert goes to both shards."""
    before, files = write_hosts(perflaw.folder, 1, "first", requests=5), write_hosts(perflaw.folder, 16, requests=5)
    shard(perflaw, servers, database)
    perflaw("push", engine.url(database), *before)
    dying = {"server": engine, "shard": servers[1]}.get(victim)
    for table in ["calls", "runs", "profiles"] if victim == "client" else ["calls", "profiles"]:
        def strike(request):
            if not request.sql.startswith(f"INSERT INTO {table}"):
                return request.pass_on()
            if victim == "shard":
                dying.kill()
                return request.pass_on()
            return request.pass_on(0.6, (dying or client).kill)

        with relay(engine, strike) as between:
            client = subprocess.Popen([perflaw.path, "push", between.url(database), *files], stderr=subprocess.DEVNULL)
            assert client.wait() == (2 if dying else -9)
        if dying:
            dying.start()
        hosts = engine.sql(f"SELECT DISTINCT host FROM {database}.profiles").split()
        whole = [path for path in before + files if host_of(path)[0] in hosts]
        assert table == "profiles" or whole == before
        assert counts(perflaw, engine.url(database)) == counts_in(*whole)
    perflaw("push", engine.url(database), *files)
    assert counts(perflaw, engine.url(database)) == counts_in(*before, *files)
    assert len(perflaw("export", engine.url(database)).stdout.splitlines()) == 1 + sum(
        count for (_, key), count in counts_in(*before, *files).items() if key == "stored")


@pytest.mark.parametrize("table", ["calls", "profiles"])
def test_an_insert_whose_answer_is_lost_counts_once(perflaw, engine, database, table):
    files, lost = write_hosts(perflaw.folder, 2, requests=5), []

    def lose_first(request):
        answer = request.pass_on()
        return lost.append(answer) if request.sql.startswith(f"INSERT INTO {table}") and not lost else answer

    with relay(engine, lose_first) as between:
        perflaw("push", between.url(database), *files)
    assert lost and counts(perflaw, engine.url(database)) == counts_in(*files)


@pytest.mark.parametrize("is_in_time", [False, True])
def test_a_reader_sees_a_push_that_lands_meanwhile_whole_or_not_at_all(perflaw, engine, database, is_in_time):
    first, second = write_hosts(perflaw.folder, 2, requests=10)
    perflaw("push", engine.url(database), first)
    perflaw("push", engine.url(f"{database}b"), second)
    landed = []

    def land(request):
        if "FROM arcs" in request.sql and "caller" in request.sql and not landed:
            # One that is in time began its last insert before the reader began.
            copy_rows(engine, f"{database}b", database, {"pushed": "now() - 1000" if is_in_time else "now()"})
            landed.append(request)
        return request.pass_on()

    with relay(engine, land) as between:
        graph = perflaw.json("graph", "--no-laws", between.url(database))
    calls = [row["calls"] for row in graph["functions"] + graph["arcs"]
             if row.get("name", row.get("callee")) == "parse"]
    assert landed and calls == [20000 if is_in_time else 10000] * 2


def test_a_shard_that_is_down_is_an_error(perflaw, engine, servers, fleet):
    servers[1].kill()
    for user in "default", "lenient":
        done = perflaw("infer", engine.url("fleet"), status=2, env={**os.environ, "CLICKHOUSE_USER": user})
        assert "cannot reach all its shards" in done.stderr and done.stdout == ""


def test_rows_that_the_engine_has_lost_are_an_error(perflaw, engine, database):
    perflaw("push", engine.url(database), *write_hosts(perflaw.folder, 1), *write_hosts(perflaw.folder, 1, started=DAY))
    partition = engine.sql(f"SELECT min(partition_id) FROM system.parts WHERE database = '{database}'")
    engine.sql(f"ALTER TABLE {database}.calls DROP PARTITION ID '{partition}'")
    message = perflaw("infer", engine.url(database), status=2).stderr
    assert "the table calls" in message and "fewer rows" in message


def test_profiles_expire(perflaw, engine, database):
    kept, gone = write_hosts(perflaw.folder, 2, requests=5)
    perflaw("push", "--ttl", "7d", engine.url(database), kept)
    assert engine.sql(f"SELECT expires - toDate(pushed, 'UTC') FROM {database}.profiles") in ("8", "7")
    perflaw("push", engine.url(f"{database}b"), gone)
    copy_rows(engine, f"{database}b", database, {"expires": "today() - 3"})
    assert counts(perflaw, engine.url(database)) == counts_in(kept)
    perflaw("push", "--prepare", engine.url(database))
    assert [engine.sql(f"SELECT uniqExact(push) FROM {database}.{table}") for table in TABLES] == ["1"] * 6


def test_tables_of_version_1_are_still_read_and_written(perflaw, engine):
    stored = (DATA / "fleet-version-1.sql").read_text()
    for statement in stored.split(";\n")[:-1]:
        engine.sql(statement)
    sample, url = DATA / "version-2.perflaw", engine.url("sample")
    assert exported(perflaw, url) == exported(perflaw, sample)
    files = [shutil.copy(sample, perflaw.folder), *write_hosts(perflaw.folder, 1)]
    assert "1 profile was there already" in perflaw("push", url, *files).stderr
    assert counts(perflaw, url) == counts_in(*files)
    engine.sql("DROP TABLE sample.perflaw_schema")
    engine.sql("CREATE VIEW sample.perflaw_schema AS SELECT 2 AS version")
    for command in ["info", url], ["push", url, files[1]]:
        assert "upgrade perflaw" in perflaw(*command, status=2).stderr


def test_the_manual_names_every_column_and_its_queries_run(perflaw, engine, fleet):
    manual = (ROOT / "docs/fleet.md").read_text()
    names = engine.sql("SELECT DISTINCT name FROM system.columns WHERE database = 'fleet'").split()
    assert [name for name in names if f"`{name.split('.')[0]}`" not in manual] == []
    queries = manual.split("```sql\n")[1].split("```")[0].replace("perf.", "fleet.").replace("'1.5'", "'old'")
    assert queries.count(";") == 2 and all(engine.sql(query) for query in queries.split(";")[:-1])
    assert perflaw("push", "--print-schema", "--cluster", "c", engine.url("unmade")).stdout.count("TTL expires") == 6


def test_credentials_come_from_the_environment_or_netrc_and_are_never_shown(perflaw, engine, database):
    [path] = write_hosts(perflaw.folder, 1, requests=20)
    (perflaw.folder / "netrc").write_text(f"machine 127.0.0.1 login {USER} password {PASSWORD}\n")
    users = []

    def note(request):
        users.append(request.headers["Authorization"])
        return request.pass_on()

    said = ""
    with relay(engine, note) as between:
        url = between.url(database)
        for settings in {"CLICKHOUSE_USER": USER, "CLICKHOUSE_PASSWORD": PASSWORD}, {"NETRC": "netrc"}:
            for command in ["push", url, path], ["report", "-f", "parse", "-o", "-", url]:
                done = perflaw(*command, env={**os.environ, **settings})
                said += done.stdout + done.stderr
        assert len(set(users)) == 1 and users[0]
        done = perflaw("info", url, status=2,
                       env={**os.environ, "CLICKHOUSE_USER": USER, "CLICKHOUSE_PASSWORD": "s3cret"})
        assert "did not accept the credentials" in done.stderr
        said += done.stderr
    for typed in (url.replace("//", f"//{USER}:s3cret@"), url.replace("//", f"//{USER}:12/s3cret?x@"),
                  url.replace("clickhouse://", f"https://{USER}:s3cret@"), url + "?password=s3cret"):
        for command in ["push", typed], ["infer", typed], ["explain", typed], ["check", typed], ["diff", path, typed]:
            said += perflaw(*command, status=2).stderr
    assert "s3cret" not in said and USER not in said
    assert counts(perflaw, engine.url(database), env={**os.environ, "CLICKHOUSE_USER": "reader"}) == counts_in(path)


def test_tls_is_verified(perflaw, engine, database):
    [path] = write_hosts(perflaw.folder, 1, requests=5)
    for name in "127.0.0.1", "127.0.0.9":
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                        "-subj", "/CN=test", "-addext", f"subjectAltName=IP:{name}", "-keyout", "key", "-out", "cert"],
                       cwd=perflaw.folder, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(perflaw.folder / "cert", perflaw.folder / "key")
        with relay(engine, tls=context) as between:
            assert "SSL_CERT_FILE" in perflaw("push", between.url(database), path, status=2).stderr
            assert not between.seen
            perflaw("push", between.url(database), path, env={**os.environ, "SSL_CERT_FILE": "cert"},
                    status=0 if name == "127.0.0.1" else 2)
    assert counts(perflaw, engine.url(database)) == counts_in(path)


@pytest.mark.parametrize("answer, attempts, words", [
    ((503, b"busy"), 3, "try again later"), (None, 3, "no answer"), ("silence", 3, "PERFLAW_TIMEOUT"),
    ((404, b"<html>"), 1, "HTTP port"), ((200, b"<html>Welcome!</html>"), 1, "HTTP port"),
    ((200, b""), 1, "HTTP port")])
def test_retries_are_bounded_and_other_servers_are_no_engine(perflaw, engine, answer, attempts, words):
    [path] = write_hosts(perflaw.folder, 1, requests=5)
    ended = threading.Event()
    with relay(engine, lambda _: ended.wait() and None if answer == "silence" else answer) as between:
        limit = {"PERFLAW_TIMEOUT": "1s"} if answer == "silence" else {}
        message = perflaw("push", "--remove", between.url("any"), path, status=2, env={**os.environ, **limit}).stderr
        ended.set()
    assert words in message and len(between.seen) == attempts and path.exists()


def test_a_bad_file_fails_alone(perflaw, engine, database):
    good, unfinished, damaged = write_hosts(perflaw.folder, 3, requests=5)
    expected = counts_in(good, unfinished)
    for path, edit in ((unfinished, "UPDATE facts SET value = 'unfinished' WHERE key = 'state'"),
                       (damaged, "UPDATE calls SET packed = x'ff' WHERE function = 4")):
        with closing(sqlite3.connect(path)) as profile, profile:
            profile.execute(edit)
    message = perflaw("push", "--remove", engine.url(database), "absent", damaged, unfinished, good, status=2).stderr
    assert all(words in message for words in ("cannot read absent", "damaged", "--unfinished", "stored 1 profile,"))
    assert [path.exists() for path in (good, unfinished, damaged)] == [False, True, True]
    perflaw("push", "--unfinished", engine.url(database), unfinished)
    assert counts(perflaw, engine.url(database)) == expected


@pytest.mark.parametrize("command, words", [
    ("push calls.perflaw", "takes a URL"), ("push {url}?since=1h", "leave them out"), ("push {url}?a=1&a=2", "once"),
    ("push --ttl 5 {url}", "--ttl takes"), ("push --prepare --cluster none {url}", "no cluster"),
    ("info {url}", "`perflaw push` creates them"), ("info {url}?since=yesterday", "such as 30m"),
    ("info {url}?since=15", "such as 30m"), ("info {url}?since=1h&until=2h", "before until"),
    ("info {url}?version", "LABEL=VALUE"), ("info {url}`", "name a database"), ("info {url}?a=%zz", "%25"),
    ("info http://127.0.0.1:{port}/db", "clickhouse://"), ("info clickhouses://127.0.0.1:{port}/db", "without TLS")])
def test_misuse_names_the_fix(perflaw, engine, database, command, words):
    assert words in perflaw(*command.format(url=engine.url(database), port=engine.port).split(), status=2).stderr


def test_only_a_url_loads_libcurl(perflaw, engine):
    loaded = [perflaw("info", operand, status=2, env={**os.environ, "LD_DEBUG": "files"}).stderr
              for operand in ("absent", engine.url("absent"))]
    assert ["libcurl" in text for text in loaded] == [False, True]


SERVICE = r"""
#include <stdio.h>
__attribute__((noipa)) long work(long n) { return n + 1; }
int main(void)
{
    for (long count; scanf("%ld", &count) == 1;)
        while (count)
            work(count--);
    return 7;
}
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_intervals_stay_on_disk_until_the_engine_has_them(perflaw, engine, database):
    def closed():
        return sorted(perflaw.folder.glob("calls-*.perflaw"))

    def record(url):
        return subprocess.Popen([perflaw.path, "record", "-f", "work", "--rotate", "1s", "--max-profiles", "1",
                                 "--push", url, "--", program], cwd=perflaw.folder, stdin=subprocess.PIPE,
                                stderr=subprocess.PIPE, text=True, bufsize=1)

    program, is_up = build(perflaw.folder, SERVICE), threading.Event()
    with relay(engine, lambda request: request.pass_on() if is_up.is_set() else None) as between:
        with record(between.url(database, "version=2")) as recorder:
            print(1000, file=recorder.stdin)
            wait_until(lambda: len(closed()) >= 3 and len(between.seen) > 3)
            waiting = closed()
            is_up.set()
            wait_until(lambda: not any(path.exists() for path in waiting))
            messages = recorder.communicate("234\n")[1]
        assert recorder.returncode == 7 and messages.count("cannot push") == 1 and not closed()
        assert counts(perflaw, engine.url(database, "version=2"))["work", "calls"] == 1234
        is_up.clear()
        with record(between.url(database)) as recorder:
            assert "not pushed" in recorder.communicate("5\n")[1] and recorder.returncode == 7
    perflaw("push", "--remove", engine.url(database), *closed())
    assert counts(perflaw, engine.url(database))["work", "calls"] == 1239 and not closed()
    assert "--rotate" in perflaw("record", "--push", engine.url(database), "--", "true", status=125).stderr
