/* file_runs.h: gives the calls of a table or a benchmark file their runs, as a profile's calls have. */
#pragma once

#include "data/profile/calls.h"

/** The run that the file at @path stands for. NULL is standard input. */
PlRun *pl_run_of_file(const char *path);

/** Shares @runs with @calls, and puts each row in the run that @run_of_row gives, or in the first if that is
 * NULL. Call it once the rows have their weights. */
void pl_calls_place_in_runs(PlCalls *calls, GPtrArray *runs, const guint32 *run_of_row);
