"""Copies a source tree and puts regressions into it, each behind a value of the environment variable PLANTED."""
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# A copy of the program that is called "old" has no regression, so that both can run in one environment.
SWITCH = """
extern char *getenv(const char *), *program_invocation_short_name;
extern int usleep(unsigned);
static int planted;
__attribute__((constructor)) static void read_planted(void)
{
    const char *letter = getenv("PLANTED");
    planted = letter && __builtin_strcmp(program_invocation_short_name, "old") ? *letter : 0;
}
__attribute__((noipa, unused)) static void check_page(const volatile unsigned char *page, int size)
{
    for (volatile unsigned sum = 0; size--;)
        sum += page[size];
}
"""


@dataclass
class Regression:
    letter: str
    story: str
    culprits: str  # the functions whose own code gets slower, or makes more calls
    file: str
    before: str
    after: str


def planted_tree(original: Path, tree: Path, regressions: list[Regression], build: str) -> Path:
    stamp, recipe = tree / "planted", repr((regressions, build))
    if stamp.exists() and stamp.read_text() == recipe:
        return tree
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(original, tree, symlinks=True)
    for regression in regressions:
        text = (tree / regression.file).read_text()
        if text.count(regression.before) != 1:
            sys.exit(f"{tree / regression.file} is not the version that this was written for")
        text = text.replace(regression.before, regression.after)
        (tree / regression.file).write_text(text if SWITCH in text else SWITCH + text)
    subprocess.run(build, shell=True, cwd=tree, check=True, stdout=subprocess.DEVNULL)
    stamp.write_text(recipe)
    return tree
