#include "analysis/infer/infer.h"

#include "analysis/infer/core_speed.h"
#include "analysis/infer/diagnose/notes.h"
#include "analysis/infer/estimate/estimate.h"
#include "analysis/infer/prepare/complete_cases.h"
#include "analysis/infer/simplify/prune.h"

#include <math.h>

/* The search sees this many calls; the final estimate sees more. */
enum { SEARCH_CALLS = 2000, NOISY_SEARCH_CALLS = 12000 };
enum { CORRECTION_ROUNDS = 2 };
static const double SAME_SENSITIVITY = 0.15;
/* A held-out error at which a real trend could hide from the smaller sample. */
static const double NOISY_ERROR = 0.3;

static PlLaw *search(PlDataset *dataset)
{
    g_autoptr(GPtrArray) leaves = pl_prune_features(dataset, pl_grow_tree(dataset));
    return pl_estimate_law(dataset, leaves);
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
    PlLaw *other = search(oversampled);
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
    PlLaw *law = search(dataset);
    if (law->heldout_error > NOISY_ERROR && law->cases->len == 1 && law->calls > 3 * SEARCH_CALLS / 2) {
        pl_dataset_free(dataset);
        pl_law_free(law);
        dataset = pl_dataset_new(calls, metric, calls->weights, NOISY_SEARCH_CALLS);
        law = search(dataset);
    }
    g_auto(PlOutliers) outliers = pl_find_outliers(dataset, law);
    explain_outliers(dataset, &law, &outliers);
    pl_add_notes(dataset, &outliers, law);
    return law;
}

/* NULL unless corrected times give a closer law than @plain. That one may have put the machine's doing down
 * to a feature or a mixture, which hides it, so a sensitivity is tried even if none shows. */
static PlLaw *infer_corrected(const PlSpeeds *speeds, const PlLaw *plain)
{
    PlResponse first = pl_speeds_response(speeds, plain), last = first;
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
    if (!last.sensitivity || last.error >= first.plain_error)
        return NULL;
    pl_add_speed_note(pow(speeds->slow / speeds->fast, law->sensitivity), law);
    return g_steal_pointer(&law);
}

static PlLaw *infer_from_all(const PlCalls *calls, const PlColumn *metric)
{
    g_autoptr(PlLaw) plain = infer_as_measured(calls, metric);
    if (!plain)
        return NULL;
    PlSpeeds speeds = pl_speeds_of(calls, metric);
    PlLaw *corrected = speeds.are_varied ? infer_corrected(&speeds, plain) : NULL;
    PlLaw *law = corrected ? corrected : g_steal_pointer(&plain);
    law->reference_loop = speeds.usual;
    return law;
}

PlLaw *pl_infer_law(const PlCalls *calls, const PlColumn *metric)
{
    g_autoptr(PlCalls) complete =
        g_ptr_array_find(calls->metrics, metric, NULL) ? pl_complete_calls(calls) : NULL;
    g_autoptr(PlLaw) law =
        complete ? infer_from_all(complete, pl_column_find(complete->metrics, metric->name)) : NULL;
    return law && !pl_incomplete_calls_would_help(law, calls, complete) ? g_steal_pointer(&law)
                                                                        : infer_from_all(calls, metric);
}

typedef struct {
    PlInferTask task;
    PlLaw *law;
} Job;

static void run_job(gpointer data, gpointer finished)
{
    Job *job = data;
    job->law = pl_infer_law(job->task.calls, job->task.metric);
    g_async_queue_push(finished, job);
}

GPtrArray *pl_infer_laws(const GArray *tasks, guint threads, PlInferProgress progress)
{
    g_autofree Job *jobs = g_new0(Job, tasks->len);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    threads = MIN(threads ? threads : g_get_num_processors(), MAX(tasks->len, 1));
    GThreadPool *set = g_thread_pool_new(run_job, finished, (gint)threads, FALSE, NULL);
    for (guint i = 0; i < tasks->len; i++) {
        jobs[i].task = g_array_index(tasks, PlInferTask, i);
        g_thread_pool_push(set, &jobs[i], NULL);
    }
    for (guint done = 1; done <= tasks->len; done++) {
        g_async_queue_pop(finished);
        if (progress)
            progress(done, tasks->len);
    }
    g_thread_pool_free(set, FALSE, TRUE);

    GPtrArray *laws = pl_law_array_new();
    for (guint i = 0; i < tasks->len; i++) {
        if (jobs[i].law)
            g_ptr_array_add(laws, jobs[i].law);
    }
    return laws;
}
