#include "capture/record/runs.h"

#include <string.h>

typedef struct {
    guint32 number, pid;
    guint64 start_ns; /* since the recording began */
    PlRun *run;
    gboolean has_agent, is_replaced;
} OpenRun;

static void open_run_free(gpointer open)
{
    pl_run_unref(((OpenRun *)open)->run);
    g_free(open);
}

GPtrArray *pl_open_runs_new(void)
{
    return g_ptr_array_new_with_free_func(open_run_free);
}

static guint64 now_ns(const PlRecording *recording)
{
    return (g_get_monotonic_time() - recording->calibration.start_ns / 1000) * 1000;
}

/* Takes the run that @open holds. */
static void add(PlRecording *recording, OpenRun open)
{
    open.run->host = g_strdup(g_get_host_name());
    open.run->started_us = g_get_real_time() - (gint64)(now_ns(recording) - open.start_ns) / 1000;
    for (const char *const *label = recording->options->labels; label && *label; label++) {
        g_auto(GStrv) pair = g_strsplit(*label, "=", 2);
        pl_pairs_set(open.run->labels, pair[0], pair[1]);
    }
    pl_writer_put_run(recording->writer, open.number, open.start_ns, open.run);
    g_ptr_array_add(recording->open_runs, g_memdup2(&open, sizeof open));
}

void pl_runs_begin_command(PlRecording *recording, guint32 pid)
{
    PlRun *run = pl_run_of_command((const char *const *)recording->options->command);
    run->path = g_find_program_in_path(*recording->options->command);
    add(recording, (OpenRun){ .number = recording->run_count = PL_COMMAND_RUN, .pid = pid, .run = run });
}

static PlRun *run_of(const PlRunStart *start)
{
    size_t size = MIN(__atomic_load_n(&start->size, __ATOMIC_RELAXED), sizeof start->arguments);
    g_autoptr(GString) bytes = g_string_new_len(start->arguments, (gssize)size);
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (char *word = bytes->str; word < bytes->str + size; word += strlen(word) + 1)
        g_ptr_array_add(argv, word);
    if (argv->len < start->count)
        g_ptr_array_add(argv, "...");
    g_ptr_array_add(argv, NULL);
    return pl_run_of_command((const char *const *)argv->pdata);
}

/* NULL if none has been posted. */
static const PlRunEnd *end_of(const PlRecording *recording, const OpenRun *open)
{
    const PlRunEnd *end = &recording->shared.session->run_ends[open->number % PL_RUN_ENDS];
    return __atomic_load_n(&end->run, __ATOMIC_ACQUIRE) == open->number ? end : NULL;
}

/* A run that was killed posts no end, so its time is only what we saw. */
static void take_cost(const PlRecording *recording, OpenRun *open)
{
    const PlRunEnd *end = end_of(recording, open);
    open->run->wall_ns = end ? (double)end->ticks * recording->calibration.ns_per_tick
                             : (double)(gint64)(now_ns(recording) - open->start_ns);
    if (!end)
        return;
    open->run->cpu_ns = (double)end->cpu_ns;
    guint64 start_ns = pl_calibration_elapsed_ns(&recording->calibration, end->start);
    open->run->started_us += (gint64)(start_ns - open->start_ns) / 1000;
    open->start_ns = start_ns;
}

guint32 pl_runs_begin(PlRecording *recording, const PlRequest *request, const char *path)
{
    pl_calibration_update(&recording->calibration);
    OpenRun fresh = { .pid = request->owner,
                      .start_ns = pl_calibration_elapsed_ns(&recording->calibration, request->run.start),
                      .run = run_of(&request->run),
                      .has_agent = TRUE };
    const PlObject *object = pl_recording_object(recording, path);
    fresh.run->path = *path ? g_strdup(path) : NULL;
    fresh.run->build_id = object ? pl_binary_build_id(object->binary) : NULL;
    for (guint i = recording->open_runs->len; i-- && fresh.pid != PL_OWNER_UNKNOWN;) {
        OpenRun *open = recording->open_runs->pdata[i];
        if (open->pid == fresh.pid && !open->has_agent) {
            fresh.number = open->number;
            g_ptr_array_remove_index(recording->open_runs, i);
        } else if (open->pid == fresh.pid && !open->is_replaced) {
            take_cost(recording, open);
            open->is_replaced = TRUE;
        }
    }
    fresh.number = fresh.number ? fresh.number : ++recording->run_count;
    add(recording, fresh);
    return fresh.number;
}

static void end_run(PlRecording *recording, guint index, int status)
{
    OpenRun *open = recording->open_runs->pdata[index];
    if (!open->is_replaced)
        take_cost(recording, open);
    open->run->status = status;
    pl_writer_put_run(recording->writer, open->number, open->start_ns, open->run);
    g_ptr_array_remove_index(recording->open_runs, index);
}

void pl_runs_end_process(PlRecording *recording, guint32 pid, int status)
{
    for (guint i = recording->open_runs->len; i--;)
        if (((OpenRun *)recording->open_runs->pdata[i])->pid == pid)
            end_run(recording, i, status);
}

void pl_runs_collect(PlRecording *recording, gboolean last)
{
    /* Latest first, as the end of a process takes its earlier runs from the list. */
    for (guint i = recording->open_runs->len; i--; i = MIN(i, recording->open_runs->len)) {
        const OpenRun *open = recording->open_runs->pdata[i];
        /* In this order, or the process could post its end and go in between. */
        gboolean is_over = last || pl_shared_owner_has_ended(open->pid);
        const PlRunEnd *end = end_of(recording, open);
        int status = end && end->status >= 0 ? (guint8)end->status : PL_STATUS_UNKNOWN;
        if (!is_over && status == PL_STATUS_UNKNOWN)
            continue;
        if (open->pid == PL_OWNER_UNKNOWN)
            end_run(recording, i, status);
        else
            pl_runs_end_process(recording, open->pid, status);
    }
}
