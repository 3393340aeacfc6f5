#include "analysis/infer/infer.h"

#include "analysis/infer/estimate/estimate.h"
#include "analysis/infer/core_speed.h"
#include "analysis/infer/prepare/complete_cases.h"
#include "analysis/infer/diagnose/notes.h"
#include "analysis/infer/simplify/simplify.h"

#include <math.h>

/* The search sees this many calls; the final estimate sees more. */
enum { SEARCH_CALLS = 2000, NOISY_SEARCH_CALLS = 12000 };
enum { STEADYING_ROUNDS = 2 };
static const double SAME_SENSITIVITY = 0.15;
/* A held-out error at which a real trend could hide from the smaller sample. */
static const double NOISY_ERROR = 0.3;

static PlLaw *search(PlStudy *study)
{
    g_autoptr(GPtrArray) leaves = pl_prune_features(study, pl_search_cases(study));
    return pl_assemble_law(study, leaves);
}

/* Replaces @law and @strays if a search that stresses the strays accounts for them. */
static void explain_strays(const PlStudy *study, PlLaw **law, PlStrays *strays)
{
    g_autofree double *weights = pl_stress_strays(study, strays);
    if (!weights)
        return;
    g_autoptr(PlStudy) stressed = pl_study_new(study->calls, study->metric, weights, SEARCH_CALLS);
    if (!pl_strays_have_pattern(stressed, strays))
        return;
    PlLaw *other = search(stressed);
    PlStrays remaining = pl_find_strays(study, other);
    gboolean better = pl_strays_fell(strays, &remaining);
    pl_law_free(better ? *law : other);
    pl_strays_clear(better ? strays : &remaining);
    if (better) {
        *law = other;
        *strays = remaining;
    }
}

static PlLaw *infer_as_measured(const PlCalls *calls, const PlColumn *metric)
{
    g_autoptr(PlStudy) study = pl_study_new(calls, metric, calls->weights, SEARCH_CALLS);
    if (!study)
        return NULL;
    PlLaw *law = search(study);
    if (law->heldout_error > NOISY_ERROR && law->cases->len == 1 && law->calls > 3 * SEARCH_CALLS / 2) {
        pl_study_free(study);
        pl_law_free(law);
        study = pl_study_new(calls, metric, calls->weights, NOISY_SEARCH_CALLS);
        law = search(study);
    }
    g_auto(PlStrays) strays = pl_find_strays(study, law);
    explain_strays(study, &law, &strays);
    pl_add_notes(study, &strays, law);
    return law;
}

/* NULL unless steadied times give a closer law than @plain. That one may have put the machine's doing down to
 * a feature or a mixture, which hides it, so a sensitivity is tried even if none shows. */
static PlLaw *infer_steadied(const PlSpeeds *speeds, const PlLaw *plain)
{
    PlResponse first = pl_speeds_response(speeds, plain), last = first;
    g_autoptr(PlLaw) law = NULL;
    for (int round = 0; round < STEADYING_ROUNDS; round++) {
        double sensitivity = last.sensitivity ? last.sensitivity : 1;
        g_autoptr(PlColumn) steady = pl_speeds_steady(speeds, speeds->usual, sensitivity);
        pl_law_free(law);
        if (!(law = infer_as_measured(speeds->calls, steady)))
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
    PlLaw *steadied = speeds.are_varied ? infer_steadied(&speeds, plain) : NULL;
    PlLaw *law = steadied ? steadied : g_steal_pointer(&plain);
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
    PlQuestion question;
    PlLaw *law;
} Job;

static void run_job(gpointer data, gpointer finished)
{
    Job *job = data;
    job->law = pl_infer_law(job->question.calls, job->question.metric);
    g_async_queue_push(finished, job);
}

GPtrArray *pl_infer_laws(const GArray *questions, guint threads, PlInferProgress progress)
{
    g_autofree Job *jobs = g_new0(Job, questions->len);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    threads = MIN(threads ? threads : g_get_num_processors(), MAX(questions->len, 1));
    GThreadPool *pool = g_thread_pool_new(run_job, finished, (gint)threads, FALSE, NULL);
    for (guint i = 0; i < questions->len; i++) {
        jobs[i].question = g_array_index(questions, PlQuestion, i);
        g_thread_pool_push(pool, &jobs[i], NULL);
    }
    for (guint done = 1; done <= questions->len; done++) {
        g_async_queue_pop(finished);
        if (progress)
            progress(done, questions->len);
    }
    g_thread_pool_free(pool, FALSE, TRUE);

    GPtrArray *laws = pl_law_array_new();
    for (guint i = 0; i < questions->len; i++) {
        if (jobs[i].law)
            g_ptr_array_add(laws, jobs[i].law);
    }
    return laws;
}
