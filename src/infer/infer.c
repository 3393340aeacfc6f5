#include "infer/infer.h"

#include "infer/assemble.h"
#include "infer/notes.h"

/* The search sees this many calls; the final estimate sees more. */
enum { SEARCH_CALLS = 2000, NOISY_SEARCH_CALLS = 12000 };
/* A held-out error at which a real trend could hide from the smaller sample. */
static const double NOISY_ERROR = 0.3;

static PlLaw *search(const PlStudy *study)
{
    g_autoptr(GPtrArray) leaves = pl_search_cases(study);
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

PlLaw *pl_infer_law(const PlCalls *calls, const PlColumn *metric)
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
