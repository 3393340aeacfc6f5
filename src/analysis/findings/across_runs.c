#include "analysis/findings/across_runs.h"

#include "analysis/infer/infer.h"
#include "data/law/growth.h"
#include "data/profile/context.h"

#include <math.h>

enum { LEAST_RUNS = 4, LEAST_SAMPLED_NS = 3000000 };
/* An account with this share of a run's processor time has the run's growth. */
static const double DOMINANT = 0.7;
/* Caches that run out give linear work a slope of up to this over any range that a sweep can cover. */
static const double CACHE_SLOPE = 1.3;

/* A run that ended otherwise may have given up early. */
static gboolean is_alike(const PlRun *run, const PlRun *other)
{
    return other && !run->is_left_out && run->status == other->status &&
           g_str_equal(run->program, other->program);
}

/* By the best measure that the @costliest run has: a small run has too few samples. NAN if not known. */
static double total_in(const PlAccount *account, const PlRun *run, const PlRun *costliest)
{
    PlRunCost cost = pl_cost_in_run(account, run), most = pl_cost_in_run(account, costliest);
    if (!is_alike(run, costliest))
        return NAN;
    gboolean computes = account->unsampled_ns < account->ns / 2;
    /* A clock also runs while the process waits for a processor. */
    if (most.timed_ns)
        return !cost.timed_ns ? NAN : computes ? fmin(cost.timed_ns, run->cpu_ns) : cost.timed_ns;
    if (most.sampled_ns > DOMINANT * costliest->cpu_ns)
        return run->cpu_ns;
    return cost.sampled_ns >= LEAST_SAMPLED_NS && computes ? cost.sampled_ns : NAN;
}

static PlCalls *totals_of(const PlLedger *ledger, const PlCalls *table, const PlAccount *account)
{
    const PlRun *costliest = pl_costliest_run(ledger, account);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t row = 0; row < ledger->runs->len; row++)
        if (total_in(account, ledger->runs->pdata[row], costliest) > 0)
            g_array_append_val(rows, row);
    if (rows->len < LEAST_RUNS)
        return NULL;
    PlCalls *totals = pl_runs_select(table, account->function, (const size_t *)rows->data, rows->len);
    for (size_t row = 0; row < totals->rows; row++)
        pl_calls_wall_time(totals)->values[row] =
            total_in(account, ledger->runs->pdata[totals->provenance[row].run], costliest);
    return totals;
}

/* How many runs the account's program has, or 0 unless they differ in size. */
static guint differing_runs(const PlLedger *ledger, const PlCalls *table, const PlAccount *account)
{
    const PlRun *costliest = pl_costliest_run(ledger, account);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t row = 0; row < ledger->runs->len; row++)
        if (is_alike(ledger->runs->pdata[row], costliest))
            g_array_append_val(rows, row);
    g_autoptr(PlCalls) runs = pl_runs_select(table, account->function, (const size_t *)rows->data, rows->len);
    return pl_runs_differ(runs) ? rows->len : 0;
}

PlRunGrowth pl_growth_across_runs(const PlLedger *ledger, const PlCalls *table, const PlAccount *account)
{
    g_autoptr(PlCalls) totals = totals_of(ledger, table, account);
    g_autoptr(PlLaw) law =
        totals && pl_runs_differ(totals) ? pl_infer_law(totals, pl_calls_wall_time(totals)) : NULL;
    g_autoptr(GArray) all = law ? pl_law_growth(law) : NULL;
    const PlGrowth *steepest = all && all->len ? &g_array_index(all, PlGrowth, 0) : NULL;
    if (!steepest || !steepest->is_settled || steepest->order.base || steepest->order.other ||
        (steepest->order.power > 1 && steepest->interval.low < CACHE_SLOPE))
        return (PlRunGrowth){ .power = NAN, .runs = differing_runs(ledger, table, account) };
    const PlSeen *seen = pl_seen_find(law->seen, steepest->order.feature);
    return (PlRunGrowth){ steepest->order.power,
                          steepest->order.log > 0,
                          g_strdup(seen->feature),
                          { seen->low, seen->high },
                          totals->rows };
}
