"""Gets packages from the Debian archives that this machine already uses."""
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def install(*packages: str) -> None:
    subprocess.run([ROOT / "dev", "install", *packages], check=True)


def unpack(folder: Path, *packages: str) -> None:
    """Puts the files of binary packages under the folder, without installing them."""
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["apt-get", "download", "-qq", "-oAPT::Sandbox::User=root", *packages], cwd=folder, check=True)
    for package in packages:
        subprocess.run(["dpkg", "-x", max(folder.glob(f"{package}_*.deb")), folder], check=True)


def source(package: str, cases: Path) -> Path:
    """Unpacks a source package under `cases`, once, and returns its tree."""
    tree, state = cases / package / "source", cases / package / "apt"
    if tree.exists():
        return tree
    install("dpkg-dev")
    shutil.rmtree(state, ignore_errors=True)
    for part in ("lists/partial", "parts"):
        (state / part).mkdir(parents=True)
    # Sources come from the point release, not the security archive, and through package lists of their own.
    archives = subprocess.check_output(
        ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main", "Label: Debian"], text=True)
    (state / "sources.list").write_text("\n".join(sorted(set(archives.splitlines()))) + "\n")
    apt = ["apt-get", "-qq", f"-oDir::Etc::sourcelist={state}/sources.list", f"-oDir::Etc::sourceparts={state}/parts",
           f"-oDir::State::lists={state}/lists", f"-oDir::Cache={state}", "-oAPT::Sandbox::User=root"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "source", package], cwd=state, check=True)
    return next(state.glob(f"{package}-*/")).rename(tree)
