/* law.h: sorts calls into a law's cases, runs the tests on each, and notes what they could not cover. */
#pragma once

#include "analysis/check/contract_test.h"

/** @total is the weight of all calls, in @batches or not. */
void pl_check_law(PlContractTest *test, const GPtrArray *batches, double total);

/** The calls that have a cost and a prediction, as two batches for each case: those in the seen range, then
 * those outside it. Sets @unmatched to the others that have a cost. */
GPtrArray *pl_sort_into_batches(const PlContractTest *test, PlBatch **unmatched);

/** Whether any of @batches has enough calls, and its case enough behind it, for a test. */
gboolean pl_law_can_be_tested(const PlContractTest *test, const GPtrArray *batches);

/** What the calls of @batches cost beyond the law's medians. */
PlExcess pl_law_excess(const PlContractTest *test, const GPtrArray *batches);

/** The log of the typical cost over what a law says; NAN without calls. */
double pl_typical_shift(const PlContractTest *test, const GPtrArray *batches);
