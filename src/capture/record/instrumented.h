/* instrumented.h: the regions that `perflaw instrument` has put into a binary.
 *
 * A region stands for all calls of its function, inlined or not, so the function is not probed as well. */
#pragma once

#include "capture/inspect/pattern.h"

/** It is not loaded, and holds a string for each region: its name and its "file:line", each after a tab.
 * Without the first tab, the linker would store `sort` as the tail of `resort`. */
#define PL_INSTRUMENTED_SECTION ".perflaw.regions"

/** The name of a loop is its function's, this, and its line. */
#define PL_LOOP_SEPARATOR ":"

/** Whether @pattern selects the region @name. One that selects a function takes in its overloads, all
 * instances of a template, and its loops. */
gboolean pl_instrumented_matches(const PlPattern *pattern, const char *name);

/** The locations of @binary's regions, by name. The caller frees the table. */
GHashTable *pl_instrumented_regions(const PlBinary *binary);

/** Takes out of @functions (PlFunction *) those that @regions stand for, and the code that serves these. */
void pl_instrumented_drop_functions(GHashTable *regions, GPtrArray *functions);
