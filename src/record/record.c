#include "record/record.h"

#include "base/error.h"
#include "profile/metric.h"
#include "record/arcs.h"
#include "record/child.h"
#include "record/diagnose.h"
#include "record/planner.h"
#include "record/sites.h"
#include "record/slabs.h"
#include "record/steer.h"
#include "record/tail_calls.h"
#include "sample/sampler.h"

#include <string.h>
#include <sys/resource.h>

enum {
    WAIT_MS = 5,
    PACED_WAIT_MS = 10,   /* While the agents keep to their budget, no flood of calls can come. */
    SETTLED_WAIT_MS = 40, /* Later still, waking up would be most of what a few probes cost. */
    SETTLED_US = 2000000,
    TICK_US = 10000,
    COMMIT_US = 250000,
    SETTLED_COMMIT_US = 1000000,
    SLOW_START_US = 2000000,
    CHORE_SHARE = 10, /* A chore may take one part in this many of the recorder's time. */
};

typedef struct {
    PlRecording recording;
    PlChild child;
    PlSampler *sampler; /* NULL unless asked for. */
    gint64 started, tick_at, census_at, commit_at;
    gint64 cpu_us, preemptions; /* These tell a busy machine from a slow program. */
    gboolean has_said_waiting, has_said_unmatched;
    GError *write_error;
} Run;

static void put_fact(Run *run, const char *key, char *value)
{
    pl_writer_put_fact(run->recording.writer, key, value);
    g_free(value);
}

static void put_opening_facts(Run *run)
{
    g_autoptr(GString) command = g_string_new(NULL), metrics = g_string_new(NULL);
    for (char **word = run->recording.options->command; *word; word++) {
        g_autofree char *quoted =
            !**word || strpbrk(*word, " \t\n'\"\\$&|;<>()*?") ? g_shell_quote(*word) : g_strdup(*word);
        g_string_append_printf(command, "%s%s", command->len ? " " : "", quoted);
    }
    for (PlMetric metric = 0; metric < PL_METRIC_COUNT; metric++)
        if (run->recording.metrics & PL_METRIC_BIT(metric))
            g_string_append_printf(metrics, "%s%s", metrics->len ? "," : "", pl_metric_name(metric));
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    put_fact(run, "command", g_utf8_make_valid(command->str, -1));
    put_fact(run, "metrics", g_strdup(metrics->str));
    put_fact(run, "started", g_date_time_format(now, "%FT%TZ"));
    put_fact(run, "state", g_strdup("unfinished"));
}

/* Of the children that have ended so far. */
static void add_usage(Run *run, int sign)
{
    struct rusage usage = { 0 };
    getrusage(RUSAGE_CHILDREN, &usage);
    run->cpu_us += sign * ((usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC +
                           usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
    run->preemptions += sign * usage.ru_nivcsw;
}

static void flush(Run *run, gboolean last)
{
    PlRecording *recording = &run->recording;
    for (guint i = 0; i < recording->subjects->len; i++)
        pl_subject_flush(recording->subjects->pdata[i], recording->writer);
    if (last) {
        pl_tail_calls_infer(recording);
        pl_sites_locate_called(recording);
    }
    pl_arcs_flush(recording, last);
    put_fact(run, "seconds",
             g_strdup_printf("%.3f", (double)(g_get_monotonic_time() - run->started) / G_USEC_PER_SEC));
}

/* The earlier profile is replaced only once this one holds a call. */
static void commit(Run *run)
{
    PlRecording *recording = &run->recording;
    if (run->write_error || !recording->calls)
        return;
    flush(run, FALSE);
    pl_diagnose_losses(recording, FALSE);
    if (pl_writer_is_published(recording->writer)
            ? !pl_writer_commit(recording->writer, FALSE, &run->write_error)
            : !pl_writer_publish(recording->writer, NULL, &run->write_error))
        recording->options->warn("the profile cannot be written any further; the program runs on");
}

static void keep_user_informed(Run *run, gint64 now)
{
    const PlRecording *recording = &run->recording;
    const PlChild *child = &run->child;
    if (now - run->started < SLOW_START_US)
        return;
    if (recording->sites->len == PL_FIRST_SITE && !recording->skipped->len && !run->has_said_unmatched &&
        (recording->options->patterns || !run->sampler)) {
        recording->options->warn("no function matches yet; waiting for the program to load or run more");
        run->has_said_unmatched = TRUE;
    }
    if (child->has_ended && !run->has_said_waiting) {
        recording->options->warn(
            "the command has ended, but not all that it started; Ctrl-C stops the recording");
        run->has_said_waiting = TRUE;
    }
    if (recording->options->shows_calls)
        pl_recording_progress(recording, "recording: %" G_GUINT64_FORMAT " calls in %" G_GINT64_FORMAT " s",
                              recording->calls, (now - run->started) / G_USEC_PER_SEC);
}

static gint64 next_turn(gint64 began, gint64 least_interval)
{
    gint64 now = g_get_monotonic_time();
    return now + MAX(least_interval, (now - began) * CHORE_SHARE);
}

static void do_chores(Run *run)
{
    PlRecording *recording = &run->recording;
    gint64 now = g_get_monotonic_time();
    if (now >= run->tick_at) {
        recording->shared.session->tick++;
        pl_slabs_release_ended(recording);
        pl_shared_free_abandoned_requests(&recording->shared);
        if (!recording->options->every)
            pl_slabs_poke(recording);
        run->tick_at = now + TICK_US;
    }
    if (now >= run->census_at && (recording->is_broad || !recording->options->patterns)) {
        pl_slabs_census(recording);
        run->census_at = next_turn(now, TICK_US);
        if (pl_steer(recording))
            run->census_at = now;
    }
    if (now >= run->commit_at) {
        now = g_get_monotonic_time();
        pl_slabs_census(recording);
        commit(run);
        keep_user_informed(run, now);
        run->commit_at = next_turn(now, now - run->started < SETTLED_US ? COMMIT_US : SETTLED_COMMIT_US);
    }
}

static unsigned wait_ms(const Run *run)
{
    const PlRecordOptions *options = run->recording.options;
    if (options->every)
        return WAIT_MS;
    gboolean is_settled = g_get_monotonic_time() - run->started > SETTLED_US;
    return is_settled && options->patterns && !run->recording.is_broad && !options->samples ? SETTLED_WAIT_MS
                                                                                            : PACED_WAIT_MS;
}

static void watch(Run *run)
{
    PlRecording *recording = &run->recording;
    run->started = g_get_monotonic_time();
    run->commit_at = run->started + COMMIT_US;
    for (gboolean goes_on = TRUE; goes_on;) {
        guint32 doorbell = __atomic_load_n(&recording->shared.session->doorbell, __ATOMIC_ACQUIRE);
        pl_planner_serve(recording);
        pl_slabs_drain(recording);
        do_chores(run);
        if ((goes_on = pl_child_poll(&run->child)))
            pl_shared_wait(&recording->shared, doorbell, wait_ms(run));
    }
    pl_slabs_drain(recording);
    pl_slabs_census(recording);
}

/* Samples make a recording worth keeping even if nothing could be probed, unless a pattern is at fault. */
static gboolean judge_outcome(Run *run, const char *obstacle, GError **error)
{
    PlRecording *recording = &run->recording;
    if (!run->sampler)
        return pl_diagnose_outcome(recording, obstacle, error);
    pl_recording_progress(recording, "naming the samples");
    g_autoptr(PlStacks) samples = pl_sampler_finish(run->sampler);
    pl_writer_put_samples(recording->writer, samples);
    if (recording->objects->len && recording->options->patterns)
        return pl_diagnose_outcome(recording, obstacle, error);
    g_autoptr(GError) cause = NULL;
    if (!pl_diagnose_outcome(recording, obstacle, &cause))
        pl_recording_note(recording, "samples",
                          "this profile holds only samples, which `perflaw graph` shows, and no calls: %s",
                          obstacle ? obstacle : cause->message);
    return TRUE;
}

static gboolean finish(Run *run, const char *obstacle, GError **error)
{
    PlRecording *recording = &run->recording;
    const char *path = recording->options->path;
    if (!judge_outcome(run, obstacle, error))
        return FALSE;
    flush(run, TRUE);
    add_usage(run, 1);
    put_fact(run, "cpu_seconds", g_strdup_printf("%.3f", (double)run->cpu_us / G_USEC_PER_SEC));
    put_fact(run, "preemptions", g_strdup_printf("%" G_GINT64_FORMAT, run->preemptions));
    put_fact(run, "state", g_strdup(run->child.has_descendants ? "interrupted" : "complete"));
    if (run->child.has_ended)
        put_fact(run, "status", g_strdup_printf("%d", run->child.status));
    if (pl_writer_is_published(recording->writer))
        return pl_writer_commit(recording->writer, TRUE, error);

    g_autofree char *backup = !recording->calls && !run->sampler && g_file_test(path, G_FILE_TEST_EXISTS)
                                  ? g_strconcat(path, ".old", NULL)
                                  : NULL;
    if (backup)
        pl_recording_note(recording, "backup", "no call was recorded, so the earlier profile is kept as %s",
                          backup);
    return pl_writer_publish(recording->writer, backup, error);
}

static gboolean record(Run *run, const PlRecordOptions *options, GError **error)
{
    PlRecording *recording = &run->recording;
    if (!pl_recording_init(recording, options, error))
        return FALSE;
    gboolean is_foreign;
    g_autofree char *obstacle = pl_child_obstacle(options->command[0], &is_foreign);
    if (is_foreign)
        return pl_fail(error, "%s", obstacle);
    g_autofree char *agent_path = pl_child_agent_path(error);
    if (!agent_path)
        return FALSE;
    g_strlcpy(recording->shared.session->agent_path, agent_path, PL_MAX_PATH);
    put_opening_facts(run);
    add_usage(run, -1);
    if (options->samples && !(run->sampler = pl_sampler_new(error)))
        return FALSE;
    if (!pl_child_start(&run->child, options->command, agent_path, recording->shared.name, error))
        return FALSE;
    if (run->sampler)
        pl_sampler_start(run->sampler);
    watch(run);
    if (finish(run, obstacle, error))
        return TRUE;
    run->child.status = PL_STATUS_FAILED;
    return FALSE;
}

gboolean pl_record(const PlRecordOptions *options, int *status, GError **error)
{
    g_autofree Run *run = g_new0(Run, 1);
    run->child.status = PL_STATUS_FAILED;
    pl_signals_take();
    gboolean is_recorded = record(run, options, error);
    options->progress(NULL);
    *status = run->child.status;
    g_clear_error(&run->write_error);
    pl_sampler_free(run->sampler);
    pl_recording_clear(&run->recording);
    pl_child_clear(&run->child);
    pl_signals_return();
    return is_recorded;
}
