#include "capture/record/record.h"

#include "base/error.h"
#include "capture/record/arcs.h"
#include "capture/record/child.h"
#include "capture/record/diagnose.h"
#include "capture/record/execs.h"
#include "capture/record/feature_budget.h"
#include "capture/record/hot_spots.h"
#include "capture/record/libraries.h"
#include "capture/record/metric_names.h"
#include "capture/record/planner.h"
#include "capture/record/rotation.h"
#include "capture/record/runs.h"
#include "capture/record/setup.h"
#include "capture/record/sites.h"
#include "capture/record/slabs.h"
#include "capture/record/tail_calls.h"
#include "capture/sample/sampler.h"
#include "capture/simulate/valgrind.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    WAIT_MS = 5,
    RATE_SET_WAIT_MS = 10, /* While the agents keep to their budget, no flood of calls can come. */
    SETTLED_WAIT_MS = 40,  /* Later still, waking up would be most of what a few probes cost. */
    SETTLED_US = 2000000,
    TICK_US = 10000,
    COMMIT_US = 250000,
    SETTLED_COMMIT_US = 1000000,
    SLOW_START_US = 2000000,
    MOST_INTERVAL_US = 200000,
    AGE_PER_INTERVAL = 6,
    SUMMING_SHARE = 10,
    COMMIT_SHARE = 40,   /* Commits may take one part in this many of the time. */
    SITE_COMMIT_US = 25, /* about what each site adds to the first */
    /* Enough for the shares of a whole program's functions, and for those of a few. */
    WHOLE_PROGRAM_SAMPLES = 2000,
    NAMED_FUNCTION_SAMPLES = 64,
};

typedef struct {
    PlRecording recording;
    PlChild child;
    char *agent_path;
    PlValgrind valgrind;
    gint64 tick_at, poke_at, summing_at, commit_at;
    gint64 cpu_us, preemptions, queued_ns; /* These tell a busy machine from a slow program. */
    gboolean has_said_waiting, has_said_unmatched;
    GError *write_error;
} Recorder;

static void put_fact(Recorder *recorder, const char *key, char *value)
{
    pl_writer_put_fact(recorder->recording.writer, key, value);
    g_free(value);
}

static void put_opening_facts(Recorder *recorder)
{
    char **command = recorder->recording.options->command;
    g_autoptr(GString) metrics = g_string_new(NULL);
    for (PlMetric metric = 0; metric < PL_METRIC_COUNT; metric++)
        if (recorder->recording.metrics & PL_METRIC_BIT(metric))
            g_string_append_printf(metrics, "%s%s", metrics->len ? "," : "", pl_metric_name(metric));
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    put_fact(recorder, "command", pl_command_line((const char *const *)command, g_strv_length(command)));
    put_fact(recorder, "metrics", g_strdup(metrics->str));
    put_fact(recorder, "started", g_date_time_format(now, "%FT%TZ"));
    put_fact(recorder, "scope", g_strdup(recorder->recording.options->patterns ? "functions" : "program"));
    put_fact(recorder, "state", g_strdup("unfinished"));
    if (recorder->recording.options->simulates)
        put_fact(recorder, "engine", g_strdup("simulator"));
}

/* Of the children that have ended so far. */
static void add_usage(Recorder *recorder, int sign)
{
    struct rusage usage = { 0 };
    getrusage(RUSAGE_CHILDREN, &usage);
    recorder->cpu_us += sign * ((usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC +
                                usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    recorder->preemptions += sign * usage.ru_nivcsw;
}

static void flush(Recorder *recorder, gboolean last)
{
    PlRecording *recording = &recorder->recording;
    if (last && !recording->options->simulates)
        pl_tail_calls_infer(recording);
    if (last)
        pl_sites_locate_called(recording);
    for (guint i = 0; i < recording->functions->len; i++)
        pl_recorded_function_flush(recording->functions->pdata[i], recording->writer);
    pl_arcs_flush(recording, last);
    put_fact(
        recorder, "seconds",
        g_strdup_printf("%.3f", (double)(g_get_monotonic_time() - recording->started - recording->closed_us) /
                                    G_USEC_PER_SEC));
}

/* The earlier profile is replaced only once this one holds a call. */
static void commit(Recorder *recorder)
{
    PlRecording *recording = &recorder->recording;
    if (recorder->write_error || !recording->calls)
        return;
    flush(recorder, FALSE);
    pl_diagnose_losses(recording, FALSE);
    if (pl_writer_is_published(recording->writer)
            ? !pl_writer_commit(recording->writer, FALSE, &recorder->write_error)
            : !pl_writer_publish(recording->writer, &recorder->write_error))
        recording->options->warn(
            recording->rotation ? "an interval cannot be written; the program runs on, and the next is tried"
                                : "the profile cannot be written any further; the program runs on");
}

static void keep_user_informed(Recorder *recorder, gint64 now)
{
    const PlRecording *recording = &recorder->recording;
    const PlChild *child = &recorder->child;
    if (now - recorder->recording.started < SLOW_START_US)
        return;
    if (recording->sites->len == PL_FIRST_SITE && !recording->skipped->len && !recorder->has_said_unmatched &&
        (recording->options->patterns || !recorder->recording.sampler)) {
        recording->options->warn("no function matches yet; waiting for the program to load or run more");
        recorder->has_said_unmatched = TRUE;
    }
    if (child->has_ended && !recorder->has_said_waiting) {
        recording->options->warn(
            "the command has ended, but not all that it started; Ctrl-C stops the recording");
        recorder->has_said_waiting = TRUE;
    }
    if (recording->options->shows_calls && !recording->options->sweep)
        pl_recording_progress(recording, "recording: %" G_GUINT64_FORMAT " calls in %" G_GINT64_FORMAT " s",
                              recording->calls, (now - recorder->recording.started) / G_USEC_PER_SEC);
}

static void do_chores(Recorder *recorder)
{
    PlRecording *recording = &recorder->recording;
    gint64 now = g_get_monotonic_time();
    if (now >= recorder->tick_at) {
        recording->shared.session->tick++;
        pl_slabs_release_ended(recording);
        pl_shared_free_abandoned_requests(&recording->shared);
        pl_execs_collect(recording, FALSE);
        pl_runs_collect(recording, FALSE);
        recorder->tick_at = now + TICK_US;
    }
    /* Each of these two visits every arc, and a whole program has thousands. */
    gint64 interval = CLAMP((now - recording->started) / AGE_PER_INTERVAL, TICK_US, MOST_INTERVAL_US);
    if (now >= recorder->poke_at && !recording->options->every) {
        pl_slabs_poke(recording);
        recorder->poke_at = now + (recording->is_broad ? interval : TICK_US);
    }
    if (now >= recorder->summing_at && !recording->options->simulates &&
        (recording->is_broad || !recording->options->patterns)) {
        pl_slabs_sum_counters(recording);
        interval = MAX(interval, MIN((g_get_monotonic_time() - now) * SUMMING_SHARE, 2 * MOST_INTERVAL_US));
        if (recorder->recording.sampler)
            pl_hot_spots_update(recording, recorder->recording.sampler);
        recorder->summing_at = pl_feature_budget_share(recording) ? now : now + interval;
    }
    if (now >= MAX(recorder->commit_at,
                   recording->started + (gint64)recording->sites->len * SITE_COMMIT_US * COMMIT_SHARE)) {
        now = g_get_monotonic_time();
        pl_slabs_sum_counters(recording);
        commit(recorder);
        keep_user_informed(recorder, now);
        gint64 least = now - recording->started < SETTLED_US ? COMMIT_US : SETTLED_COMMIT_US;
        recorder->commit_at = now + MAX(least, (g_get_monotonic_time() - now) * COMMIT_SHARE);
    }
}

static unsigned wait_ms(const Recorder *recorder)
{
    const PlRecordOptions *options = recorder->recording.options;
    if (options->every)
        return WAIT_MS;
    gboolean is_settled = g_get_monotonic_time() - recorder->recording.started > SETTLED_US;
    return is_settled && options->patterns && !recorder->recording.is_broad ? SETTLED_WAIT_MS
                                                                            : RATE_SET_WAIT_MS;
}

static void store_samples(Recorder *recorder, gboolean last);

static void rotate(Recorder *recorder)
{
    if (recorder->recording.sampler)
        store_samples(recorder, FALSE);
    pl_rotation_turn(&recorder->recording,
                     recorder->child.has_ended ? 0 : pl_child_queued_ns(recorder->child.pid));
    g_clear_error(&recorder->write_error);
    recorder->commit_at = 0;
}

static void watch(Recorder *recorder)
{
    PlRecording *recording = &recorder->recording;
    for (gboolean goes_on = TRUE; goes_on;) {
        guint32 doorbell = __atomic_load_n(&recording->shared.session->doorbell, __ATOMIC_ACQUIRE);
        pl_planner_serve(recording);
        pl_slabs_drain(recording);
        if (pl_rotation_is_due(recording))
            rotate(recorder);
        do_chores(recorder);
        gboolean had_ended = recorder->child.has_ended;
        goes_on = pl_child_poll(&recorder->child);
        if (recorder->child.has_ended && !had_ended)
            pl_runs_end_process(recording, recorder->child.pid, recorder->child.status);
        if (goes_on)
            pl_shared_wait(&recording->shared, doorbell, wait_ms(recorder));
    }
    pl_slabs_drain(recording);
    pl_slabs_release_ended(recording);
    pl_slabs_sum_counters(recording);
    pl_execs_collect(recording, TRUE);
    pl_runs_collect(recording, TRUE);
}

static PlBinary *find_binary(const char *path, gpointer recording)
{
    const PlObject *object = pl_recording_object(recording, path);
    return object ? object->binary : NULL;
}

static PlCodeKind kind_of_binary(PlBinary *binary, gpointer recording)
{
    return pl_libraries_kind(recording, binary);
}

static void store_samples(Recorder *recorder, gboolean last)
{
    PlRecording *recording = &recorder->recording;
    gboolean is_asked = recording->options->sampling == PL_SAMPLING_IN_FULL;
    if (last)
        pl_recording_progress(recording, "naming the samples");
    gboolean is_whole = !recording->options->patterns && !recording->interpreter;
    g_autoptr(PlStacks) samples = (last ? pl_sampler_finish : pl_sampler_take)(
        recording->sampler,
        (PlSymbolSource){ find_binary, is_whole ? kind_of_binary : NULL, recording, is_asked });
    samples->were_unasked = !is_asked;
    samples->are_of_whole_program = is_whole;
    for (guint i = 0; i < samples->by_run->len; i++) {
        PlRunSamples *part = &g_array_index(samples->by_run, PlRunSamples, i);
        part->run = pl_runs_in_profile(recording, part->run);
    }
    pl_writer_put_samples(recording->writer, samples);
}

/* Samples make a recording worth keeping even if nothing could be probed, unless a pattern is at fault. A
 * program that cannot load the agent is an error unless they were asked for. */
static gboolean judge_outcome(Recorder *recorder, const char *obstacle, GError **error)
{
    PlRecording *recording = &recorder->recording;
    gboolean has_agent = recording->objects->len && !obstacle;
    pl_execs_report(recording);
    if (recorder->recording.sampler)
        store_samples(recorder, TRUE);
    if (!recorder->recording.sampler || (recording->objects->len && recording->options->patterns) ||
        (!has_agent && recording->options->sampling != PL_SAMPLING_IN_FULL))
        return pl_diagnose_outcome(recording, obstacle, error);
    g_autoptr(GError) cause = NULL;
    if (!pl_diagnose_outcome(recording, obstacle, &cause))
        pl_recording_note(recording, "samples",
                          "this profile holds only samples, which `perflaw graph` shows, and no calls: %s",
                          obstacle ? obstacle : cause->message);
    return TRUE;
}

static gboolean finish(Recorder *recorder, const char *obstacle, GError **error)
{
    PlRecording *recording = &recorder->recording;
    const char *path = recording->options->path;
    pl_feature_budget_finish(recording);
    if (!judge_outcome(recorder, obstacle, error))
        return FALSE;
    flush(recorder, TRUE);
    put_fact(recorder, "state", g_strdup(recorder->child.has_descendants ? "interrupted" : "complete"));
    if (recorder->child.has_ended)
        put_fact(recorder, "status", g_strdup_printf("%d", recorder->child.status));
    if (recording->rotation)
        return pl_rotation_finish(recording, recorder->queued_ns, error);
    add_usage(recorder, 1);
    put_fact(recorder, "cpu_seconds", g_strdup_printf("%.3f", (double)recorder->cpu_us / G_USEC_PER_SEC));
    put_fact(recorder, "threads", g_strdup_printf("%u", recording->most_threads));
    put_fact(recorder, "preemptions", g_strdup_printf("%" G_GINT64_FORMAT, recorder->preemptions));
    put_fact(recorder, "queued_ns", g_strdup_printf("%" G_GINT64_FORMAT, recorder->queued_ns));
    if (pl_writer_is_published(recording->writer))
        return pl_writer_commit(recording->writer, TRUE, error);

    if (!recording->calls && recording->options->patterns && g_file_test(path, G_FILE_TEST_EXISTS))
        pl_recording_note(recording, "backup", "no call was recorded; the earlier profile is kept as %s.old",
                          path);
    return pl_writer_publish(recording->writer, error);
}

static gboolean prepare_sampler(Recorder *recorder, GError **error)
{
    PlRecording *recording = &recorder->recording;
    const PlRecordOptions *options = recording->options;
    if (options->sampling == PL_SAMPLING_OFF || options->simulates)
        return TRUE;
    guint samples_per_halving = options->sampling == PL_SAMPLING_IN_FULL ? 0
                                : options->patterns                      ? NAMED_FUNCTION_SAMPLES
                                                                         : WHOLE_PROGRAM_SAMPLES;
    g_autoptr(GError) refusal = NULL;
    if ((recorder->recording.sampler =
             pl_sampler_new(recording->shared.session, samples_per_halving, &refusal)))
        return TRUE;
    if (options->sampling == PL_SAMPLING_IN_FULL)
        return pl_fail(error, "cannot sample: %s; or leave out --sample", refusal->message);
    g_autofree char *text =
        g_strconcat("times are less exact, as samples cannot be taken: ", refusal->message, NULL);
    pl_writer_put_note(recording->writer, "sampling", text);
    g_hash_table_insert(recording->notes, g_strdup("sampling"), g_strdup(text)); /* for later intervals */
    if (!options->patterns) /* The calls of a named function are seldom so short as to need them. */
        options->warn(text);
    return TRUE;
}

static gboolean start_child(Recorder *recorder, char **command, GError **error)
{
    const PlRecording *recording = &recorder->recording;
    if (!recording->options->simulates) {
        g_auto(GStrv) environment = pl_child_environment(recorder->agent_path, recording->shared.name);
        return pl_child_start(&recorder->child, command, environment, error);
    }
    g_autofree char *path = g_find_program_in_path(*command);
    if (!path)
        return pl_child_fail_to_run(
            &recorder->child, *command,
            strchr(*command, '/') && g_file_test(*command, G_FILE_TEST_EXISTS) ? EACCES : ENOENT, error);
    const char *obstacle = pl_valgrind_obstacle(path);
    if (obstacle)
        return pl_fail(error, "cannot simulate %s: %s", *command, obstacle);
    g_auto(GStrv) words =
        pl_valgrind_command(&recorder->valgrind, recording->options, recording->shared.name, command);
    return pl_child_start(&recorder->child, words, environ, error);
}

static gboolean run_command(Recorder *recorder, char **command, const GArray *features, GError **error)
{
    PlRecording *recording = &recorder->recording;
    pl_child_clear(&recorder->child);
    if (!start_child(recorder, command, error))
        return FALSE;
    if (!recording->started) {
        if (recording->sampler)
            pl_sampler_start(recording->sampler);
        recording->started = g_get_monotonic_time();
        recorder->commit_at = recording->started + COMMIT_US;
    }
    pl_runs_begin_command(recording, recorder->child.pid, command, features);
    watch(recorder);
    recorder->queued_ns += recorder->child.queued_ns;
    return TRUE;
}

/* Its status is 0 if any command's was, and otherwise the last one's. A signal to end it ends the sweep. */
static gboolean run_sweep(Recorder *recorder, const PlCommandSource *sweep, GError **error)
{
    PlRecording *recording = &recorder->recording;
    PlChild *child = &recorder->child;
    gboolean has_succeeded = FALSE;
    const GArray *features;
    for (char **command; !child->relay.interruptions && (command = sweep->next(sweep->data, &features));) {
        guint32 first_run = recording->run_count + 1;
        g_autoptr(GError) failure = NULL;
        if (!run_command(recorder, command, features, recording->started ? &failure : error) && !failure)
            return FALSE;
        if (child->status != 0)
            pl_writer_leave_out_runs(recording->writer, first_run);
        has_succeeded |= child->status == 0;
        if (!child->relay.interruptions)
            sweep->ended(sweep->data, child->status, pl_runs_longest_ns(recording));
    }
    child->status = has_succeeded && !child->relay.interruptions ? 0 : child->status;
    return TRUE;
}

static gboolean record(Recorder *recorder, const PlRecordOptions *options, GError **error)
{
    PlRecording *recording = &recorder->recording;
    if (!pl_recording_init(recording, options, error))
        return FALSE;
    if (options->simulates && !pl_valgrind_find(&recorder->valgrind, error))
        return FALSE;
    gboolean is_foreign = FALSE;
    g_autofree char *obstacle =
        options->simulates ? NULL : pl_child_obstacle(options->command[0], &is_foreign);
    if (is_foreign)
        return pl_fail(error, "%s", obstacle);
    if (!(recorder->agent_path = pl_child_agent_path(error)))
        return FALSE;
    g_strlcpy(recording->shared.session->agent_path, recorder->agent_path, PL_MAX_PATH);
    put_opening_facts(recorder);
    if (options->rotation && !pl_rotation_begin(recording, options->rotation, error))
        return FALSE;
    add_usage(recorder, -1);
    if (!prepare_sampler(recorder, error))
        return FALSE;
    if (options->sweep ? !run_sweep(recorder, options->sweep, error)
                       : !run_command(recorder, options->command, NULL, error))
        return FALSE;
    if (finish(recorder, obstacle, error))
        return TRUE;
    recorder->child.status = PL_STATUS_FAILED;
    return FALSE;
}

gboolean pl_record(const PlRecordOptions *options, int *status, GError **error)
{
    g_autofree Recorder *recorder = g_new0(Recorder, 1);
    recorder->child.status = PL_STATUS_FAILED;
    pl_signals_take();
    gboolean is_recorded = record(recorder, options, error);
    options->progress(NULL);
    *status = recorder->child.status;
    g_clear_error(&recorder->write_error);
    g_free(recorder->agent_path);
    pl_valgrind_clear(&recorder->valgrind);
    pl_sampler_free(recorder->recording.sampler);
    pl_recording_clear(&recorder->recording);
    pl_child_clear(&recorder->child);
    pl_signals_return();
    return is_recorded;
}
