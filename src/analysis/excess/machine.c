#include "analysis/excess/machine.h"

#include <gsl/gsl_randist.h>
#include <math.h>

/* As log ratios between two recordings. Waits for a processor move wall times far more. */
static const double OWN_VARIATION = 0.1, DISTURBED_FACTOR = 3;
/* In standard errors: how far a machine may be from its reference loop. */
static const double REACH = 3;
/* The log ratios of functions that changed lie about this far from their mean. */
static const double CHANGE_SPREAD = 0.4;
/* Chance alone often makes a few functions look changed. */
static const double CHANGE_PENALTY_NATS = 3;
enum { SPEED_STEPS = 60 };
/* No cost is known more closely than this share of the job. */
static const double LEAST_ERROR = 0.002;

/* What one function, or the reference loop, says of the speed. The two costs are scaled to a sum of 2. */
typedef struct {
    double expected, found;
    double variance; /* of their ratio's log */
} Vote;

static GArray *collect_votes(const PlTotals *old, const PlTotals *new, const double *work, double variation)
{
    GArray *votes = g_array_new(FALSE, FALSE, sizeof(Vote));
    double least_error =
        LEAST_ERROR * fmin(pl_totals_root(old)->total.value, pl_totals_root(new)->total.value);
    for (guint i = 0; i < new->functions->len; i++) {
        const PlFunctionTotal *now = new->functions->pdata[i],
                              *then = i ? pl_totals_find(old, now->name) : pl_totals_root(old);
        if (!then || !(then->own.value > 0 && now->own.value > 0 && work[i] > 0))
            continue;
        double expected = then->own.value * work[i], level = (expected + now->own.value) / 2;
        double error = hypot(hypot(then->own.error * work[i], now->own.error), least_error) / level;
        Vote vote = { expected / level, now->own.value / level, pow(variation, 2) + pow(error, 2) };
        if (error < 1)
            g_array_append_val(votes, vote);
    }
    return votes;
}

/* The votes are a mixture: most functions moved with the machine, and a share of them by a further change. */
typedef struct {
    double speed, change, share; /* the first two as logs */
} Mixture;

static double density(Mixture mixture, const Vote *vote, gboolean is_changed)
{
    double shift = log(vote->found / vote->expected) - mixture.speed;
    return is_changed ? mixture.share * (gsl_ran_gaussian_pdf(shift - mixture.change,
                                                              sqrt(vote->variance + pow(CHANGE_SPREAD, 2))) +
                                         gsl_ran_cauchy_pdf(shift, 1) / 10)
                      : (1 - mixture.share) * gsl_ran_gaussian_pdf(shift, sqrt(vote->variance));
}

static Mixture likeliest_mixture(const GArray *votes, const Vote *of_core)
{
    static const Mixture kinds[] = { { 0, 0, 0.02 },  { 0, 0.7, 0.15 },  { 0, 0.7, 0.4 },  { 0, 1.4, 0.15 },
                                     { 0, 1.4, 0.4 }, { 0, -0.7, 0.15 }, { 0, -0.7, 0.4 }, { 0, -1.4, 0.4 } };
    double core = log(of_core->found / of_core->expected), most = -INFINITY;
    Mixture best = { core, 0, 0 };
    /* One of the more exact votes is near the speed, and they come first. */
    for (guint step = 0; step <= MIN(votes->len, SPEED_STEPS); step++) {
        const Vote *candidate = step ? &g_array_index(votes, Vote, step - 1) : of_core;
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            Mixture mixture = { log(candidate->found / candidate->expected), kinds[i].change,
                                kinds[i].share };
            double likelihood = log(gsl_ran_tdist_pdf((mixture.speed - core) / sqrt(of_core->variance), 4)) -
                                (i ? CHANGE_PENALTY_NATS : 0);
            for (guint k = 0; k < votes->len; k++)
                likelihood += log(density(mixture, &g_array_index(votes, Vote, k), FALSE) +
                                  density(mixture, &g_array_index(votes, Vote, k), TRUE));
            best = likelihood > most ? mixture : best;
            most = fmax(most, likelihood);
        }
    }
    return best;
}

static int most_exact_first(gconstpointer left, gconstpointer right)
{
    const Vote *a = left, *b = right;
    return (a->variance > b->variance) - (a->variance < b->variance);
}

/* The mean of the votes, each as far as it is exact, and likely to be of a function that has not changed. */
static PlEstimate log_speed_of(GArray *votes, const Vote *of_core)
{
    g_array_sort(votes, most_exact_first);
    Mixture mixture = likeliest_mixture(votes, of_core);
    double expected = of_core->expected / of_core->variance, found = of_core->found / of_core->variance;
    for (guint i = 0; i < votes->len; i++) {
        const Vote *vote = &g_array_index(votes, Vote, i);
        double weight =
            1 / (1 + density(mixture, vote, TRUE) / density(mixture, vote, FALSE)) / vote->variance;
        expected += weight * vote->expected;
        found += weight * vote->found;
    }
    return (PlEstimate){ log(found / expected), sqrt(2 / (expected + found)) };
}

PlMachine pl_judge_machine(const PlTotals *old, const PlTotals *new, const double *work, double prior_error)
{
    double disturbance = old->is_disturbed || new->is_disturbed ? DISTURBED_FACTOR : 1;
    double variation =
        disturbance * OWN_VARIATION * sqrt((1.0 / old->recordings + 1.0 / new->recordings) / 2);
    double core = log(new->reference_loop / old->reference_loop);
    core = isfinite(core) ? core : 0;
    prior_error = prior_error ? prior_error : disturbance * PL_USUAL_SPEED_ERROR;

    g_autoptr(GArray) votes = collect_votes(old, new, work, variation);
    /* Where the functions say nothing, even another machine's reference loop is the best guess. */
    Vote of_core = { 1 - tanh(core / 2), 1 + tanh(core / 2), pow(fmin(prior_error, 1), 2) };
    PlEstimate shift = log_speed_of(votes, &of_core);
    if (!(shift.value > fmin(core, 0) - REACH * prior_error &&
          shift.value < fmax(core, 0) + REACH * prior_error))
        shift = (PlEstimate){ CLAMP(shift.value, fmin(core, 0), fmax(core, 0)), prior_error };
    double speed = isfinite(shift.value) ? exp(shift.value) : 1;
    /* A faster processor does not shorten a wait. */
    return (PlMachine){ speed < 1 ? speed + (1 - speed) * old->waiting : speed, shift.error, variation };
}
