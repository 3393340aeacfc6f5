#!/usr/bin/env bash
# Fetches Debian's sources of SQLite, Redis and x264 into FOLDER and builds them with -O2 -g, for the benchmarks.
# Needs the packages dpkg-dev, make, nasm and tcl, and about six minutes of one core.
set -euo pipefail
mkdir -p "${1:?Usage: bench/build_cases.sh FOLDER}"/apt/{lists/partial,parts}
cd "$1"

# Source packages come from the same archives as this machine's binary ones, through lists of our own.
# shellcheck disable=SC2016
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u >apt/sources.list
apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/apt/sources.list" -o "Dir::Etc::sourceparts=$PWD/apt/parts"
    -o "Dir::State::lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt")
"${apt[@]}" update
"${apt[@]}" source sqlite3 redis x264

(
    cd sqlite3-*/
    ./configure --disable-tcl
    make sqlite3.c shell.c
    gcc -O2 -g shell.c sqlite3.c -lm -o sqlite3
    gcc -O2 -g -pg shell.c sqlite3.c -lm -o sqlite3-pg
)
make -j "$(nproc)" -C redis-*/src redis-server redis-cli redis-benchmark MALLOC=libc OPTIMIZATION=-O2
cd x264-*/
./configure --enable-debug --extra-cflags=-O2 --disable-{opencl,lavf,swscale,avs,ffms,gpac,lsmash}
make -j "$(nproc)" x264
