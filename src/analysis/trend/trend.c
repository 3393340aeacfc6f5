#include "analysis/trend/trend.h"

#include "analysis/stats/quantile.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    PARTS = PL_TREND_PARTS,
    LEAST_CALLS = 2 * PARTS,
    OPENING_CALLS = 4,
    SURE_CALLS = 3,
    SURE_PER_PART_OFF = 5,
    QUADRATIC = 2,
    MOST_POWER = 3
};
/* The machine's speed moves a part this far from the line. From end to end, it and caches do less than the
 * next. */
static const double DRIFT_FACTOR = 1.6, LEAST_RISE = 5;
/* A fixed cost flattens the slope a little. A square root, or caches that run out, give less than this. */
static const double LEAST_SLOPE = 0.7;
/* A pre-empted call may stand for thousands, so costs are capped at this quantile (winsorised). */
static const double CAP_LEVEL = 0.9;

/* An equal share of a run's calls. A few calls that stand for many give no sure level, as they met cold
 * caches. */
typedef struct {
    double level; /* their mean cost; NAN if none was stored */
    gboolean is_sure;
} Part;

static guint32 costliest_run(const PlCalls *calls, const double *costs, const double *weights)
{
    guint count = calls->runs ? MAX(calls->runs->len, 1) : 1;
    g_autofree double *totals = g_new0(double, count);
    for (size_t row = 0; row < calls->rows; row++)
        totals[pl_calls_provenance(calls, row).run] += weights[row] ? weights[row] * costs[row] : 0;
    return gsl_stats_max_index(totals, 1, count);
}

static Part part_of(const double *costs, const double *weights, const guint32 *order, size_t rows,
                    double calls)
{
    double cap = pl_weighted_quantile(costs, weights, order, rows, CAP_LEVEL), sum = 0, weight = 0,
           stored = 0;
    for (size_t row = 0; row < rows; row++) {
        sum += weights[row] ? weights[row] * fmin(costs[row], cap) : 0;
        weight += weights[row];
        stored += weights[row] > 0;
    }
    return sum > 0 ? (Part){ sum / weight, stored >= fmin(SURE_CALLS, floor(calls)) } : (Part){ NAN, FALSE };
}

/* FALSE if the run has too few calls. */
static gboolean find_parts(const PlCalls *calls, const double *costs, const double *weights,
                           Part parts[PARTS])
{
    guint32 run = costliest_run(calls, costs, weights);
    gint64 count = 0;
    for (size_t row = 0; row < calls->rows; row++)
        if (pl_calls_provenance(calls, row).run == run)
            count = MAX(count, pl_calls_provenance(calls, row).index + 1);
    g_autofree guint32 *order = pl_sort_order(costs, calls->rows);
    g_autofree double *in_part = g_new(double, calls->rows);
    for (int part = 0; part < PARTS && count >= LEAST_CALLS; part++) {
        for (size_t row = 0; row < calls->rows; row++) {
            PlProvenance call = pl_calls_provenance(calls, row);
            in_part[row] = call.run == run && floor((double)call.index * PARTS / (double)count) == part
                               ? weights[row]
                               : 0;
        }
        parts[part] = part_of(costs, in_part, order, calls->rows, (double)count / PARTS);
    }
    return count >= LEAST_CALLS;
}

/* The sure parts, on log scales. */
typedef struct {
    double place[PARTS], level[PARTS];
    size_t count;
} Levels;

/* How many of the @levels from @first up to @end are off their best line of that @slope. */
static size_t count_off(const Levels *levels, size_t first, size_t end, double slope)
{
    double offsets[PARTS];
    size_t off = 0;
    for (size_t i = first; i < end; i++)
        offsets[i] = levels->level[i] - slope * levels->place[i];
    double middle = end > first ? gsl_stats_median(offsets + first, 1, end - first) : 0;
    for (size_t i = first; i < end; i++)
        off += fabs(offsets[i] - middle) > log(DRIFT_FACTOR);
    return off;
}

/* The median slope (Theil and Sen) of @levels, which may jump before the one at @step; 0 unless they keep to
 * it. */
static double slope_with_step(const Levels *levels, size_t step)
{
    double slopes[PARTS * PARTS / 2];
    size_t pairs = 0;
    for (size_t i = 0; i < levels->count; i++)
        for (size_t k = i < step ? 0 : step; k < i; k++)
            slopes[pairs++] = (levels->level[i] - levels->level[k]) / (levels->place[i] - levels->place[k]);
    double slope = gsl_stats_median(slopes, 1, pairs);
    size_t off = count_off(levels, 0, step, slope) + count_off(levels, step, levels->count, slope);
    return off + (step > 0) <= levels->count / SURE_PER_PART_OFF && slope >= LEAST_SLOPE ? slope : 0;
}

/* The power of the place that @parts rise with, or 0. The price of an item may jump once, as when blocks get
 * too large for the allocator to keep, or a callee's probe is retired. That comes early, and leaves a long
 * stretch to judge. */
static double steady_slope(const Part parts[PARTS])
{
    Levels levels = { .count = 0 };
    for (int i = 0; i < PARTS; i++) {
        levels.place[levels.count] = log(i + 0.5);
        levels.level[levels.count] = log(parts[i].level);
        levels.count += parts[i].is_sure != 0;
    }
    double slope = 0;
    for (size_t step = 0; !slope && step + PARTS / 2 < levels.count; step++)
        slope = slope_with_step(&levels, step);
    return slope;
}

/* The dearest of the first few calls, which are always stored; NAN if they are not among the chosen. */
static double opening_cost(const PlCalls *calls, const double *costs, const double *weights)
{
    double most = NAN;
    for (size_t row = 0; row < calls->rows; row++)
        most = weights[row] && pl_calls_provenance(calls, row).index < OPENING_CALLS ? fmax(most, costs[row])
                                                                                     : most;
    return most;
}

/* Noise only adds to a cost, so an end has the lesser level of its two parts. */
static double level_at_end(const Part *end, int inwards)
{
    return fmin(end[0].level, end[inwards].level);
}

PlTrend pl_find_trend(const PlCalls *calls, const PlColumn *costs, const guint8 *chosen)
{
    g_autofree double *weights = g_new(double, calls->rows);
    for (size_t row = 0; row < calls->rows; row++)
        weights[row] =
            (!chosen || chosen[row]) && costs->values[row] <= PL_LARGEST_VALUE ? calls->weights[row] : 0;
    Part parts[PARTS], from_cheapest[PARTS];
    /* A probe that was retired saw only the start. */
    if (calls->calls_is_lower_bound || !find_parts(calls, costs->values, weights, parts))
        return (PlTrend){ 0 };
    double first = level_at_end(parts, 1), last = level_at_end(parts + PARTS - 1, -1);
    first = first < last ? fmin(first, opening_cost(calls, costs->values, weights)) : first;
    if (!(fmax(first / last, last / first) >= LEAST_RISE))
        return (PlTrend){ 0 };
    for (int i = 0; i < PARTS; i++)
        from_cheapest[i] = parts[last > first ? i : PARTS - 1 - i];
    double slope = steady_slope(from_cheapest);
    /* Sizes that double from call to call are steeper than any power, and their total is linear in the last.
     */
    if (!slope || round(1 + slope) > MOST_POWER)
        return (PlTrend){ 0 };
    /* A list that outgrows a cache makes a linear rise look like a square, so one run supports no more. */
    PlTrend trend = { QUADRATIC, last > first, first, last, 2 * fmin(first, last) / (first + last), { 0 } };
    for (int i = 0; i < PARTS; i++)
        trend.levels[i] = parts[i].level;
    return trend;
}
