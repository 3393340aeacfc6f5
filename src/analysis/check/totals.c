#include "analysis/check/totals.h"

#include "analysis/check/reason.h"
#include "analysis/explain/change.h"

#include <math.h>

enum { FEW_CALLS = 20 };
/* Where one function gives the evidence, the job must agree by this many standard errors. Otherwise a
 * function that was only renamed would do. */
static const double AGREEING_SCORE = 1.5;
/* Once a change is certain, this is enough to follow it by. */
static const double FOLLOWING_SCORE = 2;
static const double LEAST_POWER_RISE = 0.5, LEAST_STEEP_POWER = 1.5;

static double tolerance_of(const PlContractTest *test)
{
    return expm1(test->tolerance);
}

static PlReason *add_total_reason(PlContractTest *test, PlEffect effect, PlExcess excess, double score)
{
    PlReason *reason = pl_add_reason(test, PL_REASON_TOTAL, effect, -1);
    reason->ratio = pl_excess_ratio(excess);
    reason->score = fmin(score, G_MAXFLOAT);
    test->verdict->excess = excess;
    return reason;
}

/* The evidence that the job moved that way: its own, or that of a function with half of its excess. Sets
 * @tests to the number of those that might have had. */
static double job_score(const PlContractTest *test, const PlComparison *comparison, double sign, guint *tests)
{
    PlExcess job = pl_excess_at(comparison, 0)->total;
    double own_score = sign * pl_excess_score(job), score = own_score;
    for (guint i = 0; i < comparison->functions->len; i++) {
        const PlFunctionExcess *function = pl_excess_at(comparison, i);
        *tests +=
            fmax(function->total.value, 0) + function->total.expected > tolerance_of(test) * job.expected / 2;
        if (own_score > AGREEING_SCORE &&
            fmax(sign * function->total.value, sign * function->own.value) > sign * job.value / 2)
            score = fmax(score,
                         sign > 0 ? pl_rise_score(comparison, function)
                                  : -fmin(pl_excess_score(function->total), pl_excess_score(function->own)));
    }
    return score;
}

static void test_job_total(PlContractTest *test, const PlComparison *comparison)
{
    const PlFunctionExcess *job = pl_excess_at(comparison, 0);
    gboolean is_rise = job->total.value > 0;
    test->verdict->ratio = pl_excess_ratio(job->total);
    test->verdict->tested_calls = comparison->new->commands;
    if (!pl_excess_is_past(comparison, job, tolerance_of(test), is_rise))
        return;
    guint tests = 0;
    double score = job_score(test, comparison, is_rise ? 1 : -1, &tests);
    gboolean is_clear = score > pl_critical_score(test->alpha / MAX(tests, 1));
    if (is_rise || is_clear)
        add_total_reason(test,
                         !is_clear ? PL_EFFECT_DOUBTFUL
                         : is_rise ? PL_EFFECT_WORSE
                                   : PL_EFFECT_BETTER,
                         job->total, score);
}

/* A function that had no power of its own, and was a far smaller part of the job, was no steeper than the
 * job. */
static double old_power(const PlComparison *comparison, const PlFunctionExcess *function)
{
    const PlFunctionTotal *old = function->old, *old_job = pl_totals_root(comparison->old);
    if (old && !isnan(old->power))
        return old->power;
    double share = function->new->total.value / pl_totals_root(comparison->new)->total.value;
    return !old || old->total.value / old_job->total.value < share / 2 ? old_job->power : NAN;
}

/* Names the costliest function that got steeper, or else the job. Returns whether any did. */
static gboolean test_powers(PlContractTest *test, const PlComparison *comparison)
{
    const PlFunctionExcess *steeper = NULL;
    const PlFunctionTotal *job = pl_totals_root(comparison->new);
    for (guint i = comparison->new->functions->len; i--;) {
        const PlFunctionExcess *function = pl_excess_at(comparison, i);
        double power = function->new->power;
        if (power >= LEAST_STEEP_POWER && power - old_power(comparison, function) >= LEAST_POWER_RISE &&
            function->new->total.value > tolerance_of(test) * job->total.value &&
            (!steeper || (i && function->new->total.value > steeper->new->total.value)))
            steeper = function;
    }
    if (!steeper)
        return FALSE;
    PlReason *reason = pl_add_reason(test, PL_REASON_POWER, PL_EFFECT_WORSE, -1);
    reason->exponent = steeper->new->power;
    reason->base_ratio = old_power(comparison, steeper);
    reason->where.label = g_strdup(steeper->new->name);
    return TRUE;
}

static void set_cause(PlVerdict *verdict, const PlComparison *comparison, const PlFunctionTotal *function)
{
    g_autoptr(PlExplanation) cause = pl_explain_rise(comparison, function, FOLLOWING_SCORE);
    if (cause->path->len > 1 || cause->repeated.function)
        verdict->cause = g_steal_pointer(&cause);
}

void pl_check_job(PlContractTest *test, const PlComparison *comparison)
{
    PlVerdict *verdict = test->verdict;
    verdict->comparison = comparison;
    if (!comparison) {
        pl_add_reason(test, PL_REASON_NOT_WHOLE, PL_EFFECT_NOTE, -1);
        return;
    }
    if (!comparison->other_input)
        test_job_total(test, comparison);
    else
        pl_add_reason(test, PL_REASON_OTHER_INPUT, PL_EFFECT_NOTE, -1)->where.feature =
            *comparison->other_input ? g_strdup(comparison->other_input) : NULL;
    /* For the same input, a power that has only now been settled is no regression. */
    if ((comparison->other_input || pl_verdict_has_effect(verdict, 0, PL_EFFECT_WORSE)) &&
        (test_powers(test, comparison) ||
         !isnan(pl_totals_root(comparison->old)->power + pl_totals_root(comparison->new)->power)))
        verdict->tested_calls = comparison->new->commands;
    if (pl_verdict_has_effect(verdict, 0, PL_EFFECT_WORSE))
        set_cause(verdict, comparison, pl_totals_root(comparison->new));
}

void pl_check_function_total(PlContractTest *test, const PlComparison *comparison)
{
    PlVerdict *verdict = test->verdict;
    const PlFunctionExcess *function = pl_excess_named(comparison, test->contract->law->function);
    if (comparison->other_input || !function || !function->old || !function->new)
        return;
    gboolean has_more_calls = pl_calls_explain_excess(comparison, function),
             is_rise = function->total.value > 0;
    /* Where single calls were enough for a test, they tell more, and allow for their own inputs. */
    gboolean are_few = !verdict->tested_calls || (test->calls->rows < FEW_CALLS &&
                                                  pl_verdict_has_effect(verdict, 0, PL_EFFECT_DOUBTFUL));
    if (!are_few && !has_more_calls)
        return;
    if (!verdict->tested_calls) {
        g_ptr_array_set_size(verdict->reasons, 0);
        verdict->tested_calls = test->calls->rows;
        verdict->ratio = pl_excess_ratio(function->total);
    }
    double score = is_rise ? pl_rise_score(comparison, function) : -pl_excess_score(function->total);
    if (!pl_excess_is_past(comparison, function, tolerance_of(test), is_rise) ||
        !(score > pl_critical_score(test->alpha)))
        return;
    if (are_few)
        g_ptr_array_set_size(verdict->reasons, 0);
    PlReason *reason =
        add_total_reason(test, is_rise ? PL_EFFECT_WORSE : PL_EFFECT_BETTER, function->total, score);
    if (has_more_calls && is_rise) {
        reason->kind = PL_REASON_CALLS;
        reason->ratio = function->more_calls;
    }
}

void pl_find_cause(PlContractTest *test, const PlComparison *comparison)
{
    const PlFunctionTotal *function = pl_totals_find(comparison->new, test->contract->law->function);
    if (function)
        set_cause(test->verdict, comparison, function);
}
