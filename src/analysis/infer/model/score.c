#include "analysis/infer/model/score.h"

#include "analysis/infer/model/posterior.h"
#include "analysis/stats/kernels.h"
#include "analysis/stats/random_effects.h"

#include <math.h>

enum { MOST_ROUNDS = 8 };
static const double CONVERGED_NATS = 0.3;
/* On the log scale. A greater change between stretches or runs is the program's doing, and not the machine's.
 */
static const double GREATEST_DRIFT = 0.25, GREATEST_RUN_LEVEL = 0.7;
/* How much the times of equal runs usually differ on a shared machine. */
static const double USUAL_RUN_DEVIATION = 0.12;

typedef struct {
    PlSubset *subset;
    PlModel model;
    PlPosterior *posterior; /* Its residuals are those that the effects leave. */
    double *precisions;     /* Of each call, one mode after another. */
    double freedom[PL_MAX_COMPONENTS];
} Scored;

static double *precisions_in(const Scored *part, int mode)
{
    return part->precisions + mode * part->subset->size;
}

/* The misfit of one mode in one feature, in some neighbouring parts. */
typedef struct {
    Scored *parts;
    guint count;
    int mode, feature;
    PlSpline spline;
} Misfit;

static void add_misfits(GArray *misfits, Scored *parts, guint count)
{
    for (int k = 0; k < parts->model.count; k++) {
        int features[PL_MAX_USED];
        for (int i = pl_mode_features(&parts->model.modes[k], features); i--;) {
            Misfit misfit = { .parts = parts, .count = count, .mode = k, .feature = features[i] };
            if (parts->subset->dataset->features[features[i]].knots_per_octave)
                g_array_append_val(misfits, misfit);
        }
    }
}

static double fit_misfit(Misfit *misfit)
{
    g_autofree PlSeries *series = g_new(PlSeries, misfit->count);
    for (guint p = 0; p < misfit->count; p++) {
        const Scored *part = &misfit->parts[p];
        series[p] =
            (PlSeries){ pl_subset_places(part->subset, misfit->feature), precisions_in(part, misfit->mode),
                        part->posterior->residuals[misfit->mode], part->subset->size };
    }
    PlEffectsFit fit = pl_fit_spline(&misfit->spline, series, misfit->count);
    for (guint p = 0; p < misfit->count; p++)
        misfit->parts[p].freedom[misfit->mode] += fit.freedom / misfit->count;
    return fit.cost;
}

static PlEffectsFit fit_levels(Scored *parts, guint count, PlCluster *stretches)
{
    const PlDataset *dataset = parts->subset->dataset;
    const PlStretches *layout = &dataset->stretches;
    g_autofree double *before = g_new(double, layout->count);
    for (guint s = 0; s < layout->count; s++) {
        before[s] = stretches[s].level;
        stretches[s] = (PlCluster){ .parent = layout->runs[s] };
    }
    for (const Scored *part = parts; part < parts + count; part++) {
        for (int k = 0; k < part->model.count; k++) {
            for (size_t i = 0; i < part->subset->size; i++) {
                guint s = part->subset->stretches[i];
                stretches[s].precision += precisions_in(part, k)[i];
                stretches[s].sum +=
                    precisions_in(part, k)[i] * (part->posterior->residuals[k][i] + before[s]);
            }
        }
    }
    PlCluster runs[PL_MOST_RUNS];
    PlEffectsFit fit =
        pl_fit_levels(&(PlClusters){ stretches, layout->count, GREATEST_DRIFT, 0 },
                      &(PlClusters){ runs, layout->run_count > 1 ? layout->run_count : 0, GREATEST_RUN_LEVEL,
                                     dataset->scale.noisy ? USUAL_RUN_DEVIATION : 0 });
    for (guint s = 0; s < layout->count; s++)
        before[s] -= stretches[s].level;
    for (const Scored *part = parts; part < parts + count; part++) {
        for (int k = 0; k < part->model.count; k++) {
            for (size_t i = 0; i < part->subset->size; i++)
                part->posterior->residuals[k][i] += before[part->subset->stretches[i]];
        }
    }
    return fit;
}

static void weigh(Scored *part)
{
    for (int k = 0; k < part->model.count; k++) {
        double sigma = part->model.modes[k].sigma;
        pl_posterior_weights(part->posterior, part->subset, k, precisions_in(part, k));
        pl_scale(precisions_in(part, k), 1 / (sigma * sigma), part->subset->size);
        part->freedom[k] = 0;
    }
}

/* Returns the loss. @level_freedom is for each unit of mass. */
static double fit_noise(Scored *part, double level_freedom)
{
    for (int k = 0; k < part->model.count; k++) {
        PlMode *mode = &part->model.modes[k];
        pl_scale(precisions_in(part, k), mode->sigma * mode->sigma, part->subset->size);
        mode->sigma = pl_posterior_sigma(part->posterior, part->subset, k, precisions_in(part, k),
                                         1 + mode->count + part->freedom[k] +
                                             level_freedom * mode->probability * part->subset->mass);
    }
    part->model.outlier_share = pl_posterior_outlier_share(part->posterior, part->subset, &part->model);
    pl_posterior_find_shares(part->posterior, part->subset, &part->model);
    return part->posterior->loss;
}

/* The effects are fitted in turn, each to what the others leave (backfitting). */
double pl_marginal_loss(const PlPart *parts, guint count, gboolean share_misfit)
{
    g_autofree Scored *all = g_new0(Scored, count);
    g_autofree PlCluster *stretches = g_new0(PlCluster, parts->subset->dataset->stretches.count);
    g_autoptr(GArray) misfits = g_array_new(FALSE, FALSE, sizeof(Misfit));
    double best = 0, mass = 0;
    for (guint p = 0; p < count; p++) {
        all[p] = (Scored){ .subset = parts[p].subset,
                           .model = *parts[p].model,
                           .posterior = pl_posterior_new(parts[p].subset, parts[p].model) };
        all[p].precisions = g_new0(double, all[p].model.count *all[p].subset->size);
        if (!share_misfit || !p)
            add_misfits(misfits, &all[p], share_misfit ? count : 1);
        best += all[p].posterior->loss;
        mass += all[p].subset->mass;
    }
    for (int round = 0; round < MOST_ROUNDS; round++) {
        for (guint p = 0; p < count; p++)
            weigh(&all[p]);
        PlEffectsFit levels = fit_levels(all, count, stretches);
        double loss = levels.cost, last = best;
        for (guint i = 0; i < misfits->len; i++)
            loss += fit_misfit(&g_array_index(misfits, Misfit, i));
        for (guint p = 0; p < count; p++)
            loss += fit_noise(&all[p], levels.freedom / mass);
        best = round ? fmin(best, loss) : loss;
        if (!(fabs(last - loss) > CONVERGED_NATS) || (round && loss > last))
            break;
    }
    for (guint p = 0; p < count; p++) {
        g_free(all[p].precisions);
        pl_posterior_free(all[p].posterior);
    }
    return best;
}
