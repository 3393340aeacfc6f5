/* SPDX-License-Identifier: MIT
 * runs.h: how the recorder learns of each program that is executed, and of its end.
 *
 * The agent asks for a number before the program's first constructor, and forked children keep it. It posts
 * the end without waiting, since the process is about to exit or to execute another program. */
#pragma once

#include <stdint.h>

enum { PL_MAX_ARGUMENT_BYTES = 16 << 10, PL_RUN_ENDS = 4096, PL_RUN_REPLACED = -1 };

typedef struct {
    uint64_t start;                        /* in ticks */
    uint32_t count, size;                  /* of all the arguments, and of those that fit */
    char arguments[PL_MAX_ARGUMENT_BYTES]; /* each ends in a NUL */
} PlRunStart;

/* Its place is the run's number modulo PL_RUN_ENDS. */
typedef struct {
    uint32_t run;   /* set last */
    int32_t status; /* or PL_RUN_REPLACED */
    uint64_t ticks, cpu_ns;
    uint64_t start;         /* Of the ticks: when the recorder let the program go on. */
    uint64_t wants_traffic; /* The recorder sets this before it answers, if the program is at a pipe's end. */
    uint64_t bytes_read, bytes_written; /* from and to all files; 0 unless wanted */
} PlRunEnd;
