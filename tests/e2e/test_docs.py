"""The tutorial's commands work as the page gives them, and every reference to the docs leads somewhere."""
import os
import re
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
STATUS_MARK = "\nexit status of the step: "


def tutorial_steps():
    """Each command of the page, with the output that is shown under it."""
    blocks = re.findall(r"^```console\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.M | re.S)
    return [tuple(step.split("\n", 1)) for step in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]]


def run_in_one_shell(steps, folder):
    """The output and status of each step. A file that the page prints gets the page's text, free of our timings."""
    script = "exec 2>&1\n"
    for command, shown in steps:
        if command.startswith("cat "):
            command += f" && cat > {command.split()[1]} <<'END'\n{shown}END"
        script += f"{command}\nstatus=$?; echo \"{STATUS_MARK}$status\"; (exit $status)\n"
    done = subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True, timeout=300,
                          env={**os.environ, "LC_ALL": "C.UTF-8"})
    return [(text, int(status)) for text, status in re.findall(f"(.*?){STATUS_MARK}(\\d+)\n", done.stdout, re.S)]


def verdicts(text):
    return re.findall(r"^(holds|BROKEN) +(\S+)", text, re.M)


def test_the_tutorial_works_as_written(perflaw, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "build").mkdir()
    for part in ("bin", "lib"):
        (tmp_path / "build" / part).symlink_to(Path(perflaw.path).parents[1] / part)
    steps = tutorial_steps()
    results = run_in_one_shell(steps, tmp_path)
    assert len(results) == len(steps)
    for (command, shown), (output, status) in zip(steps, results):
        assert status == ("BROKEN" in shown), f"{command}\n{output}"
        assert verdicts(output) == verdicts(shown), command
        if "and quadratic" in shown:
            assert re.search(r"^1\. parse_reading .* and quadratic$", output, re.M), output
        if command.startswith(("perflaw predict", "echo")):
            assert output == shown, command
    assert {"laws.xml", "laws.md", "report.html"} <= set(os.listdir(tmp_path / "build/tutorial"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_source_names_only_pages_that_exist():
    named = {(name, str(file)) for file in (ROOT / "src").rglob("*") if file.is_file()
             for name in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text(errors="replace"))}
    assert named and [(name, file) for name, file in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages_name_only_files_that_exist(page):
    folders = "|".join(folder.name for folder in (ROOT / "src").iterdir())
    for name in re.findall(rf"`((?:src|tests|bench|studies|{folders})/[\w./-]+)", prose(page)):
        assert (ROOT / name).exists() or (ROOT / "src" / name).exists(), name
