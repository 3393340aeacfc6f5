#include "analysis/excess/excess.h"

#include <math.h>

enum { LEAST_CALLS_FOR_LAW = 5, INHERITING_ROUNDS = 8 };
/* Any call can lose this much to an interrupt or a page fault, and a whole process a time slice. */
static const double HICCUP_NS = 3e5, TIME_SLICE_NS = 3e6;
/* Disks and peers vary by more than processors do. */
static const double WAITING_VARIATION = 0.3;
/* This share of a job, such as its page faults, may be put down to another function each time. */
static const double STRAY_SHARE = 0.007;
static const double NOTICEABLE_SHARE = 0.01;

static PlFunctionExcess *function_at(PlComparison *comparison, guint index)
{
    return &g_array_index(comparison->functions, PlFunctionExcess, index);
}

static double count_ratio(const PlFunctionTotal *old, const PlFunctionTotal *new)
{
    /* A probe that was retired may still have counted more than there were before. */
    return old && new && old->is_counted && old->calls > 0 && (new->is_counted || new->calls > old->calls)
               ? new->calls / old->calls
               : NAN;
}

static void pair_functions(PlComparison *comparison)
{
    const PlTotals *old = comparison->old, *new = comparison->new;
    for (guint i = 0; i < new->functions->len; i++) {
        PlFunctionExcess pair = { .new = new->functions->pdata[i] };
        pair.old = i ? pl_totals_find(old, pair.new->name) : pl_totals_root(old);
        pair.more_calls = count_ratio(pair.old, pair.new);
        g_array_append_val(comparison->functions, pair);
    }
    for (guint i = 1; i < old->functions->len; i++) {
        PlFunctionExcess pair = { .old = old->functions->pdata[i], .more_calls = NAN };
        if (!pl_totals_find(new, pair.old->name))
            g_array_append_val(comparison->functions, pair);
    }
    for (guint i = 0; i < comparison->functions->len; i++)
        g_hash_table_insert(comparison->indices, pl_excess_function(pl_excess_at(comparison, i))->name,
                            GUINT_TO_POINTER(i));
}

const PlArcTotal *pl_old_arc(const PlComparison *comparison, const PlArcTotal *arc)
{
    return pl_totals_find_arc(comparison->old, pl_excess_at(comparison, arc->caller->index)->old,
                              pl_excess_at(comparison, arc->callee->index)->old);
}

static double work_of_callers(const PlComparison *comparison, const PlFunctionTotal *function,
                              const double *work)
{
    double sum = 0, weight = 0;
    for (guint i = 0; i < function->callers->len; i++) {
        const PlArcTotal *arc = function->callers->pdata[i];
        sum += arc->total.value * work[arc->caller->index];
        weight += arc->total.value;
    }
    return weight > 0 && pl_excess_at(comparison, function->index)->old ? sum / weight : 1;
}

/* The factor by which each function had more to do. One that was not counted has that of its callers. */
static double *find_work(const PlComparison *comparison, GHashTable *input_factors)
{
    double *work = g_new(double, comparison->functions->len);
    for (guint i = 0; i < comparison->functions->len; i++)
        work[i] = 1;
    for (int round = 0; round < INHERITING_ROUNDS; round++) {
        for (guint i = 1; i < comparison->new->functions->len; i++) {
            const PlFunctionExcess *pair = pl_excess_at(comparison, i);
            const double *inputs = input_factors ? g_hash_table_lookup(input_factors, pair->new->name) : NULL;
            work[i] = isnan(pair->more_calls) || !pair->new->is_counted
                          ? work_of_callers(comparison, pair->new, work)
                          : pair->more_calls *(inputs ? *inputs : 1);
        }
    }
    return work;
}

/* What the job would have cost. For other inputs the old total says nothing: a canary may get a hundredth of
 * the work. */
static double expected_job(const PlComparison *comparison)
{
    return pl_totals_root(comparison->other_input ? comparison->new : comparison->old)->total.value;
}

static double hiccup_of(const PlComparison *comparison, gboolean is_root)
{
    const PlTotals *new = comparison->new;
    if (!new->descriptor.is_noisy || !pl_is_duration(&new->descriptor))
        return 0;
    double least = (is_root && new->is_whole) || new->is_disturbed ? TIME_SLICE_NS : HICCUP_NS;
    return fmax(least, new->is_whole ? STRAY_SHARE *expected_job(comparison) : 0);
}

/* Errors that go with the cost take the geometric mean of the two, so that a score is near that of the log
 * ratio. */
static double level_of(PlExcess excess)
{
    return sqrt(fmax(excess.expected * (excess.expected + excess.value), 0));
}

static PlExcess excess_between(const PlEstimate *old, const PlEstimate *new, double scale)
{
    PlEstimate then = old ? *old : (PlEstimate){ 0 }, now = new ? *new : (PlEstimate){ 0 };
    return (PlExcess){ scale * then.value, now.value - scale * then.value,
                       hypot(scale * then.error, now.error) };
}

/* A law gives a function's cost with its callees. Where they have most of it, other inputs may move the
 * function's own part as much as the law says, or not at all. */
static double doubt_of_own_part(const PlComparison *comparison, const PlFunctionExcess *pair)
{
    if (!comparison->other_input || isnan(pair->more_calls) || !(pair->old->total.value > 0))
        return 0;
    double own = pair->old->own.value;
    return own * fabs(pair->scale - comparison->machine.speed * pair->more_calls) *
           fmax(1 - own / pair->old->total.value, 0);
}

static void set_excesses(PlComparison *comparison, const double *work)
{
    double variance = 0; /* of the sum of all functions' strays from the machine's speed */
    for (guint i = 0; i < comparison->functions->len; i++) {
        PlFunctionExcess *pair = function_at(comparison, i);
        pair->scale = comparison->machine.speed * (comparison->other_input ? work[i] : 1);
        pair->own = excess_between(pair->old ? &pair->old->own : NULL, pair->new ? &pair->new->own : NULL,
                                   pair->scale);
        pair->own.error = hypot(pair->own.error, doubt_of_own_part(comparison, pair));
        pair->total = excess_between(pair->old ? &pair->old->total : NULL,
                                     pair->new ? &pair->new->total : NULL, pair->scale);
        variance += pow(comparison->machine.own_variation * level_of(pair->own), 2);
    }
    const PlTotals *old = comparison->old, *new = comparison->new;
    double waits = hypot(WAITING_VARIATION * old->waiting * pl_totals_root(old)->total.value,
                         fmin(old->dropped_ns, new->waiting *pl_totals_root(new)->total.value));
    for (guint i = 0; i < comparison->functions->len; i++) {
        PlFunctionExcess *pair = function_at(comparison, i);
        /* Too few calls for a law tell nothing of what other inputs should cost. */
        gboolean is_foreseen =
            !comparison->other_input || !pair->old ||
            (i && (!pair->old->is_counted || pair->old->calls * old->commands >= LEAST_CALLS_FOR_LAW));
        PlExcess *parts[] = { &pair->own, &pair->total };
        for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) {
            double level = level_of(*parts[k]),
                   strays = fmin(comparison->machine.own_variation * level, sqrt(variance));
            double others = hypot(hiccup_of(comparison, !i) / sqrt(new->commands), i ? 0 : waits);
            parts[k]->error = is_foreseen ? hypot(hypot(parts[k]->error, strays),
                                                  hypot(comparison->machine.speed_error * level, others))
                                          : INFINITY;
        }
    }
}

PlComparison *pl_compare(const PlTotals *old, const PlTotals *new, PlCompareOptions options)
{
    PlComparison *comparison = g_new(PlComparison, 1);
    *comparison = (PlComparison){ .old = old,
                                  .new = new,
                                  .other_input = pl_totals_other_input(old, new),
                                  .machine = { .speed = 1 },
                                  .is_any_speed = isinf(options.speed_error),
                                  .functions = g_array_new(FALSE, FALSE, sizeof(PlFunctionExcess)),
                                  .indices = g_hash_table_new(g_str_hash, g_str_equal) };
    pair_functions(comparison);
    g_autofree double *work = find_work(comparison, comparison->other_input ? options.input_factors : NULL);
    if (new->descriptor.is_noisy)
        comparison->machine = pl_judge_machine(old, new, work, options.speed_error);
    set_excesses(comparison, work);
    return comparison;
}

void pl_comparison_free(PlComparison *comparison)
{
    if (!comparison)
        return;
    g_array_unref(comparison->functions);
    g_hash_table_unref(comparison->indices);
    g_free(comparison);
}

const PlFunctionTotal *pl_excess_function(const PlFunctionExcess *function)
{
    return function->new ? function->new : function->old;
}

const PlFunctionExcess *pl_excess_named(const PlComparison *comparison, const char *function)
{
    gpointer index = NULL;
    return g_hash_table_lookup_extended(comparison->indices, function, NULL, &index)
               ? pl_excess_at(comparison, GPOINTER_TO_UINT(index))
               : NULL;
}

double pl_arc_excess(const PlComparison *comparison, const PlArcTotal *arc)
{
    const PlArcTotal *old = pl_old_arc(comparison, arc);
    return arc->total.value -
           (old ? pl_excess_at(comparison, arc->callee->index)->scale * old->total.value : 0);
}

double pl_excess_score(PlExcess excess)
{
    return excess.value ? excess.value / excess.error : 0;
}

double pl_excess_ratio(PlExcess excess)
{
    return excess.value ? 1 + excess.value / excess.expected : 1;
}

gboolean pl_excess_is_past(const PlComparison *comparison, const PlFunctionExcess *function, double tolerance,
                           gboolean is_rise)
{
    double sign = is_rise ? 1 : -1, shift = sign * log(pl_excess_ratio(function->total));
    double core = sign * log(comparison->new->reference_loop / comparison->old->reference_loop);
    return shift > log1p(tolerance) &&
           (comparison->is_any_speed || shift + sign * log(comparison->machine.speed) > fmin(core, 0));
}

gboolean pl_calls_explain_excess(const PlComparison *comparison, const PlFunctionExcess *function)
{
    return !comparison->other_input && function->more_calls > 1 &&
           function->more_calls > sqrt(pl_excess_ratio(function->total));
}

double pl_rise_score(const PlComparison *comparison, const PlFunctionExcess *function)
{
    double score = fmax(pl_excess_score(function->total), pl_excess_score(function->own));
    if (!pl_calls_explain_excess(comparison, function) || !(function->total.value > 0))
        return score;
    /* Counts are exact, but timers and threads vary them, by no more than a Poisson count's error as a rule.
     */
    return fmax(score, (function->new->calls - function->old->calls) /
                           sqrt(function->new->calls + function->old->calls));
}

static int furthest_first(gconstpointer left, gconstpointer right)
{
    double a = fabs((*(const PlFunctionExcess *const *)left)->own.value),
           b = fabs((*(const PlFunctionExcess *const *)right)->own.value);
    return (a < b) - (a > b);
}

gboolean pl_is_noticeable(const PlComparison *comparison, PlExcess excess)
{
    double job = fmax(expected_job(comparison), pl_totals_root(comparison->new)->total.value);
    return fabs(excess.value) >= NOTICEABLE_SHARE * job;
}

gboolean pl_own_cost_moved(const PlComparison *comparison, const PlFunctionExcess *function)
{
    return pl_is_noticeable(comparison, function->own) &&
           fabs(pl_excess_score(function->own)) > PL_CLEAR_SCORE;
}

GPtrArray *pl_largest_changes(const PlComparison *comparison)
{
    GPtrArray *changes = g_ptr_array_new();
    for (guint i = 0; i < comparison->functions->len; i++) {
        const PlFunctionExcess *function = pl_excess_at(comparison, i);
        if (pl_own_cost_moved(comparison, function))
            g_ptr_array_add(changes, (gpointer)function);
    }
    g_ptr_array_sort(changes, furthest_first);
    return changes;
}
