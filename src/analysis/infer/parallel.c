/* Infers many laws at once, in a pool of threads. */
#include "analysis/infer/infer.h"

typedef struct {
    PlInferTask task;
    PlLaw *law;
} InferJob;

static void run_job(gpointer data, gpointer finished)
{
    InferJob *job = data;
    job->law = pl_infer_law(job->task.calls, job->task.metric);
    g_async_queue_push(finished, job);
}

GPtrArray *pl_infer_laws(const GArray *tasks, guint threads, PlInferProgress progress)
{
    g_autofree InferJob *jobs = g_new0(InferJob, tasks->len);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    threads = MIN(threads ? threads : g_get_num_processors(), MAX(tasks->len, 1));
    GThreadPool *pool = g_thread_pool_new(run_job, finished, (gint)threads, FALSE, NULL);
    for (guint i = 0; i < tasks->len; i++) {
        jobs[i].task = g_array_index(tasks, PlInferTask, i);
        g_thread_pool_push(pool, &jobs[i], NULL);
    }
    for (guint done = 1; done <= tasks->len; done++) {
        g_async_queue_pop(finished);
        if (progress)
            progress(done, tasks->len);
    }
    g_thread_pool_free(pool, FALSE, TRUE);

    GPtrArray *laws = pl_law_array_new();
    for (guint i = 0; i < tasks->len; i++) {
        if (jobs[i].law)
            g_ptr_array_add(laws, jobs[i].law);
    }
    return laws;
}
