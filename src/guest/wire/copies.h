/* SPDX-License-Identifier: MIT
 * copies.h: how a compiler is led to read the instrumented copies of source files.
 *
 * It runs with the user's own command line, and with a library preloaded that opens a file's copy in its
 * place. So every path that it searches, prints or stores is the original's. */
#pragma once

#define PL_COPIES_LIBRARY "libperflaw-copies.so"

/* Holds the folder of the copies. */
#define PL_COPIES_VARIABLE "PERFLAW_COPIES"

/* A copy's path, from that folder and the original's device and inode. */
#define PL_COPY_PATH "%s/%lx-%lx"
