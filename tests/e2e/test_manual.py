"""The manual pages and the completions, as `cmake --install` leaves them, agree with --help."""
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import Perflaw
from shells import Shell


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    subprocess.run(["cmake", "--install", Path(Perflaw(folder).path).parents[1], "--prefix", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def options(prefix):
    """The options in the --help of each command."""
    perflaw = Perflaw(prefix)
    commands = re.findall(r"^  (\w+) ", perflaw("--help").stdout, re.M)
    assert {"run", "check", "doctor"} <= set(commands)
    return {command: listed_options(perflaw(command, "--help").stdout, indent=2) for command in commands}


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, prefix, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "app.laws").touch()
    (home / "my run.perflaw").touch()
    (home / "server").touch(0o755)
    shell = Shell(request.param, prefix, home)
    yield shell
    shell.close()


def listed_options(text, indent):
    pairs = re.findall(rf"^ {{{indent}}}(?:(-\w), )?(--[\w-]+)(?:[= ]|$)", text, re.M)
    return {option for pair in pairs for option in pair if option}


def page(prefix, name):
    done = subprocess.run(["man", "--warnings=w", name], capture_output=True, text=True,
                          env={"PATH": f"{prefix}/bin:{os.defpath}", "LC_ALL": "C.UTF-8", "MANWIDTH": "80"})
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_each_command_has_a_whole_page_with_its_options(prefix, options):
    overview = page(prefix, "perflaw")
    for command in options:
        assert f"perflaw-{command}(1)" in overview
        _, *parts = re.split(r"^([A-Z][A-Z ]+)\n", page(prefix, f"perflaw-{command}"), flags=re.M)
        sections = dict(zip(parts[::2], parts[1::2]))
        assert list(sections) == ["NAME", "SYNOPSIS", "DESCRIPTION", "OPTIONS", "EXIT STATUS", "EXAMPLES", "SEE ALSO"]
        assert listed_options(sections["OPTIONS"], indent="5,7") == options[command]
        examples = re.findall(rf"perflaw {command}\b(.*)", sections["EXAMPLES"])
        used = {word for example in examples for word in example.split(" -- ")[0].split() if word.startswith("-")}
        assert examples and used <= options[command]


def test_law_files_have_a_page(prefix):
    text = page(prefix, "perflaw-laws")
    assert "when mode == CACHED:  310ns ±4%" in text and ".md" not in text


def test_all_commands_and_options_are_completed(shell, options):
    assert shell.matches("perflaw ") == set(options)
    for command in options:
        assert {word.rstrip("=") for word in shell.matches(f"perflaw {command} -")} - {"--"} == options[command]


@pytest.mark.parametrize("typed, completed", [
    ("rep", "report"),
    ("--v", "--version"),
    ("run ", "run --"),
    ("run -f parse --exa", "run -f parse --exact-counts"),
    ("run -f ap", "run -f ap"),
    ("run -m al", "run -m alloc"),
    ("run -m time,cpu,lock_w", "run -m time,cpu,lock_wait"),
    ("run --metrics=time,al", "run --metrics=time,alloc"),
    ("run --color ne", "run --color never"),
    ("run --laws=ap", "run --laws=app.laws"),
    ("export --format pp", "export --format pprof"),
    ("check --strict ap", "check --strict app.laws"),
    ("diff app.laws my", r"diff app.laws my\ run.perflaw"),
    ("run --every=1 -- ./se", "run --every=1 -- ./server"),
    ("check app.laws -- sha256s", "check app.laws -- sha256sum"),
    ("record -- cat ap", "record -- cat app.laws"),
    ("record -- ls --almost", "record -- ls --almost-all"),
])
def test_tab(shell, typed, completed):
    # zsh ends an item of a list with a comma, which the next space takes away.
    assert shell.line_after(f"perflaw {typed}\t").rstrip(",") == f"perflaw {completed}"


def test_completed_formats_are_the_ones_that_export_takes(shell, perflaw):
    formats = perflaw("export", "--format", "unheard-of", status=2).stderr.split("choose from")[1]
    assert shell.matches("perflaw export --format ") == set(re.findall(r"\w+", formats))
