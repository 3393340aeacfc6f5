/* rounds.h: a sequential test of two builds that are run in turn. */
#pragma once

#include "analysis/check/check.h"

enum { PL_LEAST_ROUNDS = 3, PL_MOST_ROUNDS = 20 };

/** What the rounds show of the first metric that the machine touches. */
typedef struct {
    guint count;           /**< 0 if there is no such metric. */
    double shift;          /**< The mean log of the job's cost, new over old. */
    double speed_error;    /**< Its standard error. */
    double cautious_error; /**< The same, widened as Student's distribution asks for a failure. */
} PlRounds;

/** @olds and @news have an array of PlTotals * for each round. */
PlRounds pl_rounds_of(const GPtrArray *olds, const GPtrArray *news);

/** Whether more rounds are unlikely to change @check, which is of them all. */
gboolean pl_rounds_are_clear(PlRounds rounds, const PlCheck *check);

/** Whether any total rose past the tolerance, but perhaps by chance. */
gboolean pl_check_is_in_doubt(const PlCheck *check);
