/* totals.h: tests totals and counts: those of a whole job, and those of one function. */
#pragma once

#include "analysis/check/contract_test.h"

/** For the contract of a whole job. @comparison is NULL if the new input is no profile of a whole program. */
void pl_check_job(PlContractTest *test, const PlComparison *comparison);

/** For a law that was named. It adds what tests of single calls miss: more of them, or a change in too few to
 * test. */
void pl_check_function_total(PlContractTest *test, const PlComparison *comparison);

/** Gives a broken law the path to its cause, if that leads anywhere. */
void pl_find_cause(PlContractTest *test, const PlComparison *comparison);
