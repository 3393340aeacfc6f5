#!/usr/bin/env python3
"""Fetches real programs from Debian and builds them with -O2 -g, for the studies and the benchmarks."""
import argparse
import os
import subprocess
from pathlib import Path

import debian

CASES = debian.ROOT / "build/cases"
JOBS = f"-j{os.cpu_count()}"


def make(product: Path, folder: Path, *commands: str) -> Path:
    """Runs the commands, unless their product is there already."""
    if not product.exists():
        print(f"Building {product}", flush=True)
        for command in commands:
            subprocess.run(["bash", "-c", command], cwd=folder, check=True)
    return product


def sqlite3(cases: Path) -> Path:
    debian.install("gcc", "make", "tcl")
    tree = debian.source("sqlite3", cases)
    return make(tree / "sqlite3", tree, "./configure --disable-tcl", "make sqlite3.c shell.c",
                "gcc -O2 -g -pg shell.c sqlite3.c -lm -o sqlite3-pg", "gcc -O2 -g shell.c sqlite3.c -lm -o sqlite3")


def lua(cases: Path) -> Path:
    debian.install("gcc")
    tree = debian.source("lua5.4", cases)
    return make(tree / "lua", tree,
                """echo "#define DEB_HOST_MULTIARCH \\"$(gcc -dumpmachine)\\"" >src/lua5.4-deb-multiarch.h""",
                "gcc -O2 -g -DLUA_USE_LINUX $(ls src/*.c | grep -v luac.c) -lm -o lua")


def redis(cases: Path) -> Path:
    debian.install("gcc", "make", "pkg-config")
    tree = debian.source("redis", cases)
    build = f"make {JOBS} -C src MALLOC=libc OPTIMIZATION=-O2"
    return make(tree / "src/redis-server", tree, f"{build} redis-cli redis-benchmark", f"{build} redis-server")


def x264(cases: Path) -> Path:
    debian.install("gcc", "make", "nasm")
    tree = debian.source("x264", cases)
    return make(tree / "x264", tree,
                "./configure --enable-debug --extra-cflags=-O2 --disable-{opencl,lavf,swscale,avs,ffms,gpac,lsmash}",
                f"make {JOBS} x264")


def mariadb(cases: Path) -> Path:
    debian.install("g++", "cmake", "ninja-build", "pkg-config", "bison", "libfmt-dev", "libssl-dev", "libpcre2-dev",
                   "libncurses-dev", "zlib1g-dev")
    folder = debian.source("mariadb", cases).parent
    return make(folder / "plain/mariadbd", folder,
                "cmake -S source -B build -G Ninja -DCMAKE_BUILD_TYPE=RelWithDebInfo -DUPDATE_SUBMODULES=OFF"
                " -DPLUGIN_{INNOBASE,ARCHIVE,BLACKHOLE,COLUMNSTORE,CONNECT,FEDERATED,FEDERATEDX,MROONGA,OQGRAPH}=NO"
                " -DPLUGIN_{PERFSCHEMA,ROCKSDB,SPHINX,SPIDER,S3,PARTITION,FEEDBACK}=NO"
                " -DWITH_{WSREP,UNIT_TESTS,MARIABACKUP,EMBEDDED_SERVER}=OFF -DWITH_{SSL,PCRE,LIBFMT,ZLIB}=system",
                f"ninja {JOBS} -C build mariadbd", "install -D build/sql/mariadbd plain/mariadbd")


def main() -> None:
    recipes = {"sqlite3": sqlite3, "lua": lua, "redis": redis, "x264": x264}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", choices=recipes)
    parser.add_argument("--cases", type=Path, default=CASES, help="where to build them")
    arguments = parser.parse_args()
    for program in arguments.programs:
        print(recipes[program](arguments.cases.resolve()))


if __name__ == "__main__":
    main()
