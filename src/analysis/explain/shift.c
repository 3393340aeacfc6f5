#include "analysis/explain/shift.h"

#include "analysis/infer/core_speed.h"
#include "analysis/stats/proportion.h"
#include "analysis/stats/quantile.h"
#include "analysis/stats/weights.h"
#include "data/law/evaluate.h"

#include <math.h>

enum { MOST_STRATA = 12, CALLS_PER_STRATUM = 50, LEAST_CALLS = 15 };
/* Each quantile stands for the calls around it. */
static const struct {
    double p, share;
} levels[] = { { 0.25, 0.375 }, { 0.5, 0.25 }, { 0.75, 0.2 }, { 0.9, 0.175 } };
/* A quantile has moved if this factor is left between intervals of this many standard errors. */
static const double LEAST_FACTOR = 1.15, STANDARD_ERRORS = 2;
/* The strata that can be compared must hold this share of the new calls. */
static const double LEAST_COVERED = 0.5;
/* A few calls that each stand for very many would leave no quantile clear. */
static const double WEIGHT_CAP_QUANTILE = 0.75;
/* Of what a law explains in the old run, it must explain this share in the new. */
static const double LEAST_CARRIED_OVER = 0.5, SCATTER_QUANTILE = 0.65;

/* One run's calls. */
typedef struct {
    const PlCalls *calls;
    const PlColumn *time;
    PlColumn *corrected; /* the times with the reference loop at one speed for both runs, or NULL */
    double *expected;    /* by the old law; NAN where it says nothing */
    double heaviest;     /* the cap on one call's weight in a quantile (weight trimming) */
} Side;

typedef struct {
    Side old, new;
    PlMachine machine;
    gboolean knows_sensitivity;
} Sides;

static void sides_clear(Sides *sides)
{
    g_clear_pointer(&sides->old.corrected, pl_column_free);
    g_clear_pointer(&sides->new.corrected, pl_column_free);
    g_free(sides->old.expected);
    g_free(sides->new.expected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_clear)

static Side side_of(const PlCalls *calls, const PlLaw *law)
{
    Side side = { calls, pl_calls_wall_time(calls), NULL, g_new(double, calls->rows), 1 };
    g_autofree guint32 *order = pl_sort_order(calls->weights, calls->rows);
    side.heaviest = calls->rows ? calls->weights[order[(size_t)(WEIGHT_CAP_QUANTILE * calls->rows)]] : 1;
    g_autoptr(GPtrArray) columns = law ? pl_law_columns(law, calls) : NULL;
    for (size_t row = 0; row < calls->rows; row++) {
        double median = law ? pl_law_quantile(law, (PlRow){ columns, row }, 0.5) : 1;
        side.expected[row] = median > 0 && side.time && side.time->values[row] > 0 ? median : NAN;
    }
    return side;
}

/* The calls that are expected to take more than @low and at most @high. */
typedef struct {
    double low, high;
} Stratum;

static gboolean is_in(const Side *side, size_t row, Stratum stratum)
{
    return side->expected[row] > stratum.low && side->expected[row] <= stratum.high;
}

/* Of times over their expected ones. */
typedef struct {
    double low, middle, high;
} Quantile;

typedef struct {
    Quantile at[G_N_ELEMENTS(levels)];
    double weight, expected, effective_calls; /* the second is a mean */
} Summary;

static Summary summarise(const Side *side, const PlColumn *time, Stratum stratum)
{
    g_autofree double *ratios = g_new(double, side->calls->rows);
    g_autofree double *weights = g_new(double, side->calls->rows);
    Summary summary = { 0 };
    size_t count = 0;
    for (size_t row = 0; row < side->calls->rows; row++) {
        if (!is_in(side, row, stratum))
            continue;
        double weight = side->calls->weights[row];
        weights[count] = fmin(weight, side->heaviest);
        ratios[count++] = time->values[row] / side->expected[row];
        summary.weight += weight;
        summary.expected += weight * side->expected[row];
    }
    if (!count)
        return summary;
    summary.expected /= summary.weight;
    summary.effective_calls = pl_effective_size(pl_weight_sums(weights, count));
    g_autofree guint32 *order = pl_sort_order(ratios, count);
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        double p = levels[i].p, reach = STANDARD_ERRORS * pl_share_error(p, summary.effective_calls);
        summary.at[i] =
            (Quantile){ pl_weighted_quantile(ratios, weights, order, count, p - reach),
                        pl_weighted_quantile(ratios, weights, order, count, p),
                        p + reach < 1 ? pl_weighted_quantile(ratios, weights, order, count, p + reach)
                                      : INFINITY };
    }
    return summary;
}

/* The factor from @then to @now, or 1 if chance or jitter could account for it. */
static double clear_factor(Quantile then, Quantile now, double speed, double expected)
{
    double jitter = PL_JITTER_NS / expected;
    gboolean has_moved = now.low - jitter > LEAST_FACTOR * speed * then.high ||
                         speed * then.low - jitter > LEAST_FACTOR * now.high;
    return has_moved ? now.middle / (speed * then.middle) : 1;
}

/* A factor counts only as far as two views of the machine agree on it. */
static double lesser(double a, double b)
{
    return a > 1 && b > 1 ? fmin(a, b) : a < 1 && b < 1 ? fmax(a, b) : 1;
}

/* Adds the weighted sums of one stratum to @shift. Returns its greatest rise, or 0 if it has too few calls.
 */
static double add_stratum(const Sides *sides, Stratum stratum, PlShift *shift, double *weight)
{
    const Side *old = &sides->old, *new = &sides->new;
    Summary then = summarise(old, old->time, stratum), now = summarise(new, new->time, stratum);
    if (fmin(then.effective_calls, now.effective_calls) < LEAST_CALLS)
        return 0;
    Summary corrected_then = old->corrected ? summarise(old, old->corrected, stratum) : then;
    Summary corrected_now = new->corrected ? summarise(new, new->corrected, stratum) : now;
    double rise = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        double factor = clear_factor(corrected_then.at[i], corrected_now.at[i],
                                     old->corrected ? 1 : sides->machine.speed, now.expected);
        if (!sides->knows_sensitivity)
            factor = lesser(factor, clear_factor(then.at[i], now.at[i], 1, now.expected));
        double ns = now.at[i].middle * now.expected, calls = levels[i].share * now.weight;
        /* A wait for a processor adds a millisecond or more, to a share of the calls that differs by run. */
        if (sides->machine.is_contended && fmax(ns, ns / factor) > PL_SHORT_CALL_NS &&
            (levels[i].p > 0.5 || fabs(log(factor)) < log(PL_CLEAR_FACTOR)))
            factor = 1;
        shift->expected_ns += calls * ns / factor;
        shift->excess_ns += calls * (ns - ns / factor);
        rise = fmax(rise, factor);
        shift->fall = fmax(shift->fall, 1 / factor);
    }
    *weight += now.weight;
    return rise;
}

static GArray *find_strata(const Side *side)
{
    g_autofree double *known = g_new(double, side->calls->rows);
    g_autofree double *weights = g_new(double, side->calls->rows);
    size_t count = 0;
    for (size_t row = 0; row < side->calls->rows; row++) {
        if (isnan(side->expected[row]))
            continue;
        known[count] = side->expected[row];
        weights[count++] = fmin(side->calls->weights[row], side->heaviest);
    }
    g_autofree guint32 *order = pl_sort_order(known, count);
    GArray *strata = g_array_new(FALSE, FALSE, sizeof(Stratum));
    int effective_calls = (int)pl_effective_size(pl_weight_sums(weights, count));
    int parts = count ? CLAMP(effective_calls / CALLS_PER_STRATUM, 1, MOST_STRATA) : 0;
    Stratum stratum = { 0 };
    for (int i = 1; i <= parts; i++) {
        stratum = (Stratum){ stratum.high,
                             i < parts ? pl_weighted_quantile(known, weights, order, count, (double)i / parts)
                                       : INFINITY };
        if (stratum.high > stratum.low)
            g_array_append_val(strata, stratum);
    }
    return strata;
}

static void widen_range(const Side *side, Stratum stratum, PlShift *shift)
{
    const PlColumn *column = pl_column_find(side->calls->features, shift->feature);
    for (size_t row = 0; column && row < side->calls->rows; row++) {
        if (is_in(side, row, stratum)) {
            shift->low = fmin(shift->low, column->values[row]);
            shift->high = fmax(shift->high, column->values[row]);
        }
    }
}

/* NULL unless the law has just one feature, which is a number. */
static const char *sole_feature(const PlLaw *law)
{
    const PlSeen *seen = law && law->seen->len == 1 ? &g_array_index(law->seen, PlSeen, 0) : NULL;
    return seen && !seen->labels ? seen->feature : NULL;
}

/* Without a sensitivity from the law, the times may follow the reference loop fully or not at all. */
static void correct_both(Sides *sides, const PlLaw *law)
{
    PlSpeeds old = pl_speeds_of(sides->old.calls, sides->old.time),
             new = pl_speeds_of(sides->new.calls, sides->new.time);
    if (isnan(old.usual + new.usual))
        return;
    sides->knows_sensitivity = law && isfinite(law->sensitivity);
    sides->old.corrected =
        pl_speeds_correct(&old, new.usual, sides->knows_sensitivity ? law->sensitivity : 1);
    sides->new.corrected =
        pl_speeds_correct(&new, new.usual, sides->knows_sensitivity ? law->sensitivity : 1);
}

/* How far from their median most log times are: as they are, or over what the law expects. */
static double scatter(const Side *side, gboolean by_law)
{
    g_autofree double *logs = g_new(double, side->calls->rows);
    g_autofree double *weights = g_new(double, side->calls->rows);
    size_t count = 0;
    for (size_t row = 0; row < side->calls->rows; row++) {
        logs[count] = log(side->time->values[row] / (by_law ? side->expected[row] : 1));
        weights[count] = side->calls->weights[row];
        count += !isnan(side->expected[row]);
    }
    if (!count)
        return NAN;
    return pl_absolute_deviation(logs, weights, count, pl_weighted_median(logs, weights, count),
                                 SCATTER_QUANTILE);
}

/* A law may rest on something that means nothing in another run, such as an identifier. */
static gboolean law_carries_over(const Sides *sides)
{
    return 1 - scatter(&sides->new, TRUE) / scatter(&sides->new, FALSE) >
           LEAST_CARRIED_OVER * (1 - scatter(&sides->old, TRUE) / scatter(&sides->old, FALSE));
}

PlShift pl_shift_between(const PlCalls *old, const PlCalls *new, const PlLaw *law, PlMachine machine)
{
    g_auto(Sides) sides = { side_of(old, law), side_of(new, law), machine, FALSE };
    if (!sides.old.time || !sides.new.time)
        return (PlShift){ 0 };
    if (law && law->seen->len && !law_carries_over(&sides))
        return pl_shift_between(old, new, NULL, machine);
    correct_both(&sides, law);

    PlShift shift = { .rise = 1, .fall = 1, .feature = sole_feature(law), .low = NAN, .high = NAN };
    g_autoptr(GArray) strata = find_strata(&sides.new);
    double covered = 0, all = pl_weight_sums(new->weights, new->rows).sum;
    gboolean is_uneven = FALSE;
    for (guint i = 0; i < strata->len; i++) {
        double rise = add_stratum(&sides, g_array_index(strata, Stratum, i), &shift, &covered);
        if (rise > 1 && shift.feature)
            widen_range(&sides.new, g_array_index(strata, Stratum, i), &shift);
        is_uneven |= rise == 1;
        shift.rise = fmax(shift.rise, rise);
    }
    if (!covered || covered < LEAST_COVERED * all)
        return (PlShift){ 0 };
    shift.is_known = TRUE;
    shift.expected_ns /= covered;
    shift.excess_ns /= covered;
    shift.feature = is_uneven && !isnan(shift.low) ? shift.feature : NULL;
    return shift;
}
