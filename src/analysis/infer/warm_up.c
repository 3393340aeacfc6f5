#include "analysis/infer/warm_up.h"

#include "analysis/stats/quantile.h"
#include "data/law/evaluate.h"
#include "data/law/text.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { LEAST_COMPILED = 30, COMPILED_PART = 10, LATE_PART = 3, LEAST_LATE = 4 };
/* A call counts towards warm-up by how far it is over this many times the late level, and for at most this
 * much on the log scale, so that a pre-empted one cannot. It takes a few calls to make the least evidence. */
static const double SLOWER = 1.4, MOST_PER_CALL = 0.4, LEAST_EVIDENCE = 1;

gboolean pl_has_compiled_calls(const PlCalls *calls)
{
    const PlColumn *compiled = pl_calls_compiled(calls);
    size_t count = 0, known = 0;
    for (size_t row = 0; compiled && row < calls->rows; row++) {
        count += compiled->values[row] == 1;
        known += !isnan(compiled->values[row]);
    }
    return count >= MAX(LEAST_COMPILED, known / COMPILED_PART);
}

/* How many of a run's log @ratios to the law come before the change point, by the cumulative sum (CUSUM). */
static size_t opening_calls(const double *ratios, size_t count)
{
    size_t late = count / LATE_PART, opening = 0;
    if (late < LEAST_LATE)
        return 0;
    g_autofree double *last = g_memdup2(ratios + count - late, late * sizeof *ratios);
    double level = gsl_stats_median(last, 1, late) + log(SLOWER), sum = 0, most = LEAST_EVIDENCE;
    for (size_t i = 0; i < count - late; i++) {
        sum += CLAMP(ratios[i] - level, -MOST_PER_CALL, MOST_PER_CALL);
        opening = sum > most ? i + 1 : opening;
        most = fmax(most, sum);
    }
    return opening;
}

static void drop_openings(const PlCalls *calls, const PlColumn *metric, const PlLaw *law, double *weights)
{
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    g_autofree double *ratios = g_new0(double, calls->rows), *runs = g_new(double, calls->rows);
    g_autofree size_t *rows = g_new0(size_t, calls->rows);
    for (size_t row = 0; row < calls->rows; row++)
        runs[row] = pl_calls_provenance(calls, row).run;
    g_autofree guint32 *order = pl_sort_order(runs, calls->rows);
    for (size_t first = 0, end = 0; first < calls->rows; first = end) {
        size_t count = 0;
        for (; end < calls->rows && runs[order[end]] == runs[order[first]]; end++) {
            size_t row = rows[count] = order[end];
            ratios[count] =
                log1p(metric->values[row]) - log1p(pl_law_quantile(law, (PlRow){ columns, row }, 0.5));
            count += weights[row] > 0 && isfinite(ratios[count]);
        }
        for (size_t i = opening_calls(ratios, count); i--;)
            weights[rows[i]] = 0;
    }
}

double *pl_steady_weights(const PlCalls *calls, const PlColumn *metric, const PlLaw *law)
{
    double *weights = g_memdup2(calls->weights, calls->rows * sizeof *weights);
    const PlColumn *compiled = pl_calls_compiled(calls);
    for (size_t row = pl_has_compiled_calls(calls) ? calls->rows : 0; row--;)
        weights[row] = compiled->values[row] == 1 ? weights[row] : 0;
    if (compiled && law)
        drop_openings(calls, metric, law, weights);
    return weights;
}

typedef struct {
    double calls, cost, predicted;
} Sums;

/* Steady calls are interrupted too, and their mean is above the law's median, so they set the rate for the
 * others. */
static char *warm_up_text(Sums steady, Sums warm_up, const char *unit)
{
    double rate = steady.predicted > 0 ? steady.cost / steady.predicted : 1,
           excess = warm_up.cost - rate * warm_up.predicted;
    g_autofree char *share = pl_percent_text(warm_up.calls / (warm_up.calls + steady.calls), 2),
                    *amount = pl_total_text(excess, unit, 2),
                    *part = pl_percent_text(excess / (warm_up.cost + steady.cost), 2);
    return excess > 0
               ? g_strdup_printf(
                     "warm-up is left out: %s of the calls, which cost an extra %s, or %s of the total",
                     share, amount, part)
               : g_strdup_printf("warm-up is left out: %s of the calls, which cost nothing extra", share);
}

void pl_add_warm_up_note(const PlCalls *calls, const PlColumn *metric, const double *steady_weights,
                         PlLaw *law)
{
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    const PlColumn *compiled = pl_calls_compiled(calls);
    Sums steady = { 0 }, warm_up = { 0 };
    for (size_t row = 0; row < calls->rows; row++) {
        double weight = calls->weights[row], cost = metric->values[row],
               predicted = pl_law_quantile(law, (PlRow){ columns, row }, 0.5);
        if (!isfinite(cost + predicted + compiled->values[row]))
            continue;
        Sums *sums = steady_weights[row] > 0 ? &steady : &warm_up;
        *sums =
            (Sums){ sums->calls + weight, sums->cost + weight * cost, sums->predicted + weight * predicted };
    }
    if (warm_up.calls > 0)
        g_ptr_array_add(law->notes, warm_up_text(steady, warm_up, law->unit));
    if (!pl_has_compiled_calls(calls) && law->descriptor.is_noisy)
        g_ptr_array_add(
            law->notes,
            g_strdup("few or none of its calls ran in fully compiled code, so a longer run may be faster"));
}
