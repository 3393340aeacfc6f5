#include "analysis/check/check.h"

#include "analysis/check/allowances.h"
#include "analysis/check/judge.h"
#include "analysis/check/law.h"
#include "analysis/check/reason.h"
#include "analysis/check/totals.h"
#include "analysis/infer/infer.h"
#include "data/profile/context.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The chance that a whole check of an unchanged program fails, were there no tolerance. */
static const double FALSE_ALARM_RATE = 0.01;
/* For other inputs, a law that nobody named must explain this much, and be off by this factor: an input that
 * was fixed while it was inferred is not in it. */
static const double WELL_EXPLAINED = 0.85, UNNAMED_FACTOR = 1.5;

void pl_check_free(PlCheck *check)
{
    if (!check)
        return;
    g_ptr_array_unref(check->verdicts);
    g_ptr_array_unref(check->comparisons);
    g_ptr_array_unref(check->job_contracts);
    g_free(check);
}

/* The verdict on the totals, if it stands for @contract, a law that came with all the others. */
static PlVerdict *job_over(const PlCheck *check, const PlContract *contract)
{
    for (guint i = 0;
         i < check->job_contracts->len && contract->kind == PL_CONTRACT_LAW && contract->law->calls; i++) {
        PlVerdict *job = check->verdicts->pdata[i];
        if (job->comparison && g_str_equal(job->contract->law->metric, contract->law->metric))
            return job;
    }
    return NULL;
}

/* How many steps @function is above where the job's failure began; -1 if it is not on the path. */
static int steps_above_cause(const PlVerdict *job, const char *function)
{
    const GArray *path = job->cause ? job->cause->path : NULL;
    int steps = -1;
    for (guint i = path ? path->len : 0; i--;) {
        const PlStep *step = &g_array_index(path, PlStep, i);
        steps += !step->is_library;
        if (g_str_equal(step->function, function))
            return steps;
    }
    return -1;
}

/* For other inputs, totals cannot be compared, and the best laws of the costly functions stand in. */
static gboolean needs_own_test(const PlVerdict *job, const PlContract *contract, double tolerance)
{
    const PlTotals *totals = job->comparison->new;
    const PlFunctionTotal *function = pl_totals_find(totals, contract->law->function);
    return job->comparison->other_input && contract->law->explained >= WELL_EXPLAINED && function &&
           function->total.value > tolerance * pl_totals_root(totals)->total.value;
}

static PlVerdict *cover(PlContractTest *test, const PlVerdict *job)
{
    PlVerdict *verdict = pl_open_verdict(test);
    const PlFunctionExcess *function = pl_excess_named(job->comparison, test->contract->law->function);
    verdict->is_covered = TRUE;
    if (!job->comparison->other_input) {
        verdict->tested_calls = test->calls ? test->calls->rows : 0;
        verdict->ratio = function ? pl_excess_ratio(function->total) : NAN;
    }
    int steps = function ? steps_above_cause(job, test->contract->law->function) : -1;
    gboolean is_broken = steps >= 0;
    pl_add_reason(test, is_broken ? PL_REASON_TOTAL : PL_REASON_COVERED,
                  is_broken ? PL_EFFECT_WORSE : PL_EFFECT_NOTE, -1)
        ->ratio = is_broken ? pl_excess_ratio(function->total) : NAN;
    verdict->status = is_broken                      ? PL_STATUS_BROKEN
                      : job->comparison->other_input ? PL_STATUS_UNTESTED
                                                     : PL_STATUS_HOLDS;
    if (is_broken)
        verdict->excess = function->total;
    if (steps == 0 && test->calls && test->calls->rows && test->metric)
        verdict->successor = pl_infer_law(test->calls, test->metric);
    return verdict;
}

static PlVerdict *judge_unnamed(PlContractTest *test, PlEvidence *evidence, PlVerdict *job)
{
    double tolerance = expm1(test->tolerance);
    if (!needs_own_test(job, test->contract, tolerance))
        return cover(test, job);
    test->tolerance = fmax(test->tolerance, log(UNNAMED_FACTOR));
    test->speed = test->corrected ? test->speed : fmax(test->speed, job->comparison->machine.speed);
    PlVerdict *verdict = pl_judge(test, evidence);
    const PlTotals *totals = job->comparison->new;
    if (verdict->status != PL_STATUS_UNTESTED &&
        !(fabs(verdict->excess.value) > tolerance * pl_totals_root(totals)->total.value * totals->commands)) {
        guint64 tested_calls = verdict->tested_calls;
        pl_verdict_free(verdict);
        verdict = cover(test, job);
        verdict->tested_calls = tested_calls;
        verdict->status = PL_STATUS_HOLDS;
    }
    verdict->is_covered |= verdict->status == PL_STATUS_UNTESTED;
    if (job->status == PL_STATUS_UNTESTED && verdict->tested_calls &&
        (totals->is_partial || pl_names_program(test->contract->law->function))) {
        job->tested_calls = totals->commands;
        job->status = PL_STATUS_HOLDS;
    }
    return verdict;
}

static void judge_jobs(PlCheck *check, const GPtrArray *all)
{
    for (guint i = 0; all && i < all->len; i++) {
        const PlTotals *totals = all->pdata[i];
        if (!totals->is_whole)
            continue;
        PlContract *contract =
            pl_contract_new(PL_CONTRACT_TOTALS,
                            pl_law_new(pl_totals_root(totals)->name, totals->metric, &totals->descriptor));
        contract->line = totals->line;
        g_ptr_array_add(check->job_contracts, contract);
        PlContractTest test = { .contract = contract,
                                .tolerance = log1p(check->options.tolerance),
                                .alpha = FALSE_ALARM_RATE / 2 / all->len / MAX(check->options.looks, 1) };
        g_ptr_array_add(check->verdicts, pl_open_verdict(&test));
        pl_check_job(&test, pl_comparison_of(check->comparisons, totals->metric));
        pl_close_verdict(test.verdict);
    }
}

static gboolean scales_with_machine(const PlContract *contract)
{
    return contract->kind == PL_CONTRACT_LAW && contract->law->descriptor.follows_speed;
}

/* The median over the laws, so that the few that did change do not move it. */
static double find_speed_factor(const GPtrArray *contracts, GHashTable *by_function)
{
    g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < contracts->len; i++) {
        g_auto(PlContractTest) test = pl_contract_test_of(contracts->pdata[i], by_function);
        if (!test.columns || !scales_with_machine(test.contract))
            continue;
        g_autoptr(PlBatch) unmatched = NULL;
        g_autoptr(GPtrArray) batches = pl_sort_into_batches(&test, &unmatched);
        double level = pl_typical_shift(&test, batches);
        if (isfinite(level))
            g_array_append_val(levels, level);
    }
    return levels->len ? exp(gsl_stats_median(&g_array_index(levels, double, 0), 1, levels->len)) : 1;
}

static double severity(const PlVerdict *verdict)
{
    return verdict->contract->kind == PL_CONTRACT_TOTALS ? INFINITY : fmax(fabs(verdict->excess.value), 0);
}

static int compare_verdicts(gconstpointer left, gconstpointer right)
{
    const PlVerdict *a = *(PlVerdict *const *)left, *b = *(PlVerdict *const *)right;
    return a->status != b->status ? (int)a->status - (int)b->status
                                  : (severity(a) < severity(b)) - (severity(a) > severity(b));
}

static guint count_testable(const PlCheck *check, const GPtrArray *contracts, GHashTable *by_function)
{
    guint count = 0;
    for (guint i = 0; i < contracts->len; i++) {
        const PlVerdict *job = job_over(check, contracts->pdata[i]);
        if (job && !needs_own_test(job, contracts->pdata[i], check->options.tolerance))
            continue;
        g_auto(PlContractTest) test = pl_contract_test_of(contracts->pdata[i], by_function);
        count += test.columns != NULL;
    }
    return count;
}

PlCheck *pl_check(PlVersion old, PlVersion new, PlCheckOptions options)
{
    g_autoptr(GHashTable) by_function = pl_calls_by_function(new.functions);
    PlCheck *check = g_new0(PlCheck, 1);
    check->options = options;
    check->speed_factor = options.shape_only ? find_speed_factor(old.contracts, by_function) : 1;
    check->verdicts = g_ptr_array_new_with_free_func(pl_verdict_free);
    check->comparisons = pl_compare_versions(old, new, options.shape_only ? INFINITY : options.speed_error);
    check->job_contracts = pl_contract_array_new();
    PlEvidence evidence = { new.functions, by_function, 0, check->comparisons };
    judge_jobs(check, old.totals);
    double alpha = FALSE_ALARM_RATE / (check->comparisons->len ? 2 : 1) /
                   MAX(count_testable(check, old.contracts, by_function), 1);
    for (guint i = 0; i < old.contracts->len; i++) {
        g_auto(PlContractTest) test = pl_contract_test_of(old.contracts->pdata[i], by_function);
        test.tolerance = log1p(options.tolerance);
        test.alpha = alpha;
        test.speed = scales_with_machine(test.contract) ? check->speed_factor : 1;
        PlVerdict *job = job_over(check, test.contract);
        g_ptr_array_add(check->verdicts,
                        job ? judge_unnamed(&test, &evidence, job) : pl_judge(&test, &evidence));
    }
    for (guint i = 0; i < check->verdicts->len; i++)
        check->counts[((const PlVerdict *)check->verdicts->pdata[i])->status]++;
    g_ptr_array_sort(check->verdicts, compare_verdicts);
    return check;
}

GPtrArray *pl_contracts_of_laws(GPtrArray *laws, const GPtrArray *functions)
{
    GPtrArray *contracts = pl_contract_array_new();
    g_autoptr(GHashTable) by_function = pl_calls_by_function(functions);
    gsize count = 0;
    g_autofree gpointer *taken = g_ptr_array_steal(laws, &count);
    for (gsize i = 0; i < count; i++) {
        PlContract *contract = pl_contract_new(PL_CONTRACT_LAW, taken[i]);
        g_auto(PlContractTest) test = pl_contract_test_of(contract, by_function);
        if (test.columns)
            pl_find_allowances(&test, contract);
        g_ptr_array_add(contracts, contract);
    }
    return contracts;
}
