/* A law comes from five stages, each a folder: prepare, search, simplify, estimate and diagnose. A stage
 * reads what those before it made, and knows nothing of those after it. The later functions here run the
 * stages again, on other calls or weights, where the first law shows a need. */
#include "analysis/infer/infer.h"

#include "analysis/infer/core_speed.h"
#include "analysis/infer/diagnose/notes.h"
#include "analysis/infer/diagnose/rivals.h"
#include "analysis/infer/estimate/estimate.h"
#include "analysis/infer/prepare/complete_cases.h"
#include "analysis/infer/prepare/context.h"
#include "analysis/infer/search/tree.h"
#include "analysis/infer/simplify/merge.h"
#include "analysis/infer/simplify/prune.h"
#include "analysis/infer/simplify/steps.h"
#include "analysis/infer/warm_up.h"

#include <math.h>
#include <string.h>

/* The search sees this many calls; the final estimate sees more. */
enum { SEARCH_CALLS = 2000 };
enum { CORRECTION_ROUNDS = 2 };
static const double SAME_SENSITIVITY = 0.15;
/* A law that explains less than the first is tried in its calls' context, and gives way to one that leaves
 * less than the second of what it left. */
static const double WELL_EXPLAINED = 0.9, CONTEXT_LEAVES = 0.6;

/* @dataset is the work of the first stage, prepare. */
static PlLaw *run_stages(const PlDataset *dataset)
{
    /* Search: a regression tree, with a formula or a mixture in each leaf. */
    g_autoptr(GPtrArray) leaves = pl_grow_tree(dataset, NULL);

    /* Simplify: fewer cases and fewer features, and a large misfit as a step. */
    pl_merge_leaves(leaves);
    leaves = pl_prune_features(dataset, leaves);
    pl_state_steps(leaves);

    /* Estimate: coefficients, intervals and spreads, from more calls than the search saw. */
    g_autoptr(GArray) fits = NULL;
    PlLaw *law = pl_estimate_law(dataset, leaves, &fits);

    /* Diagnose: what else would fit as well. */
    if (!pl_has_unseen_cause(law)) {
        pl_find_ties(fits);
        pl_find_lookalikes(dataset, leaves, law);
    }
    pl_add_mixture_note(fits, law);
    return law;
}

/* Replaces @law and @outliers if a search that stresses the outliers accounts for them. */
static void explain_outliers(const PlDataset *dataset, PlLaw **law, PlOutliers *outliers)
{
    g_autofree double *weights = pl_oversample_outliers(dataset, outliers);
    if (!weights)
        return;
    g_autoptr(PlDataset) oversampled = pl_dataset_new(dataset->calls, dataset->metric, weights, SEARCH_CALLS);
    if (!pl_outliers_have_pattern(oversampled, outliers))
        return;
    PlLaw *other = run_stages(oversampled);
    PlOutliers remaining = pl_find_outliers(dataset, other);
    gboolean better = pl_outliers_fell(outliers, &remaining);
    pl_law_free(better ? *law : other);
    pl_outliers_clear(better ? outliers : &remaining);
    if (better) {
        *law = other;
        *outliers = remaining;
    }
}

static PlLaw *infer_as_measured(const PlCalls *calls, const PlColumn *metric)
{
    g_autoptr(PlDataset) dataset = pl_dataset_new(calls, metric, calls->weights, SEARCH_CALLS);
    if (!dataset)
        return NULL;
    PlLaw *law = run_stages(dataset);
    g_auto(PlOutliers) outliers = pl_find_outliers(dataset, law);
    explain_outliers(dataset, &law, &outliers);
    pl_add_notes(dataset, &outliers, law);
    return law;
}

/* NULL unless corrected times give a closer law than @uncorrected. That one may have put the machine's doing
 * down to a feature or a mixture, which hides it, so a sensitivity is tried even if none shows. */
static PlLaw *infer_corrected(const PlSpeeds *speeds, const PlLaw *uncorrected)
{
    PlSpeedResponse first = pl_speeds_response(speeds, uncorrected), last = first;
    g_autoptr(PlLaw) law = NULL;
    for (int round = 0; round < CORRECTION_ROUNDS; round++) {
        double sensitivity = last.sensitivity ? last.sensitivity : 1;
        g_autoptr(PlColumn) corrected = pl_speeds_correct(speeds, speeds->usual, sensitivity);
        pl_law_free(law);
        if (!(law = infer_as_measured(speeds->calls, corrected)))
            return NULL;
        law->sensitivity = sensitivity;
        last = pl_speeds_response(speeds, law);
        if (!last.sensitivity || fabs(last.sensitivity - sensitivity) < SAME_SENSITIVITY)
            break;
    }
    if (!last.sensitivity || last.error >= first.uncorrected_error)
        return NULL;
    pl_add_speed_note(pow(speeds->slow / speeds->fast, law->sensitivity), law);
    return g_steal_pointer(&law);
}

/* From the times as measured or at one speed of the core, whichever fit better. */
static PlLaw *infer_from_all(const PlCalls *calls, const PlColumn *metric)
{
    g_autoptr(PlLaw) uncorrected = infer_as_measured(calls, metric);
    if (!uncorrected)
        return NULL;
    PlSpeeds speeds = pl_speeds_of(calls, metric);
    PlLaw *corrected = speeds.are_varied ? infer_corrected(&speeds, uncorrected) : NULL;
    PlLaw *law = corrected ? corrected : g_steal_pointer(&uncorrected);
    law->reference_loop = speeds.usual;
    return law;
}

static PlLaw *infer_from_best_calls(const PlCalls *calls, const PlColumn *metric)
{
    g_autoptr(PlCalls) complete =
        g_ptr_array_find(calls->metrics, metric, NULL) ? pl_complete_calls(calls) : NULL;
    g_autoptr(PlLaw) law =
        complete ? infer_from_all(complete, pl_column_find(complete->metrics, metric->name)) : NULL;
    return law && !pl_incomplete_calls_would_help(law, calls, complete) ? g_steal_pointer(&law)
                                                                        : infer_from_all(calls, metric);
}

static PlLaw *infer_with_context(const PlCalls *calls, const PlColumn *metric)
{
    PlCalls own = *calls;
    g_autoptr(GPtrArray) features = pl_own_features(calls);
    own.features = features;
    g_autoptr(PlLaw) law = infer_from_best_calls(&own, metric);
    g_autoptr(PlCalls) wider =
        law && !(law->explained >= WELL_EXPLAINED) && g_ptr_array_find(calls->metrics, metric, NULL)
            ? pl_calls_in_context(calls, metric, law)
            : NULL;
    g_autoptr(PlLaw) other =
        wider ? infer_from_best_calls(wider, pl_column_find(wider->metrics, metric->name)) : NULL;
    return other && 1 - other->explained < CONTEXT_LEAVES * (1 - fmax(law->explained, 0))
               ? g_steal_pointer(&other)
               : g_steal_pointer(&law);
}

/* The law of the compiled calls shows how long the opening ones stayed slow. */
static PlLaw *infer_after_warm_up(const PlCalls *calls, const PlColumn *metric)
{
    PlCalls steady = *calls;
    g_autoptr(GPtrArray) features = steady.features = g_ptr_array_new();
    g_ptr_array_extend(features, calls->features, NULL, NULL);
    g_ptr_array_remove(features, pl_calls_compiled(calls));
    g_autofree double *compiled = steady.weights = pl_steady_weights(calls, metric, NULL);
    PlLaw *law = infer_with_context(&steady, metric);
    g_autofree double *warm = steady.weights = pl_steady_weights(calls, metric, law);
    if (memcmp(compiled, warm, calls->rows * sizeof *warm) != 0) {
        pl_law_free(law);
        law = infer_with_context(&steady, metric);
    }
    if (law)
        pl_add_warm_up_note(calls, metric, warm, law);
    return law;
}

PlLaw *pl_infer_law(const PlCalls *calls, const PlColumn *metric)
{
    return pl_calls_compiled(calls) ? infer_after_warm_up(calls, metric) : infer_with_context(calls, metric);
}
