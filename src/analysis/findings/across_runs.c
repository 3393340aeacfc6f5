#include "analysis/findings/across_runs.h"

#include "analysis/infer/infer.h"
#include "data/law/growth.h"
#include "data/profile/context.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_fit.h>
#include <math.h>

enum { LEAST_RUNS = 4, LEAST_SAMPLED_NS = 3000000 };
/* An account with this share of a run's processor time has the run's growth. */
static const double DOMINANT = 0.7;
/* Caches that run out make an item of a linked structure this many times dearer, and so give linear work a
 * slope of up to 1.5. A whole power needs the first slope above the one below, and surely the second. */
static const double GREAT_CACHE_FACTOR = 6, LIKELY_SLOPE = 0.65, SURE_SLOPE = 0.35;

/* On log scales. */
typedef struct {
    double slope, margin; /* the second for a 95% interval */
    PlInterval sizes;
} Line;

/* A run that ended otherwise may have given up early. */
static gboolean is_alike(const PlRun *run, const PlRun *other)
{
    return other && !run->is_left_out && run->status == other->status &&
           g_str_equal(run->program, other->program);
}

static double sampled_in(const PlAccount *account, const PlRun *run)
{
    PlRunCost cost = pl_cost_in_run(account, run);
    return cost.sampled_ns + cost.traded_ns >= LEAST_SAMPLED_NS ? cost.sampled_ns + cost.traded_ns : NAN;
}

/* A run's time has the rest of the program in it, which may grow more slowly and hide a square. So it is
 * second to the account's own samples, if most runs have enough of those. */
static gboolean is_well_sampled(const PlLedger *ledger, const PlAccount *account, const PlRun *costliest)
{
    guint alike = 0, sampled = 0;
    for (guint i = 0; i < ledger->runs->len; i++) {
        gboolean counts = is_alike(ledger->runs->pdata[i], costliest);
        alike += counts;
        sampled += counts && !isnan(sampled_in(account, ledger->runs->pdata[i]));
    }
    return sampled >= LEAST_RUNS && sampled > DOMINANT * alike;
}

/* By the best measure that the @costliest run has: a small run has too few samples. NAN if not known. */
static double total_in(const PlLedger *ledger, const PlAccount *account, const PlRun *run,
                       const PlRun *costliest, gboolean has_samples)
{
    PlRunCost cost = pl_cost_in_run(account, run), most = pl_cost_in_run(account, costliest);
    if (!is_alike(run, costliest))
        return NAN;
    if (costliest->instructions)
        return cost.timed_ns;
    gboolean computes = account->unsampled_ns < account->ns / 2;
    /* A clock also runs while the process waits for a processor. A JIT compiler's threads use so much of a
     * small run's time that no cap would bite there, so the wait is taken out in proportion. */
    if (most.timed_ns && computes && ledger->has_warm_up)
        return cost.timed_ns * fmin(run->cpu_ns / run->wall_ns, 1);
    if (most.timed_ns)
        return !cost.timed_ns ? NAN : computes ? fmin(cost.timed_ns, run->cpu_ns) : cost.timed_ns;
    if (most.sampled_ns > DOMINANT * costliest->cpu_ns && !(has_samples && computes))
        return run->cpu_ns;
    gboolean is_own = most.sampled_ns > DOMINANT * (most.sampled_ns + most.traded_ns);
    return computes && is_own ? sampled_in(account, run) : NAN;
}

PlCalls *pl_totals_across_runs(const PlLedger *ledger, const PlCalls *table, const PlAccount *account)
{
    const PlRun *costliest = pl_costliest_run(ledger, account);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    gboolean has_samples = is_well_sampled(ledger, account, costliest);
    for (size_t row = 0; row < ledger->runs->len; row++)
        if (total_in(ledger, account, ledger->runs->pdata[row], costliest, has_samples) > 0)
            g_array_append_val(rows, row);
    if (rows->len < LEAST_RUNS)
        return NULL;
    PlCalls *totals = pl_runs_select(table, account->function, (const size_t *)rows->data, rows->len);
    for (size_t row = 0; row < totals->rows; row++)
        pl_calls_wall_time(totals)->values[row] = total_in(
            ledger, account, ledger->runs->pdata[totals->provenance[row].run], costliest, has_samples);
    return totals;
}

static Line line_through(const PlCalls *totals, const char *feature, double least_size)
{
    const double *sizes = pl_column_find(totals->features, feature)->values;
    g_autofree double *x = g_new(double, totals->rows), *y = g_new(double, totals->rows);
    Line line = { NAN, NAN, { INFINITY, 0 } };
    size_t count = 0;
    for (size_t row = 0; row < totals->rows; row++) {
        if (!(sizes[row] > 0) || sizes[row] < least_size)
            continue;
        line.sizes = (PlInterval){ fmin(line.sizes.low, sizes[row]), fmax(line.sizes.high, sizes[row]) };
        x[count] = log(sizes[row]);
        y[count++] = log(pl_calls_wall_time(totals)->values[row]);
    }
    if (count < LEAST_RUNS || !(line.sizes.high > line.sizes.low))
        return line;
    double intercept, covariance[3], squares;
    gsl_fit_linear(x, 1, y, 1, count, &intercept, &line.slope, covariance, covariance + 1, covariance + 2,
                   &squares);
    line.margin = gsl_cdf_tdist_Pinv(0.975, (double)count - 2) * sqrt(covariance[2]);
    return line;
}

/* A law of a few noisy runs is unsure of its spread, and so of everything. A straight line needs fewer, and a
 * fixed cost only flattens it. NAN if neither shows a power. */
static double shown_power(const PlGrowth *growth, Line line)
{
    if (growth->is_settled && (growth->order.power <= 1 || growth->interval.low > 1 + SURE_SLOPE))
        return growth->order.power;
    double least_excess = fmax(LIKELY_SLOPE, log(GREAT_CACHE_FACTOR) / log(line.sizes.high / line.sizes.low));
    double power = 1 + fmin(floor(line.slope - least_excess), floor(line.slope - line.margin - SURE_SLOPE));
    return power >= 2 ? power : NAN;
}

/* Warm-up makes each item of a small run many times dearer, so that a square can look like a line. Only the
 * largest runs can then show a power, if they are long enough and surely nearer to it than to the one below.
 */
static double power_after_warm_up(const PlCalls *totals, const char *feature, Line whole, double power)
{
    enum { TOP_RANGE = 4, LEAST_WARM_NS = 100000000 };
    const double *sizes = pl_column_find(totals->features, feature)->values;
    double least_size = 0, longest_ns = 0;
    for (size_t row = 0; row < totals->rows; row++) {
        least_size = sizes[row] * TOP_RANGE <= whole.sizes.high ? fmax(least_size, sizes[row]) : least_size;
        longest_ns = fmax(longest_ns, pl_calls_wall_time(totals)->values[row]);
    }
    if (power >= 2 || !least_size || longest_ns < LEAST_WARM_NS)
        return power >= 2 ? power : NAN;
    Line top = line_through(totals, feature, least_size);
    double steeper = fmin(1 + floor(top.slope - LIKELY_SLOPE), round(top.slope - top.margin));
    return steeper >= 2 ? steeper : top.slope > 1 + SURE_SLOPE ? NAN : power;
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
    g_autoptr(PlCalls) totals = pl_totals_across_runs(ledger, table, account);
    g_autoptr(PlLaw) law =
        totals && pl_runs_differ(totals) ? pl_infer_law(totals, pl_calls_wall_time(totals)) : NULL;
    g_autoptr(GArray) all = law ? pl_law_growth(law) : NULL;
    const PlGrowth *steepest = all && all->len ? &g_array_index(all, PlGrowth, 0) : NULL;
    if (!steepest || steepest->order.base || steepest->order.other)
        return (PlRunGrowth){ .power = NAN, .runs = differing_runs(ledger, table, account) };
    Line line = line_through(totals, steepest->order.feature, 0);
    double shown = isnan(line.slope) ? NAN : shown_power(steepest, line),
           power = ledger->has_warm_up ? power_after_warm_up(totals, steepest->order.feature, line, shown)
                                       : shown;
    return (PlRunGrowth){ .power = power,
                          .has_log = steepest->order.log > 0 && (!ledger->has_warm_up || power == shown),
                          .size = isnan(line.slope) ? NULL : g_strdup(steepest->order.feature),
                          .seen = line.sizes,
                          .slope = line.slope,
                          .runs = totals->rows };
}
