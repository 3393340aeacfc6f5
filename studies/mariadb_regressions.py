"""A second MariaDB server, with regressions planted in copies of two of its source files."""
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import debian
import programs

SORT, OPTIMISE = "filesort", "SQL_SELECT::test_quick_select"


@dataclass
class Regression:
    seen_in: str
    culprit: str
    file: str
    before: str
    after: str


REGRESSIONS = [
    # A limit meant to be 10 makes sorts of under 1,000 rows quadratic. Larger ones, most of the time, are unharmed.
    Regression(SORT, "Filesort_buffer::sort_buffer", "sql/filesort_utils.cc", "  uchar **buffer= NULL;\n", """
  if (count < 1000)
  {
    auto compare= param->get_compare_function();
    void *context= param->get_compare_argument(&size);
    for (uint sorted= 1; sorted < count; sorted++)
      for (uchar **key= m_sort_keys + sorted; key > m_sort_keys && compare(context, key - 1, key) > 0; key--)
        std::swap(key[-1], key[0]);
    return;
  }
  uchar **buffer= NULL;
"""),
    # Counting the ranges afresh costs next to nothing until a query has hundreds.
    Regression(OPTIMISE, "SEL_ARG::insert", "sql/opt_range.cc", "  root->elements= this->elements+1;\n", """
  root->elements= 0;
  for (element= root->first(); element; element= element->next)
    root->elements++;
"""),
]


def compile_copy(regression: Regression, tree: Path, folder: Path, commands: list[str]) -> str:
    """Writes the changed copy, and returns the build's own command for the file, turned to compile that instead."""
    original, copy = tree / regression.file, folder / regression.file
    text = original.read_bytes()
    if text.count(regression.before.encode()) != 1:
        sys.exit(f"{original} is not the version that this study was written for")
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(text.replace(regression.before.encode(), regression.after.encode()))
    compiler = next(command for command in commands if regression.file in command.rpartition(" -c ")[2])
    return f"{compiler.partition(' -MD ')[0]} -c ../planted/{regression.file} -o ../planted/{copy.stem}.o"


def planted_server(cases: Path) -> Path:
    """The plain server must be built. The linker takes the copies' objects, and so leaves those in its archives."""
    tree = debian.source("mariadb", cases)
    build, folder = tree.with_name("build"), tree.with_name("planted")
    if (server := folder / "mariadbd").exists():
        return server
    commands = subprocess.check_output(["ninja", "-t", "commands", "sql/mariadbd"], cwd=build, text=True).splitlines()
    objects = " ".join(f"../planted/{Path(each.file).stem}.o" for each in REGRESSIONS)
    link = commands[-1].partition(" && cd ")[0].replace(" -o sql/mariadbd ", f" {objects} -o ../planted/part ")
    return programs.make(server, build,
                         *(compile_copy(each, tree, folder, commands) for each in REGRESSIONS),
                         link, "mv ../planted/part ../planted/mariadbd")
