#include "analysis/check/rounds.h"

#include "analysis/excess/machine.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A few rounds can agree by luck, so the usual machine counts as this many more. */
enum { PRIOR_ROUNDS = 2 };
/* A pass rules out twice the tolerance, by this many standard errors. */
static const double PASSING_SCORE = 2;
static const double RARE = 0.001;

PlRounds pl_rounds_of(const GPtrArray *olds, const GPtrArray *news)
{
    const GPtrArray *first = olds->pdata[0];
    const char *metric = NULL;
    for (guint i = first->len; i--;)
        metric = ((const PlTotals *)first->pdata[i])->descriptor.is_noisy
                     ? ((const PlTotals *)first->pdata[i])->metric
                     : metric;
    g_autofree double *shifts = g_new(double, olds->len), *steadied = g_new(double, olds->len);
    guint count = 0;
    for (guint i = 0; metric && i < olds->len; i++) {
        const PlTotals *old = pl_totals_of_metric(olds->pdata[i], metric),
                       *new = pl_totals_of_metric(news->pdata[i], metric);
        if (!old || !new)
            continue;
        shifts[count] = log1p(pl_totals_root(new)->total.value) - log1p(pl_totals_root(old)->total.value);
        steadied[count] = shifts[count] - log(new->reference_loop / old->reference_loop);
        count++;
    }
    if (!count)
        return (PlRounds){ 0 };
    /* Not every program follows the reference loop. */
    const double *best =
        gsl_stats_tss(steadied, 1, count) < gsl_stats_tss(shifts, 1, count) ? steadied : shifts;
    double variance = (PRIOR_ROUNDS * pow(PL_USUAL_SPEED_ERROR, 2) + gsl_stats_tss(best, 1, count)) /
                      (PRIOR_ROUNDS + count - 1);
    double error = sqrt(variance / count);
    return (PlRounds){ count, gsl_stats_mean(best, 1, count), error,
                       error * gsl_cdf_tdist_Qinv(RARE, PRIOR_ROUNDS + count - 1) /
                           gsl_cdf_ugaussian_Qinv(RARE) };
}

gboolean pl_check_is_in_doubt(const PlCheck *check)
{
    for (guint i = 0; i < check->verdicts->len; i++) {
        const PlVerdict *verdict = check->verdicts->pdata[i];
        if (verdict->comparison && verdict->reasons->len &&
            ((const PlReason *)verdict->reasons->pdata[0])->effect == PL_EFFECT_DOUBTFUL)
            return TRUE;
    }
    return FALSE;
}

gboolean pl_rounds_are_clear(PlRounds rounds, const PlCheck *check)
{
    if (!rounds.count)
        return !pl_check_is_in_doubt(check) || check->counts[PL_STATUS_BROKEN];
    if (rounds.count < PL_LEAST_ROUNDS)
        return FALSE;
    return check->counts[PL_STATUS_BROKEN] ||
           (!pl_check_is_in_doubt(check) &&
            rounds.shift + PASSING_SCORE * rounds.speed_error < log1p(2 * check->options.tolerance));
}
