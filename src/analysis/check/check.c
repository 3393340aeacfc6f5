#include "analysis/check/parts.h"

#include "analysis/infer/core_speed.h"
#include "analysis/infer/infer.h"
#include "base/suggest.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* The chance that a whole check of an unchanged program fails, were there no tolerance. */
static const double FALSE_ALARM_RATE = 0.01;
enum { SUGGESTIONS = 3 };
/* Each lost name is compared with all that are there, so one check seeks near names only this far. */
enum { MOST_NAME_COMPARISONS = 1000000 };

/* The calls that laws are tested on. */
typedef struct {
    const GPtrArray *functions;
    GHashTable *by_function;
    guint64 name_comparisons;
} Evidence;

static void verdict_free(gpointer data)
{
    PlVerdict *verdict = data;
    g_ptr_array_unref(verdict->findings);
    pl_law_free(verdict->successor);
    g_free(verdict);
}

void pl_check_free(PlCheck *check)
{
    if (check)
        g_ptr_array_unref(check->verdicts);
    g_free(check);
}

static void trial_clear(PlTrial *trial)
{
    g_clear_pointer(&trial->columns, g_ptr_array_unref);
    g_clear_pointer(&trial->steadied, pl_column_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlTrial, trial_clear)

/* Times are brought to the law's speed, but never to a slower one than this run's own: the reference loop of
 * another processor says too little to blame a program by. */
static void steady(PlTrial *trial)
{
    const PlLaw *law = trial->contract->law;
    PlSpeeds speeds = pl_speeds_of(trial->calls, trial->metric);
    double own = speeds.are_varied ? pl_speeds_response(&speeds, law).sensitivity : 0;
    double sensitivity = own ? own : law->sensitivity, reference = fmin(law->reference_loop, speeds.usual);
    trial->slowdown = speeds.usual / law->reference_loop;
    trial->speed_swing = pow(speeds.slow / fmin(reference, speeds.fast), sensitivity);
    /* With no sensitivity, a swing of 1 or NAN leaves the times alone. */
    if (trial->speed_swing >= PL_LEAST_SLOWDOWN)
        trial->metric = trial->steadied = pl_speeds_steady(&speeds, reference, sensitivity);
}

/* Its columns are NULL if there is nothing to test. */
static PlTrial trial_of(const PlContract *contract, GHashTable *by_function)
{
    const PlLaw *law = contract->law;
    PlTrial trial = { .contract = contract,
                      .calls = g_hash_table_lookup(by_function, law->function),
                      .speed = 1,
                      .slowdown = NAN };
    if (trial.calls && trial.calls->rows)
        trial.metric = pl_column_find(trial.calls->metrics, law->metric);
    if (trial.metric &&
        (contract->kind == PL_CONTRACT_SHAPE || g_str_equal(trial.metric->descriptor.unit, law->unit)))
        trial.columns = pl_law_columns(law, trial.calls);
    /* A budget is a promise about the times as they were. */
    if (trial.columns && contract->kind == PL_CONTRACT_LAW)
        steady(&trial);
    return trial;
}

static gboolean may_compare_names(Evidence *evidence, guint count)
{
    gboolean has_room = evidence->name_comparisons < MOST_NAME_COMPARISONS;
    evidence->name_comparisons += count;
    return has_room;
}

static void note_no_calls(PlTrial *trial, Evidence *evidence)
{
    PlFinding *finding = pl_trial_add(trial, PL_FINDING_NO_CALLS, PL_EFFECT_NOTE, -1);
    const GPtrArray *functions = evidence->functions;
    if (trial->calls || !may_compare_names(evidence, functions->len))
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < functions->len; i++)
        g_ptr_array_add(names, ((PlCalls *)functions->pdata[i])->function);
    finding->suggestion = pl_suggest(trial->contract->law->function, names, SUGGESTIONS);
}

static char *suggest_feature(const char *wanted, const GPtrArray *features)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < features->len; i++)
        g_ptr_array_add(names, ((PlColumn *)features->pdata[i])->name);
    return pl_suggest(wanted, names, SUGGESTIONS);
}

static gboolean note_lost_features(PlTrial *trial, Evidence *evidence)
{
    g_autoptr(GPtrArray) wanted = pl_law_features(trial->contract->law);
    for (guint i = 0; i < wanted->len; i++) {
        if (pl_column_find(trial->columns, wanted->pdata[i]))
            continue;
        PlFinding *finding = pl_trial_add(trial, PL_FINDING_FEATURE_GONE, PL_EFFECT_NOTE, -1);
        pl_finding_set_range(finding, wanted->pdata[i], NAN, NAN);
        if (may_compare_names(evidence, trial->calls->features->len))
            finding->suggestion = suggest_feature(wanted->pdata[i], trial->calls->features);
    }
    return wanted->len > trial->columns->len;
}

static void run_trial(PlTrial *trial, Evidence *evidence)
{
    gboolean lost = note_lost_features(trial, evidence);
    g_autoptr(PlBatch) unmatched = NULL;
    g_autoptr(GPtrArray) batches = pl_trial_batches(trial, &unmatched);
    double matched = 0;
    for (guint i = 0; i < batches->len; i++)
        matched += pl_batch_weight(batches->pdata[i]);
    double total = matched + pl_batch_weight(unmatched);
    if (matched > 0 && trial->contract->kind == PL_CONTRACT_LAW)
        pl_check_law(trial, batches, total);
    else if (matched > 0)
        (trial->contract->kind == PL_CONTRACT_BUDGET ? pl_check_budget : pl_check_shape)(trial,
                                                                                         batches->pdata[0]);
    else if (!lost && !unmatched->count)
        pl_trial_add(trial, PL_FINDING_EMPTY_CASE, PL_EFFECT_NOTE, -1);
    if (unmatched->count && (matched > 0 || !lost)) {
        PlFinding *finding = pl_trial_add(trial, PL_FINDING_UNMATCHED, PL_EFFECT_NOTE, -1);
        finding->calls = unmatched->count;
        finding->share = pl_batch_weight(unmatched) / total;
    }
}

static int compare_findings(gconstpointer left, gconstpointer right)
{
    return (int)(*(PlFinding *const *)left)->effect - (int)(*(PlFinding *const *)right)->effect;
}

static void note_speed(PlTrial *trial, PlEffect worst)
{
    if (trial->steadied)
        pl_trial_add(trial, PL_FINDING_STEADIED, PL_EFFECT_NOTE, -1)->ratio = trial->speed_swing;
    if ((worst == PL_EFFECT_WORSE && !trial->steadied && trial->slowdown >= PL_LEAST_SLOWDOWN) ||
        (worst == PL_EFFECT_BETTER && trial->slowdown <= 1 / PL_LEAST_SLOWDOWN))
        pl_trial_add(trial, PL_FINDING_OTHER_SPEED, PL_EFFECT_NOTE, -1)->ratio = trial->slowdown;
}

static PlVerdict *judge(PlTrial *trial, Evidence *evidence)
{
    PlVerdict *verdict = trial->verdict = g_new0(PlVerdict, 1);
    verdict->contract = trial->contract;
    verdict->calls = trial->calls;
    verdict->ratio = NAN;
    verdict->findings = g_ptr_array_new_with_free_func((GDestroyNotify)pl_finding_free);
    if (!trial->calls || !trial->calls->rows)
        note_no_calls(trial, evidence);
    else if (!trial->columns)
        pl_trial_add(trial, trial->metric ? PL_FINDING_OTHER_UNIT : PL_FINDING_NO_METRIC, PL_EFFECT_NOTE, -1);
    else
        run_trial(trial, evidence);

    g_ptr_array_sort(verdict->findings, compare_findings);
    PlEffect worst =
        verdict->findings->len ? ((PlFinding *)verdict->findings->pdata[0])->effect : PL_EFFECT_NOTE;
    verdict->status = !verdict->tested_calls      ? PL_STATUS_UNTESTED
                      : worst == PL_EFFECT_WORSE  ? PL_STATUS_BROKEN
                      : worst == PL_EFFECT_BETTER ? PL_STATUS_IMPROVED
                                                  : PL_STATUS_HOLDS;
    note_speed(trial, worst);
    if (worst <= PL_EFFECT_BETTER && trial->contract->kind != PL_CONTRACT_BUDGET)
        verdict->successor = pl_infer_law(trial->calls, trial->metric);
    return verdict;
}

static gboolean scales_with_machine(const PlContract *contract)
{
    return contract->kind == PL_CONTRACT_LAW && pl_law_metric(contract->law).follows_speed;
}

/* The median over the laws, so that the few that did change do not move it. */
static double find_speed_factor(const GPtrArray *contracts, GHashTable *by_function)
{
    g_autoptr(GArray) levels = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < contracts->len; i++) {
        g_auto(PlTrial) trial = trial_of(contracts->pdata[i], by_function);
        if (!trial.columns || !scales_with_machine(trial.contract))
            continue;
        g_autoptr(PlBatch) unmatched = NULL;
        g_autoptr(GPtrArray) batches = pl_trial_batches(&trial, &unmatched);
        double level = pl_trial_level(&trial, batches);
        if (isfinite(level))
            g_array_append_val(levels, level);
    }
    return levels->len ? exp(gsl_stats_median(&g_array_index(levels, double, 0), 1, levels->len)) : 1;
}

static double severity(const PlVerdict *verdict)
{
    double worst = 0;
    for (guint i = 0; i < verdict->findings->len; i++) {
        const PlFinding *finding = verdict->findings->pdata[i];
        worst = finding->effect == PL_EFFECT_WORSE ? fmax(worst, finding->ratio) : worst;
    }
    return worst;
}

static int compare_verdicts(gconstpointer left, gconstpointer right)
{
    const PlVerdict *a = *(PlVerdict *const *)left, *b = *(PlVerdict *const *)right;
    return a->status != b->status ? (int)a->status - (int)b->status
                                  : (severity(a) < severity(b)) - (severity(a) > severity(b));
}

PlCheck *pl_check(const GPtrArray *contracts, const GPtrArray *functions, PlCheckOptions options)
{
    g_autoptr(GHashTable) by_function = pl_calls_by_function(functions);
    Evidence evidence = { functions, by_function, 0 };
    PlCheck *check = g_new0(PlCheck, 1);
    check->options = options;
    check->speed_factor = options.shape_only ? find_speed_factor(contracts, by_function) : 1;
    check->verdicts = g_ptr_array_new_with_free_func(verdict_free);
    guint testable = 0;
    for (guint i = 0; i < contracts->len; i++) {
        g_auto(PlTrial) trial = trial_of(contracts->pdata[i], by_function);
        testable += trial.columns != NULL;
    }
    for (guint i = 0; i < contracts->len; i++) {
        g_auto(PlTrial) trial = trial_of(contracts->pdata[i], by_function);
        trial.tolerance = log1p(options.tolerance);
        trial.alpha = FALSE_ALARM_RATE / MAX(testable, 1);
        trial.speed = scales_with_machine(trial.contract) ? check->speed_factor : 1;
        PlVerdict *verdict = judge(&trial, &evidence);
        check->counts[verdict->status]++;
        g_ptr_array_add(check->verdicts, verdict);
    }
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
        g_auto(PlTrial) trial = trial_of(contract, by_function);
        if (trial.columns)
            pl_trial_find_leeway(&trial, contract);
        g_ptr_array_add(contracts, contract);
    }
    return contracts;
}
