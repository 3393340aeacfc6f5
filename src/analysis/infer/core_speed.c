#include "analysis/infer/core_speed.h"

#include "analysis/stats/quantile.h"
#include "analysis/stats/sampling.h"
#include "data/law/evaluate.h"
#include "data/law/text.h"

#include <math.h>

enum { MOST_CALLS = 4000, LEAST_CALLS = 60, LEAST_CASE_CALLS = 8, STEPS = 13 };
/* Some code slows down a little more than the reference loop. */
static const double GREATEST_SENSITIVITY = 1.3;
/* The fast and the slow state of the core, as quantiles of the reference loop. */
static const double FAST = 0.03, SLOW = 0.95;
/* A reading this many times the fast one was interrupted. */
static const double GREATEST_SLOWDOWN = 2.5;
/* A sensitivity must take this share off the law's mean error. */
static const double LEAST_GAIN = 0.04;

/* A case is harmed if a sensitivity doubles its error, and adds this much besides. */
static const double HARMLESS_ERROR = 0.03;

static PlRowSample draw_calls(const PlSpeeds *speeds)
{
    const PlCalls *calls = speeds->calls;
    g_autofree guint8 *usable = g_new(guint8, calls->rows);
    for (size_t row = 0; row < calls->rows; row++)
        usable[row] = speeds->metric->values[row] > 0 && isfinite(log(speeds->reference_loop->values[row])) &&
                      calls->weights[row] > 0;
    return pl_sample_rows(calls->weights, usable, TRUE, calls->rows, MOST_CALLS);
}

PlSpeeds pl_speeds_of(const PlCalls *calls, const PlColumn *metric)
{
    PlSpeeds speeds = { calls, metric, pl_calls_feature_of_role(calls, PL_ROLE_REFERENCE_LOOP), NAN, NAN,
                        NAN,   FALSE };
    if (!speeds.reference_loop || speeds.reference_loop->labels || !pl_is_duration(&metric->descriptor))
        return speeds;
    g_auto(PlRowSample) sample = draw_calls(&speeds);
    if (!sample.size)
        return speeds;
    g_autofree double *readings = g_new(double, sample.size);
    for (size_t i = 0; i < sample.size; i++)
        readings[i] = speeds.reference_loop->values[sample.rows[i]];
    g_autofree guint32 *order = pl_sort_order(readings, sample.size);
    speeds.fast = pl_weighted_quantile(readings, sample.weights, order, sample.size, FAST);
    speeds.usual = pl_weighted_quantile(readings, sample.weights, order, sample.size, 0.5);
    speeds.slow = fmin(pl_weighted_quantile(readings, sample.weights, order, sample.size, SLOW),
                       GREATEST_SLOWDOWN * speeds.fast);
    speeds.are_varied = sample.mass >= LEAST_CALLS && speeds.slow >= PL_LEAST_SLOWDOWN * speeds.fast;
    return speeds;
}

static double reading_of(const PlSpeeds *speeds, size_t row)
{
    double reading = speeds->reference_loop->values[row];
    return reading > 0 && reading < GREATEST_SLOWDOWN * speeds->fast ? fmax(reading, speeds->fast)
                                                                     : speeds->usual;
}

/* Calls are measured from their own median, so that a law's level does not count. Each adds at most 1. */
static double error_at(const PlSpeeds *speeds, const PlRowSample *sample, const double *residuals,
                       double sensitivity)
{
    g_autofree double *rests = g_new(double, sample->size);
    for (size_t i = 0; i < sample->size; i++)
        rests[i] = residuals[i] - sensitivity * log(reading_of(speeds, sample->rows[i]) / speeds->usual);
    double level = pl_weighted_median(rests, sample->weights, sample->size), error = 0;
    for (size_t i = 0; i < sample->size; i++)
        error += sample->weights[i] * fmin(fabs(rests[i] - level), 1);
    return error / sample->mass;
}

/* A case that sleeps or waits takes as long on a slow core, and one sensitivity for all would distort it. */
static gboolean harms_a_case(const PlSpeeds *speeds, const PlLaw *law, const PlRowSample *sample,
                             const double *residuals, double sensitivity)
{
    g_autoptr(GPtrArray) columns = pl_law_columns(law, speeds->calls);
    g_autofree int *cases = g_new(int, sample->size);
    g_autofree double *weights = g_new(double, sample->size);
    for (size_t i = 0; i < sample->size; i++)
        cases[i] = pl_law_find_case(law, (PlRow){ columns, sample->rows[i] });
    for (int branch = 0; branch < (int)law->cases->len; branch++) {
        PlRowSample part = *sample;
        part.weights = weights;
        part.mass = 0;
        size_t calls = 0;
        for (size_t i = 0; i < sample->size; i++) {
            part.mass += weights[i] = cases[i] == branch ? sample->weights[i] : 0;
            calls += cases[i] == branch;
        }
        if (calls >= LEAST_CASE_CALLS && error_at(speeds, &part, residuals, sensitivity) >
                                             2 * error_at(speeds, &part, residuals, 0) + HARMLESS_ERROR)
            return TRUE;
    }
    return FALSE;
}

PlSpeedResponse pl_speeds_response(const PlSpeeds *speeds, const PlLaw *law)
{
    g_auto(PlRowSample) sample = draw_calls(speeds);
    g_autoptr(GPtrArray) columns = pl_law_columns(law, speeds->calls);
    g_autofree double *residuals = g_new(double, sample.size);
    size_t covered = 0;
    for (size_t i = 0; i < sample.size; i++) {
        size_t row = sample.rows[covered] = sample.rows[i];
        sample.weights[covered] = sample.weights[i];
        residuals[covered] =
            log(speeds->metric->values[row] / pl_law_quantile(law, (PlRow){ columns, row }, 0.5));
        covered += isfinite(residuals[covered]) != 0;
    }
    sample.size = covered;
    if (covered < LEAST_CALLS)
        return (PlSpeedResponse){ 0 };

    double uncorrected_error = error_at(speeds, &sample, residuals, 0);
    PlSpeedResponse best = { 0, uncorrected_error, uncorrected_error };
    for (int step = 1; step <= STEPS; step++) {
        double sensitivity = GREATEST_SENSITIVITY * step / STEPS,
               error = error_at(speeds, &sample, residuals, sensitivity);
        if (error < fmin(best.error, (1 - LEAST_GAIN) * uncorrected_error))
            best = (PlSpeedResponse){ pl_round_digits(sensitivity, 2), error, uncorrected_error };
    }
    return pow(speeds->slow / speeds->fast, best.sensitivity) >= PL_LEAST_SLOWDOWN &&
                   !harms_a_case(speeds, law, &sample, residuals, best.sensitivity)
               ? best
               : (PlSpeedResponse){ 0, uncorrected_error, uncorrected_error };
}

PlColumn *pl_speeds_correct(const PlSpeeds *speeds, double reference, double sensitivity)
{
    PlColumn *corrected =
        pl_column_new(speeds->metric->name, &speeds->metric->descriptor, speeds->calls->rows);
    for (size_t row = 0; row < speeds->calls->rows; row++)
        corrected->values[row] =
            speeds->metric->values[row] * pow(reference / reading_of(speeds, row), sensitivity);
    return corrected;
}
