#include "analysis/check/judge.h"

#include "analysis/check/budget.h"
#include "analysis/check/law.h"
#include "analysis/check/reason.h"
#include "analysis/check/shape.h"
#include "analysis/check/totals.h"
#include "analysis/excess/version.h"
#include "analysis/infer/core_speed.h"
#include "analysis/infer/infer.h"
#include "analysis/infer/prepare/dataset.h"
#include "analysis/infer/warm_up.h"
#include "base/suggest.h"

#include <math.h>

enum { SUGGESTIONS = 3 };
/* Each lost name is compared with all that are there, so one check seeks near names only this far. */
enum { MOST_NAME_COMPARISONS = 1000000 };

void pl_verdict_free(gpointer data)
{
    PlVerdict *verdict = data;
    g_ptr_array_unref(verdict->reasons);
    pl_law_free(verdict->successor);
    pl_explanation_free(verdict->cause);
    g_free(verdict);
}

void pl_contract_test_clear(PlContractTest *test)
{
    g_clear_pointer(&test->columns, g_ptr_array_unref);
    g_clear_pointer(&test->steady_weights, g_free);
    g_clear_pointer(&test->corrected, pl_column_free);
}

/* Times are brought to the law's speed, but never to a slower one than this run's own: the reference loop of
 * another processor says too little to blame a program by. */
static void correct_for_speed(PlContractTest *test)
{
    const PlLaw *law = test->contract->law;
    PlSpeeds speeds = pl_speeds_of(test->calls, test->metric);
    double own = speeds.are_varied ? pl_speeds_response(&speeds, law).sensitivity : 0;
    double sensitivity = own ? own : law->sensitivity, reference = fmin(law->reference_loop, speeds.usual);
    test->slowdown = speeds.usual / law->reference_loop;
    test->speed_range = pow(speeds.slow / fmin(reference, speeds.fast), sensitivity);
    /* With no sensitivity, a range of 1 or NAN leaves the times alone. */
    if (test->speed_range >= PL_LEAST_SLOWDOWN)
        test->metric = test->corrected = pl_speeds_correct(&speeds, reference, sensitivity);
}

PlContractTest pl_contract_test_of(const PlContract *contract, GHashTable *by_function)
{
    const PlLaw *law = contract->law;
    PlContractTest test = { .contract = contract,
                            .calls = g_hash_table_lookup(by_function, law->function),
                            .speed = 1,
                            .slowdown = NAN };
    if (test.calls && test.calls->rows)
        test.metric = pl_column_find(test.calls->metrics, law->metric);
    if (test.metric &&
        (contract->kind == PL_CONTRACT_SHAPE || g_str_equal(test.metric->descriptor.unit, law->unit)))
        test.columns = pl_law_columns(law, test.calls);
    test.clock_step = test.columns ? pl_rounding_step(test.metric, test.calls->rows) : 0;
    /* A budget is a promise about the times as they were. */
    if (test.columns && contract->kind != PL_CONTRACT_BUDGET && pl_calls_compiled(test.calls))
        test.steady_weights =
            pl_steady_weights(test.calls, test.metric, contract->kind == PL_CONTRACT_LAW ? law : NULL);
    if (test.columns && contract->kind == PL_CONTRACT_LAW)
        correct_for_speed(&test);
    return test;
}

static gboolean may_compare_names(PlEvidence *evidence, guint count)
{
    gboolean has_room = evidence->name_comparisons < MOST_NAME_COMPARISONS;
    evidence->name_comparisons += count;
    return has_room;
}

static void note_no_calls(PlContractTest *test, PlEvidence *evidence)
{
    PlReason *reason = pl_add_reason(test, PL_REASON_NO_CALLS, PL_EFFECT_NOTE, -1);
    const GPtrArray *functions = evidence->functions;
    if (test->calls || !may_compare_names(evidence, functions->len))
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < functions->len; i++)
        g_ptr_array_add(names, ((PlCalls *)functions->pdata[i])->function);
    reason->suggestion = pl_suggest(test->contract->law->function, names, SUGGESTIONS);
}

static char *suggest_feature(const char *wanted, const GPtrArray *features)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < features->len; i++)
        g_ptr_array_add(names, ((PlColumn *)features->pdata[i])->name);
    return pl_suggest(wanted, names, SUGGESTIONS);
}

static gboolean note_lost_features(PlContractTest *test, PlEvidence *evidence)
{
    g_autoptr(GPtrArray) wanted = pl_law_features(test->contract->law);
    for (guint i = 0; i < wanted->len; i++) {
        if (pl_column_find(test->columns, wanted->pdata[i]))
            continue;
        PlReason *reason = pl_add_reason(test, PL_REASON_FEATURE_GONE, PL_EFFECT_NOTE, -1);
        pl_reason_set_range(reason, wanted->pdata[i], NAN, NAN);
        if (may_compare_names(evidence, test->calls->features->len))
            reason->suggestion = suggest_feature(wanted->pdata[i], test->calls->features);
    }
    return wanted->len > test->columns->len;
}

static void run_tests(PlContractTest *test, PlEvidence *evidence)
{
    gboolean lost = note_lost_features(test, evidence);
    g_autoptr(PlBatch) unmatched = NULL;
    g_autoptr(GPtrArray) batches = pl_sort_into_batches(test, &unmatched);
    double matched = 0;
    for (guint i = 0; i < batches->len; i++)
        matched += pl_batch_weight(batches->pdata[i]);
    double total = matched + pl_batch_weight(unmatched);
    if (matched > 0 && test->contract->kind == PL_CONTRACT_LAW)
        pl_check_law(test, batches, total);
    else if (matched > 0)
        (test->contract->kind == PL_CONTRACT_BUDGET ? pl_check_budget : pl_check_shape)(test,
                                                                                        batches->pdata[0]);
    else if (!lost && !unmatched->count)
        pl_add_reason(test, PL_REASON_EMPTY_CASE, PL_EFFECT_NOTE, -1);
    if (unmatched->count && (matched > 0 || !lost)) {
        PlReason *reason = pl_add_reason(test, PL_REASON_UNMATCHED, PL_EFFECT_NOTE, -1);
        reason->calls = unmatched->count;
        reason->share = pl_batch_weight(unmatched) / total;
    }
}

static int compare_reasons(gconstpointer left, gconstpointer right)
{
    return (int)(*(PlReason *const *)left)->effect - (int)(*(PlReason *const *)right)->effect;
}

static void note_speed(PlContractTest *test, PlEffect worst)
{
    if (test->corrected)
        pl_add_reason(test, PL_REASON_SPEED_CORRECTED, PL_EFFECT_NOTE, -1)->ratio = test->speed_range;
    const PlReason *change = worst <= PL_EFFECT_BETTER ? test->verdict->reasons->pdata[0] : NULL;
    if (change && !(worst == PL_EFFECT_WORSE && test->corrected) &&
        pl_speed_may_explain(test->slowdown, change->ratio))
        pl_add_reason(test, PL_REASON_OTHER_SPEED, PL_EFFECT_NOTE, -1)->ratio = test->slowdown;
}

PlVerdict *pl_open_verdict(PlContractTest *test)
{
    PlVerdict verdict = { .contract = test->contract,
                          .calls = test->calls,
                          .ratio = NAN,
                          .excess = { .value = NAN },
                          .reasons = g_ptr_array_new_with_free_func((GDestroyNotify)pl_reason_free) };
    return test->verdict = g_memdup2(&verdict, sizeof verdict);
}

PlEffect pl_close_verdict(PlVerdict *verdict)
{
    g_ptr_array_sort(verdict->reasons, compare_reasons);
    PlEffect worst =
        verdict->reasons->len ? ((PlReason *)verdict->reasons->pdata[0])->effect : PL_EFFECT_NOTE;
    verdict->status = !verdict->tested_calls      ? PL_STATUS_UNTESTED
                      : worst == PL_EFFECT_WORSE  ? PL_STATUS_BROKEN
                      : worst == PL_EFFECT_BETTER ? PL_STATUS_IMPROVED
                                                  : PL_STATUS_HOLDS;
    if (worst > PL_EFFECT_BETTER && !verdict->comparison)
        verdict->excess.value = NAN;
    return worst;
}

PlVerdict *pl_judge(PlContractTest *test, PlEvidence *evidence)
{
    PlVerdict *verdict = pl_open_verdict(test);
    const PlComparison *comparison = pl_comparison_of(evidence->comparisons, test->contract->law->metric);
    if (!test->calls || !test->calls->rows)
        note_no_calls(test, evidence);
    else if (!test->columns)
        pl_add_reason(test, test->metric ? PL_REASON_OTHER_UNIT : PL_REASON_NO_METRIC, PL_EFFECT_NOTE, -1);
    else
        run_tests(test, evidence);
    if (comparison && test->columns && test->contract->kind == PL_CONTRACT_LAW && test->contract->law->calls)
        pl_check_function_total(test, comparison);
    PlEffect worst = pl_close_verdict(verdict);
    note_speed(test, worst);
    if (worst <= PL_EFFECT_BETTER && test->contract->kind != PL_CONTRACT_BUDGET)
        verdict->successor = pl_infer_law(test->calls, test->metric);
    if (worst == PL_EFFECT_WORSE && comparison)
        pl_find_cause(test, comparison);
    return verdict;
}
