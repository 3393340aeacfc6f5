#include "analysis/infer/diagnose/notes.h"

#include "analysis/infer/estimate/estimate.h"
#include "analysis/infer/search/mixture.h"
#include "analysis/stats/weights.h"
#include "data/law/predict.h"
#include "data/law/text.h"

#include <math.h>

enum { FEW_CALLS = 10, FEW_POINTS = 8, MOST_NAMES = 4 };
static const double WIDE_SPREAD = 0.15, LARGE_DRIFT = 0.1, COSTLY_OUTLIERS = 0.2, DRIFTING_SHARE = 0.8;
/* Under this, the clock's own noise is much of a call's time. */
static const double SHORT_CALL_NS = 50;
static const double CLOSE_FIT = 0.02, LOOSE_FIT = 0.35, MINOR_TERM = 0.5, PERSISTENT_SHARE = 0.3;

static void note(PlLaw *law, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void note(PlLaw *law, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(law->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static gboolean varies_widely(const PlLaw *law)
{
    for (guint i = 0; i < law->cases->len; i++) {
        const PlCase *branch = law->cases->pdata[i];
        if (branch->components->len > 1)
            return TRUE;
    }
    return law->heldout_error > WIDE_SPREAD;
}

static void note_fixed_inputs(const PlCalls *calls, PlLaw *law)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0, count = 0; i < calls->features->len && count <= MOST_NAMES; i++) {
        const PlColumn *feature = calls->features->pdata[i];
        if (pl_column_is_input(feature))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   count++ < MOST_NAMES ? feature->name : "...");
    }
    if (names->len)
        note(law,
             "the inputs never varied (%s), so nothing shows what the cost depends on; run it on inputs of "
             "different sizes",
             names->str);
    else
        note(law,
             "no features were recorded, so only a constant can be found; a table needs a column for each "
             "input, and in a whole program only the costliest functions get them, so name this one with -f");
}

static void note_drifting_features(const PlDataset *dataset, PlLaw *law)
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
}

/* Repeats of one size in a row share the machine's state, so together they are one point. */
static void note_few_points(const PlCalls *calls, PlLaw *law)
{
    const PlComponent *first = ((const PlCase *)law->cases->pdata[0])->components->pdata[0];
    gboolean is_simple = law->cases->len == 1 && first->formula.terms->len == 1;
    /* With several cases or terms, a close fit to so few points proves nothing. */
    gboolean is_convincing = law->heldout_error <= (is_simple ? CLOSE_FIT : 0);
    for (guint i = 0; i < calls->features->len && !is_convincing; i++) {
        const PlColumn *feature = calls->features->pdata[i];
        if (feature->labels || !pl_seen_find(law->seen, feature->name))
            continue;
        size_t points = 1;
        for (size_t row = 1; row < calls->rows && points <= FEW_POINTS; row++)
            points += feature->values[row] != feature->values[row - 1];
        if (points > 2 && points <= FEW_POINTS && calls->rows >= 2 * points)
            note(law,
                 "the shape is in doubt: it rests on only %zu values of %s, each repeated in one stretch; "
                 "more values, in shuffled order, would settle it",
                 points, feature->name);
    }
}

/* The share of a formula's terms in one feature that the steepest of them has at @x. NAN unless it is steeper
 * than linear. */
static double steepest_share(const PlFormula *formula, const char *feature, double x, const PlTerm **steepest)
{
    double sum = 0, share = NAN, power = 1;
    for (guint i = 0; i < formula->terms->len; i++) {
        const PlTerm *term = &g_array_index(formula->terms, PlTerm, i);
        if (term->factor_count != 1 || !g_str_equal(term->factors->feature, feature))
            continue;
        double value = term->coefficient * pl_factor_value(x, term->factors->power, term->factors->log);
        sum += value;
        if (term->factors->power > power && value > 0) {
            power = term->factors->power;
            share = value;
            *steepest = term;
        }
    }
    return share / sum;
}

static void note_bends(PlLaw *law)
{
    for (guint i = 0; i < law->cases->len; i++) {
        const PlCase *branch = law->cases->pdata[i];
        const PlFormula *formula = &((PlComponent *)branch->components->pdata[0])->formula;
        for (guint j = 0; j < law->seen->len; j++) {
            const PlSeen *seen = pl_case_seen(law, branch, g_array_index(law->seen, PlSeen, j).feature);
            const PlTerm *term = NULL;
            double share = steepest_share(formula, seen->feature, seen->high, &term);
            if (!(share > 0 && share < MINOR_TERM))
                continue;
            g_autofree char *shape = pl_shape_text(term);
            note(law,
                 "%s is the lesser term even in the largest calls, so it may only be a cache running out; "
                 "larger inputs, or a count such as blocks, would settle it",
                 shape);
            return;
        }
    }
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
        if (fit->model.count == 1)
            continue;
        g_autoptr(PlPosterior) posterior = pl_posterior_new(fit->subset, &fit->model);
        if (pl_mixture_persistence(fit->subset, &fit->model, posterior) > PERSISTENT_SHARE) {
            note(law, "the modes take turns in long stretches: they may be phases of the program, or changes "
                      "in the machine's speed");
            return;
        }
    }
}

void pl_add_notes(const PlDataset *dataset, const PlOutliers *outliers, PlLaw *law)
{
    if (law->calls < FEW_CALLS)
        note(law, "%" G_GUINT64_FORMAT " call%s too few to trust a law; record 30 or more, on varied inputs",
             law->calls, law->calls == 1 ? " is" : "s are");
    else if (round(pl_effective_size(pl_weight_sums(dataset->calls->weights, dataset->calls->rows))) <
             FEW_CALLS)
        note(law,
             "a few heavily weighted calls stand for nearly all the rest, which is too few to trust a law; "
             "measure more of them");
    else if (!dataset->feature_count)
        note_fixed_inputs(dataset->calls, law);
    else if (law->explained < 0.5 && varies_widely(law))
        note(law, "most of the variation has no explanation among the features%s",
             is_short(law) ? "; calls this short are near the clock's own noise"
                           : "; it may come from the data's contents, from caches or from other threads");
    else if (law->heldout_error > LOOSE_FIT && law->seen->len)
        note(law, "single calls are far from this law, so a cause is missing, and the features named may "
                  "only follow it; if it is out of reach, give it with --feature or a region");
    note_drifting_features(dataset, law);
    note_few_points(dataset->calls, law);
    if (dataset->scale.noisy)
        note_bends(law);
    if (law->drift > LARGE_DRIFT && dataset->scale.noisy)
        note(law,
             "the level moved by ±%.0f%% between stretches of the run; a quieter machine may give a tighter "
             "law",
             100 * law->drift);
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
