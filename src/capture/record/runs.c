#include "capture/record/runs.h"

#include "capture/record/run_features.h"
#include "capture/sample/sampler.h"
#include "data/profile/guess.h"

#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    guint32 number, pid;
    guint64 start_ns; /* since the recording began */
    PlRun *run;
    gboolean has_agent, is_replaced;
    guint64 input_pipe, output_pipe; /* their inodes, or 0 */
    double cpu_ns_before;            /* what the process had used when the run began; only for rotation */
    double closed_cpu_ns;            /* in the earlier profiles of a rotated recording */
} OpenRun;

struct PlRuns {
    GPtrArray *open;        /* OpenRun * */
    GHashTable *pipe_bytes; /* what the runs that have ended wrote, by the inode of their output */
    GPtrArray *ended;       /* OpenRun *: those in the open profile, if the recording rotates */
    guint32 closed_count;   /* the runs that began before that profile */
    guint64 closed_ns;      /* when it began */
    GHashTable *carried;    /* the numbers of those that it holds all the same */
    const GArray *features;
    double longest_ns;
};

static void open_run_free(gpointer open)
{
    pl_run_unref(((OpenRun *)open)->run);
    g_free(open);
}

PlRuns *pl_runs_begin_recording(void)
{
    PlRuns runs = { .open = g_ptr_array_new_with_free_func(open_run_free),
                    .pipe_bytes = g_hash_table_new(NULL, NULL),
                    .ended = g_ptr_array_new_with_free_func(open_run_free),
                    .carried = g_hash_table_new(NULL, NULL) };
    return g_memdup2(&runs, sizeof runs);
}

void pl_runs_free(PlRuns *runs)
{
    g_ptr_array_unref(runs->open);
    g_hash_table_unref(runs->pipe_bytes);
    g_ptr_array_unref(runs->ended);
    g_hash_table_unref(runs->carried);
    g_free(runs);
}

static guint64 now_ns(const PlRecording *recording)
{
    return (g_get_monotonic_time() - recording->calibration.start_ns / 1000) * 1000;
}

/* NAN if the process is gone, or not known. */
static double cpu_ns_of(guint32 pid)
{
    clockid_t clock;
    struct timespec used;
    return pid != PL_OWNER_UNKNOWN && clock_getcpuclockid((pid_t)pid, &clock) == 0 &&
                   clock_gettime(clock, &used) == 0
               ? (double)used.tv_sec * 1e9 + (double)used.tv_nsec
               : NAN;
}

/* Stores the part of @run that is in the open profile. */
static void put(const PlRecording *recording, const OpenRun *open, PlRun run)
{
    guint64 before_ns = recording->runs->closed_ns - MIN(open->start_ns, recording->runs->closed_ns);
    if (before_ns) {
        run.started_us += (gint64)before_ns / 1000;
        run.wall_ns = run.wall_ns > (double)before_ns ? run.wall_ns - (double)before_ns : NAN;
        run.cpu_ns = isnan(run.wall_ns + run.cpu_ns + open->closed_cpu_ns)
                         ? NAN
                         : fmax(run.cpu_ns - open->closed_cpu_ns, 0);
    }
    pl_writer_put_run(recording->writer, open->number, open->start_ns + before_ns, &run);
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
    const GArray *features = recording->runs->features;
    for (guint i = 0; features && i < features->len; i++)
        pl_pairs_set(open.run->features, g_array_index(features, PlPair, i).key,
                     g_array_index(features, PlPair, i).value);
    open.cpu_ns_before = recording->rotation ? cpu_ns_of(open.pid) : NAN;
    put(recording, &open, *open.run);
    g_ptr_array_add(recording->runs->open, g_memdup2(&open, sizeof open));
}

void pl_runs_begin_command(PlRecording *recording, guint32 pid, char **command, const GArray *features)
{
    PlRun *run = pl_run_of_command((const char *const *)command);
    run->path = g_find_program_in_path(*command);
    run->is_command = TRUE;
    recording->runs->features = features;
    recording->runs->longest_ns = 0;
    guint32 number = ++recording->run_count;
    add(recording,
        (OpenRun){
            .number = number, .pid = pid, .run = run, .start_ns = number > 1 ? now_ns(recording) : 0 });
}

double pl_runs_longest_ns(const PlRecording *recording)
{
    return recording->runs->longest_ns;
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
    /* When attached, the request names the file by where we read it, under /proc. */
    path = recording->options->pid && object ? object->binary->path : path;
    fresh.run->path = *path ? g_strdup(path) : NULL;
    fresh.run->build_id = object ? pl_module_build_id(object->binary->module) : NULL;
    for (guint i = recording->runs->open->len; i-- && fresh.pid != PL_OWNER_UNKNOWN;) {
        OpenRun *open = recording->runs->open->pdata[i];
        if (open->pid == fresh.pid && !open->has_agent) {
            fresh.number = open->number;
            fresh.run->is_command = open->run->is_command;
            g_ptr_array_remove_index(recording->runs->open, i);
        } else if (open->pid == fresh.pid && !open->is_replaced) {
            take_cost(recording, open);
            open->is_replaced = TRUE;
        }
    }
    fresh.number = fresh.number ? fresh.number : ++recording->run_count;
    pl_run_features_read(fresh.run, fresh.pid);
    fresh.input_pipe = pl_pipe_of(fresh.pid, STDIN_FILENO);
    fresh.output_pipe = pl_pipe_of(fresh.pid, STDOUT_FILENO);
    recording->shared.session->run_ends[fresh.number % PL_RUN_ENDS].wants_traffic =
        fresh.input_pipe || fresh.output_pipe;
    if (recording->sampler && fresh.run->path)
        pl_sampler_begin_run(recording->sampler, fresh.pid, fresh.run->path, fresh.number);
    add(recording, fresh);
    return fresh.number;
}

/* A pipe has no size, but what came through it is no more than its writers wrote, or its reader read. */
static void measure_piped_input(const PlRecording *recording, OpenRun *reader)
{
    gpointer pipe = GSIZE_TO_POINTER(reader->input_pipe);
    guint64 written = GPOINTER_TO_SIZE(g_hash_table_lookup(recording->runs->pipe_bytes, pipe));
    for (guint i = 0; pipe && i < recording->runs->open->len; i++) {
        const OpenRun *writer = recording->runs->open->pdata[i];
        const PlRunEnd *end = writer->output_pipe == reader->input_pipe ? end_of(recording, writer) : NULL;
        written += end ? end->bytes_written : 0;
    }
    const PlRunEnd *end = end_of(recording, reader);
    if (end && written)
        pl_run_set_feature(reader->run, PL_STDIN_SIZE, (double)MIN(written, end->bytes_read));
    pipe = GSIZE_TO_POINTER(reader->output_pipe);
    if (end && pipe)
        g_hash_table_insert(
            recording->runs->pipe_bytes, pipe,
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(recording->runs->pipe_bytes, pipe)) +
                             end->bytes_written));
}

static void end_run(PlRecording *recording, guint index, int status)
{
    OpenRun *open = recording->runs->open->pdata[index];
    if (!open->is_replaced)
        take_cost(recording, open);
    open->run->status = status;
    measure_piped_input(recording, open);
    recording->runs->longest_ns = fmax(recording->runs->longest_ns, open->run->wall_ns);
    put(recording, open, *open->run);
    if (recording->rotation)
        g_ptr_array_add(recording->runs->ended, g_ptr_array_steal_index(recording->runs->open, index));
    else
        g_ptr_array_remove_index(recording->runs->open, index);
}

void pl_runs_end_process(PlRecording *recording, guint32 pid, int status)
{
    for (guint i = recording->runs->open->len; i--;)
        if (((OpenRun *)recording->runs->open->pdata[i])->pid == pid)
            end_run(recording, i, status);
}

void pl_runs_collect(PlRecording *recording, gboolean last)
{
    /* Latest first, as the end of a process takes its earlier runs from the list. */
    for (guint i = recording->runs->open->len; i--; i = MIN(i, recording->runs->open->len)) {
        const OpenRun *open = recording->runs->open->pdata[i];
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

guint32 pl_runs_in_profile(const PlRecording *recording, guint32 number)
{
    const PlRuns *runs = recording->runs;
    gboolean is_held = number > runs->closed_count
                           ? number <= recording->run_count
                           : g_hash_table_contains(runs->carried, GUINT_TO_POINTER(number));
    return is_held ? number : PL_COMMAND_RUN;
}

void pl_runs_close_interval(PlRecording *recording)
{
    guint64 end_ns = now_ns(recording);
    for (guint i = 0; i < recording->runs->open->len; i++) {
        OpenRun *open = recording->runs->open->pdata[i];
        PlRun so_far = *open->run;
        if (!open->is_replaced) {
            so_far.wall_ns = (double)(gint64)(end_ns - open->start_ns);
            so_far.cpu_ns = cpu_ns_of(open->pid) - open->cpu_ns_before;
        }
        put(recording, open, so_far);
        open->closed_cpu_ns = so_far.cpu_ns;
    }
    recording->runs->closed_ns = end_ns;
}

static void carry_over(const PlRecording *recording, const GPtrArray *open_runs)
{
    for (guint i = 0; i < open_runs->len; i++) {
        const OpenRun *open = open_runs->pdata[i];
        g_hash_table_add(recording->runs->carried, GUINT_TO_POINTER(open->number));
        put(recording, open, *open->run);
    }
}

void pl_runs_begin_interval(PlRecording *recording, GHashTable *running)
{
    PlRuns *runs = recording->runs;
    for (guint i = runs->ended->len; i--;) {
        guint32 number = ((const OpenRun *)runs->ended->pdata[i])->number;
        if (number != PL_COMMAND_RUN && !g_hash_table_contains(running, GUINT_TO_POINTER(number)))
            g_ptr_array_remove_index_fast(runs->ended, i);
    }
    runs->closed_count = recording->run_count;
    g_hash_table_remove_all(runs->pipe_bytes);
    g_hash_table_remove_all(runs->carried);
    carry_over(recording, runs->open);
    carry_over(recording, runs->ended);
}
