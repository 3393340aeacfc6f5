/* context.h: what a profile knows of a call beside its inputs, as features: those of its run, its index, and
 * the calls of each callee. A run is a call too, of the function `[NAME]`. None of this is stored with the
 * calls. */
#pragma once

#include "data/profile/calls.h"

/** A row for each of @runs (PlRun *), with its features, and its wall and processor time or, if they were
 * simulated, its instructions. */
PlCalls *pl_runs_table(GPtrArray *runs);

/** Gives @calls the features of their context. @callees has the same rows, as from pl_profile_calls(), and
 * @runs is the table of their runs. */
void pl_add_context_features(PlCalls *calls, const PlCalls *callees, const PlCalls *runs);

/** "[NAME]". The caller frees it. */
char *pl_program_function(const PlRun *run);

/** Whether a function's name, or a pattern, is of that kind. */
gboolean pl_names_program(const char *name);

/** The @count @rows of the table @runs as calls of @function, with the features that any of them has. */
PlCalls *pl_runs_select(const PlCalls *runs, const char *function, const size_t *rows, size_t count);

/** Appends to @all the calls of `[NAME]` for each program among @runs, with those of @metrics that a run has.
 */
void pl_add_program_calls(GPtrArray *all, const PlCalls *runs, const char *const *metrics);

/** Whether some feature of the runs that @calls were made in takes at least three values. */
gboolean pl_runs_differ(const PlCalls *calls);
