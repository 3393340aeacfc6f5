#include "analysis/infer/diagnose/notes.h"

#include "analysis/infer/estimate/estimate.h"
#include "analysis/stats/weights.h"
#include "data/law/text.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { FEW_CALLS = 10, MOST_NAMES = 4 };
static const double WIDE_SPREAD = 0.15, LARGE_DRIFT = 0.1, COSTLY_OUTLIERS = 0.2, DRIFTING_SHARE = 0.8;
/* Under this, the clock's own noise is much of a call's time. */
static const double SHORT_CALL_NS = 50;
static const double LOOSE_FIT = 0.35, LEAST_EXPLAINED = 0.5, PERSISTENT_SHARE = 0.3;

static void note(PlLaw *law, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void note(PlLaw *law, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(law->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

gboolean pl_has_unseen_cause(const PlLaw *law)
{
    gboolean varies_widely = law->heldout_error > WIDE_SPREAD;
    for (guint i = 0; i < law->cases->len; i++)
        varies_widely |= ((const PlCase *)law->cases->pdata[i])->components->len > 1;
    return law->calls >= FEW_CALLS &&
           (law->heldout_error > LOOSE_FIT || (varies_widely && law->explained < LEAST_EXPLAINED));
}

static void note_fixed_inputs(const PlCalls *calls, PlLaw *law)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0, count = 0; i < calls->features->len && count <= MOST_NAMES; i++) {
        const PlColumn *feature = calls->features->pdata[i];
        if (pl_column_is_own_input(feature))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   count++ < MOST_NAMES ? feature->name : "...");
    }
    if (calls->is_program)
        note(law, "no size of its runs explains their cost; `--each` varies one");
    else if (names->len)
        note(law,
             "the inputs never varied (%s), so nothing shows what the cost depends on; run it on inputs of "
             "different sizes",
             names->str);
    else if (pl_calls_have_inputs(calls))
        note(law, "no input of it could be read, so only a constant can be found; that takes debug "
                  "information, or --feature");
    else
        note(law,
             "no features were recorded, so only a constant can be found; a table needs a column for each "
             "input, and in a whole program only the costliest functions get them, so name this one with -f");
}

static void note_drift(const PlDataset *dataset, PlLaw *law)
{
    for (int i = 0; i < dataset->feature_count; i++) {
        const PlBinnedFeature *feature = &dataset->features[i];
        if (feature->drift_share > DRIFTING_SHARE && law->explained < 0.9 &&
            pl_seen_find(law->seen, feature->column->name))
            note(law,
                 "%s moved only with time, so anything else that did could be the cause; calls in shuffled "
                 "order would settle it",
                 feature->column->name);
    }
    if (law->drift > LARGE_DRIFT && dataset->scale.noisy)
        note(law,
             "the level moved by ±%.0f%% between stretches of the run; a quieter machine may give a tighter "
             "law",
             100 * law->drift);
}

static gboolean is_short(const PlLaw *law)
{
    const PlCase *branch = law->cases->pdata[0];
    const PlComponent *component = branch->components->pdata[0];
    return pl_is_duration(&law->descriptor) && !law->seen->len &&
           component->formula.intercept < SHORT_CALL_NS;
}

void pl_add_mixture_note(const GArray *fits, PlLaw *law)
{
    for (guint i = 0; i < fits->len; i++) {
        const PlCaseFit *fit = &g_array_index(fits, PlCaseFit, i);
        g_autoptr(PlPosterior) posterior = pl_posterior_new(fit->subset, &fit->model);
        for (int k = 0; k < fit->model.count - 1; k++) {
            if (gsl_stats_lag1_autocorrelation(posterior->shares[k], 1, fit->subset->size) >
                PERSISTENT_SHARE) {
                note(law,
                     "the modes take turns in long stretches: they may be phases of the program, or changes "
                     "in the machine's speed");
                return;
            }
        }
    }
}

void pl_add_notes(const PlDataset *dataset, const PlOutliers *outliers, PlLaw *law)
{
    if (law->calls < FEW_CALLS && dataset->calls->is_program)
        note(law, "it rests on only %" G_GUINT64_FORMAT " run%s", law->calls, law->calls == 1 ? "" : "s");
    else if (law->calls < FEW_CALLS)
        note(law, "%" G_GUINT64_FORMAT " call%s too few to trust a law; record 30 or more, on varied inputs",
             law->calls, law->calls == 1 ? " is" : "s are");
    else if (round(pl_effective_size(pl_weight_sums(dataset->calls->weights, dataset->calls->rows))) <
             FEW_CALLS)
        note(law,
             "a few heavily weighted calls stand for nearly all the rest, which is too few to trust a law; "
             "measure more of them");
    else if (!dataset->has_varied_inputs)
        note_fixed_inputs(dataset->calls, law);
    else if (pl_has_unseen_cause(law))
        note(law, "it depends on something not seen%s",
             is_short(law) ? ", or on the clock's own noise in calls this short"
             : law->seen->len
                 ? ", which the features named may only follow; give it with --feature or a region"
                 : ", such as the data's contents, caches or other threads");
    if (!pl_has_unseen_cause(law))
        note_drift(dataset, law);
    if (outliers->cost_share > COSTLY_OUTLIERS && law->calls >= FEW_CALLS) {
        g_autofree char *share = pl_percent_text(outliers->call_share, 2);
        note(law, "%s of the calls are far off this law, and their excess is %.0f%% of the total cost", share,
             100 * outliers->cost_share);
    }
}

void pl_add_speed_note(double speed_range, PlLaw *law)
{
    note(law, "the core's changing speed moved times by a factor of %.1f; this law is for its usual speed",
         speed_range);
}
