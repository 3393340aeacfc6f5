/* SPDX-License-Identifier: MIT
 * runs.h: tells the recorder when this program begins and ends. See guest/wire/runs.h. */
#pragma once

#include <stdint.h>

/** Call it before any thread has a slab. @path is the program's, or "" for the process's own. */
void pl_run_begin(const char *path, char *const *argv);

/** The same, for a run to which the recorder has given its @number already. */
void pl_run_begin_as(uint32_t number);

/** The process is about to exit with @status, or to be PL_RUN_REPLACED. Does nothing in a forked child. */
void pl_run_end(int status);

/** It was not replaced after all. */
void pl_run_go_on(void);
