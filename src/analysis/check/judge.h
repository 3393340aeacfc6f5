/* judge.h: the verdict on one contract. */
#pragma once

#include "analysis/check/contract_test.h"

/** What contracts are tested on. */
typedef struct {
    const GPtrArray *functions; /**< PlCalls * */
    GHashTable *by_function;
    guint64 name_comparisons;     /**< Those made so far, in search of near names. */
    const GPtrArray *comparisons; /**< PlComparison * */
} PlEvidence;

/** Its columns are NULL if there is nothing to test. */
PlContractTest pl_contract_test_of(const PlContract *contract, GHashTable *by_function);
void pl_contract_test_clear(PlContractTest *test);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlContractTest, pl_contract_test_clear)

/** Runs all the tests that suit the contract. */
PlVerdict *pl_judge(PlContractTest *test, PlEvidence *evidence);

/** For other tests: gives @test a verdict with no reasons, and later sets its status and returns its worst
 * effect. */
PlVerdict *pl_open_verdict(PlContractTest *test);
PlEffect pl_close_verdict(PlVerdict *verdict);
void pl_verdict_free(gpointer data);
