"""PHP functions, recorded through the extension that the agent loads."""
import os
import re
import shutil
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest

from conftest import ROOT
from subjects import text_rows

SCENES = ROOT / "tests/e2e/subjects/scenes.php"
PARSE = "Shop\\Text\\Parser::parse"
OPCACHE = ["-d", "opcache.enable_cli=1", "-d", "opcache.file_update_protection=0"]
ENGINES = {
    "plain": [],
    "opcache": OPCACHE,
    "jit": [*OPCACHE, "-d", "opcache.jit=tracing", "-d", "opcache.jit_buffer_size=16M", "-d", "opcache.jit_hot_func=1"],
}


def counts(perflaw):
    return {each["name"].removeprefix("Shop\\Text\\"): each["calls"] for each in perflaw.json("info")["functions"]
            if each["calls"]}  # A library of PHP's may have a function of the same name.


@pytest.mark.parametrize("engine", ENGINES)
def test_a_method_gives_its_law_of_memory(perflaw, engine):
    perflaw("record", "-f", "Parser::parse", "-m", "alloc", "--", "php", *ENGINES[engine], SCENES, "laws")
    assert counts(perflaw) == {"Parser::parse": 400}
    [law] = perflaw.json("infer", "-f", "Parser::parse")["annotations"]
    found = sorted((round(term["coefficient"]), factor["feature"], factor["power"]) for case in law["cases"]
                   for term in case["components"][0]["terms"] for factor in term["factors"])
    assert found == [(8, "len(text)", 2), (4000, "len(text)", 1)]


def test_features_are_read_without_running_the_programs_code(perflaw):
    done = perflaw("record", "-f", "\\shop\\text\\PARSER->parse", "--", "php", SCENES, "laws")
    assert "ran" not in done.stdout
    row = text_rows(perflaw, PARSE)[0]
    assert row["mode"] in ("Line", "Square") and 20 <= int(row["len(text)"]) <= 200
    expected = {"scale": "1.5", "strict": "1", "len(rest)": "0", "len(this.rules)": "3", "this.settings.width": "80",
                "type(this.settings)": "Shop\\Text\\Settings"}
    assert {name: row[name] for name in expected} == expected
    assert "this.settings.unset" not in row


@pytest.mark.parametrize("engine", ENGINES)
def test_exceptions_generators_fibers_and_fatal_errors_are_unchanged(perflaw, engine):
    command = ["php", "-d", "display_errors=1", *ENGINES[engine], str(SCENES), "flow"]
    alone = subprocess.run(command, capture_output=True, text=True, cwd=perflaw.folder)
    assert "Allowed memory size" in alone.stdout
    assert perflaw("record", "-m", "time,cpu,alloc", "--", *command, status=255).stdout == alone.stdout
    found = counts(perflaw)
    assert [found[name] for name in ("{main}", "fail", "wait", "recurse", "pad")] == [1, 6, 4, 20001, 3]
    assert not any(name.startswith("zend_") or name == "str_repeat" for name in found)
    # A suspended call's time runs on, but what the thread does meanwhile is not its own.
    waits = [row for row in text_rows(perflaw, "Shop\\Text\\wait") if row["turn"] != "3"]
    assert len(waits) == 3 and all(float(row["time"]) > 19e6 and not row["alloc"] for row in waits)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_selected_function_is_seen_however_it_is_called(perflaw, engine):
    command = ["php", *ENGINES[engine], str(SCENES), "routes"]
    done = perflaw("record", "-f", "target", "-f", "Routes::__c*", "-f", "Routes::renamed", "--", *command)
    assert done.stdout == subprocess.check_output(command, text=True)
    expected = {"target": 700, "Routes::target": 400, "Routes::renamed": 100, "Routes::__construct": 100,
                "Routes::__call": 100}
    assert counts(perflaw) == expected
    # With no glob, calls whose names cannot match take the engine's usual way.
    perflaw("record", "-f", "target", "-f", "__construct", "-f", "__call", "-f", "renamed", "--", *command)
    assert counts(perflaw) == expected


def test_opcaches_files_are_not_shared_between_selections(perflaw, tmp_path):
    command = ["php", *OPCACHE, "-d", f"opcache.file_cache={tmp_path}", "-d", "opcache.file_cache_only=1", SCENES]
    for name in "Parser::parse", "pad":
        perflaw("record", "-f", name, "--", *command)
        assert counts(perflaw) == {name: 400}


def test_a_builtin_is_recorded_when_it_is_named(perflaw):
    perflaw("record", "-f", "str_repeat", "-m", "alloc", "--", "php", SCENES, "laws")
    calls = text_rows(perflaw, "str_repeat")
    assert len(calls) == 800 and all(0 < int(row["alloc"]) - int(row["times"]) <= 32 for row in calls)


@pytest.mark.parametrize("engine", ENGINES)
def test_builtins_are_counted_however_they_are_called(perflaw, engine):
    (perflaw.folder / "builtins.php").write_text("""<?php
        for ($i = 0; $i < 300; $i++) {
            echo trim(" $i "), array_map("trim", [" $i"])[0], trim(...)("$i "), count(new ArrayObject([$i]));
        }""")
    command = ["php", *ENGINES[engine], "builtins.php"]
    done = perflaw("record", "-f", "trim", "-f", "ArrayObject::__construct", "--", *command)
    assert done.stdout == subprocess.check_output(command, text=True, cwd=perflaw.folder)
    assert counts(perflaw) == {"trim": 900, "ArrayObject::__construct": 300}


@pytest.mark.parametrize("engine", ENGINES)
def test_every_call_of_a_property_hook_is_counted(perflaw, engine):
    if int(subprocess.check_output(["php", "-r", "echo PHP_VERSION_ID;"])) < 80400:
        pytest.skip("property hooks came with PHP 8.4")
    (perflaw.folder / "hooks.php").write_text("""<?php
        class Cart { public int $total = 0 { get => $this->total + 1; set => 2 * $value; } }
        function show(Cart $cart, $print) { echo $cart->total; $print($cart->total); }
        $cart = new Cart;
        for ($i = 0; $i < 300; $i++) { $cart->total = $i; show($cart, "print_r"); }""")
    command = ["php", *ENGINES[engine], "hooks.php"]
    done = perflaw("record", "-f", "Cart::$total::*", "--", *command)
    assert done.stdout == subprocess.check_output(command, text=True, cwd=perflaw.folder)
    assert counts(perflaw) == {"Cart::$total::get": 600, "Cart::$total::set": 300}


def test_a_mistyped_method_gets_a_suggestion(perflaw):
    done = perflaw("record", "-f", "Parser::prase", "--", "php", SCENES, "laws", status=125)
    assert "did you mean Parser::parse" in done.stderr


@pytest.mark.parametrize("extension, advice", [(None, "install php-dev"), (b"not a library", "does not fit")])
def test_without_a_fitting_extension_php_runs_and_the_user_is_told(perflaw, tmp_path, extension, advice):
    for part in "bin/perflaw", "lib/perflaw/libperflaw-agent.so":
        (tmp_path / part).parent.mkdir(parents=True)
        shutil.copy(Path(perflaw.path).parents[1] / part, tmp_path / part)
    if extension:
        (tmp_path / "lib/perflaw/perflaw-php.so").write_bytes(extension)
    perflaw.path = str(tmp_path / "bin/perflaw")
    done = perflaw("record", "-f", PARSE, "--", "php", SCENES, "laws", status=125)
    assert done.stdout.strip().isdigit() and advice in done.stderr


def test_the_workers_of_a_server_are_all_recorded(perflaw):
    command = [perflaw.path, "record", "-f", "Parser::parse", "--", "php", *OPCACHE, "-S", "127.0.0.1:0", SCENES]
    with subprocess.Popen(command, cwd=perflaw.folder, stderr=subprocess.PIPE, text=True, start_new_session=True,
                          env={**os.environ, "PHP_CLI_SERVER_WORKERS": "2"}) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            pages = {browser.open(address, timeout=60).read() for _ in range(5)}
        finally:
            os.killpg(server.pid, signal.SIGINT)
            server.communicate()
    assert pages == {subprocess.check_output(["php", SCENES, "laws"])}
    assert counts(perflaw) == {"Parser::parse": 2000}


def test_a_script_is_not_taken_for_its_own_input(perflaw, tmp_path):
    (tmp_path / "spin.php").write_text("<?php function spin() { for ($i = 0; $i < 9000000; $i++); } spin(); spin();")
    assert "--each n=1k.. -- php spin.php" in perflaw("run", "--", "php", "spin.php").stderr
