/* stretches.h: groups calls by what they share of the machine's state: their run, and their time within it.
 */
#pragma once

#include "data/profile/calls.h"

/** More runs than this are taken a few neighbours together. */
enum { PL_MOST_RUNS = 256 };

/** A stretch is the calls of one run within one of PL_BLOCKS blocks of consecutive calls, or else one series
 * of repeats of an input. */
typedef struct {
    guint16 *of_row;
    guint8 *runs; /**< By stretch. */
    guint count, run_count;
} PlStretches;

PlStretches pl_stretches_of(const PlCalls *calls);
void pl_stretches_clear(PlStretches *stretches);

/** Whether @column has one value within each run, among the @count @rows. */
gboolean pl_is_fixed_within_runs(const PlStretches *stretches, const PlColumn *column, const size_t *rows,
                                 size_t count);
