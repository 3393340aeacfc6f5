/* of_job.h: what tells one job from another: the numbers, file sizes and other words of its commands. */
#pragma once

#include "data/law/totals.h"

/** Totals of no functions yet, for the commands among @runs (PlRun *). */
PlTotals *pl_totals_of_job(GPtrArray *runs, const char *metric, const PlDescriptor *descriptor);
