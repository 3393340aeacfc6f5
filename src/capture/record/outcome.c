#include "capture/record/outcome.h"

#include "capture/record/arcs.h"
#include "capture/record/diagnose.h"
#include "capture/record/execs.h"
#include "capture/record/extensions.h"
#include "capture/record/feature_budget.h"
#include "capture/record/libraries.h"
#include "capture/record/metric_names.h"
#include "capture/record/rotation.h"
#include "capture/record/runs.h"
#include "capture/record/script_samples.h"
#include "capture/record/sites.h"
#include "capture/record/slabs.h"
#include "capture/record/tail_calls.h"
#include "capture/sample/sampler.h"

#include <sys/resource.h>

static void put_fact(PlRecorder *recorder, const char *key, char *value)
{
    pl_writer_put_fact(recorder->recording.writer, key, value);
    g_free(value);
}

void pl_outcome_put_opening_facts(PlRecorder *recorder)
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
    if (recorder->attachment)
        put_fact(recorder, "attached", g_strdup_printf("%d", recorder->recording.options->pid));
}

/* For a command, it is that of the children that have ended so far. */
void pl_outcome_read_usage(PlRecorder *recorder)
{
    pid_t pid = recorder->recording.options->pid;
    if (pid) {
        if (pl_process_usage(pid, &recorder->usage))
            recorder->queued_ns =
                MAX(pl_child_queued_ns(pid) - recorder->first_queued_ns, recorder->queued_ns);
        return;
    }
    struct rusage usage = { 0 };
    getrusage(RUSAGE_CHILDREN, &usage);
    recorder->usage = (PlProcessUsage){ (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * G_USEC_PER_SEC +
                                            usage.ru_utime.tv_usec + usage.ru_stime.tv_usec,
                                        usage.ru_nivcsw };
}

static void flush(PlRecorder *recorder, gboolean last)
{
    PlRecording *recording = &recorder->recording;
    if (last && !recording->options->simulates)
        pl_tail_calls_infer(recording);
    if (last)
        pl_sites_locate_called(recording);
    for (guint i = 0; i < recording->functions->len; i++)
        pl_recorded_function_flush(recording->functions->pdata[i], recording->writer);
    pl_arcs_flush(recording, last);
    gint64 end = recorder->stopped_at ? recorder->stopped_at : g_get_monotonic_time();
    put_fact(
        recorder, "seconds",
        g_strdup_printf("%.3f", (double)(end - recording->started - recording->closed_us) / G_USEC_PER_SEC));
}

/* The earlier profile is replaced only once this one holds a call. */
void pl_outcome_commit(PlRecorder *recorder)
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

static PlBinary *find_binary(const char *path, gpointer recording)
{
    const PlObject *object = pl_recording_object(recording, path);
    return object ? object->binary : NULL;
}

static PlCodeKind kind_of_binary(PlBinary *binary, gpointer recording)
{
    return pl_libraries_kind(recording, binary);
}

static void store_samples(PlRecording *recording, gboolean last)
{
    gboolean is_asked = recording->options->sampling == PL_SAMPLING_IN_FULL;
    if (last && recording->sampler)
        pl_recording_progress(recording, "naming the samples");
    gboolean is_whole = !recording->options->patterns && !pl_extensions_blind_samples(recording);
    PlSymbolSource source = { find_binary, is_whole ? kind_of_binary : NULL, recording, is_asked };
    PlStacks *native =
        recording->sampler ? (last ? pl_sampler_finish : pl_sampler_take)(recording->sampler, source) : NULL;
    g_autoptr(PlStacks) samples = pl_script_samples_merge(recording, native);
    if (!samples)
        return;
    samples->were_unasked = !is_asked;
    samples->are_of_whole_program = is_whole;
    for (guint i = 0; i < samples->by_run->len; i++) {
        PlRunSamples *part = &g_array_index(samples->by_run, PlRunSamples, i);
        part->run = pl_runs_in_profile(recording, part->run);
    }
    pl_writer_put_samples(recording->writer, samples);
}

void pl_outcome_rotate(PlRecorder *recorder)
{
    const PlChild *child = &recorder->child;
    store_samples(&recorder->recording, FALSE);
    pl_rotation_turn(&recorder->recording, recorder->attachment || child->has_ended
                                               ? recorder->queued_ns
                                               : pl_child_queued_ns(child->pid));
    g_clear_error(&recorder->write_error);
}

/* Samples make a recording worth keeping even if nothing could be probed, unless a pattern is at fault. A
 * program that cannot load the agent is an error unless they were asked for. */
static gboolean judge_outcome(PlRecorder *recorder, const char *obstacle, GError **error)
{
    PlRecording *recording = &recorder->recording;
    gboolean has_agent = recording->objects->len && !obstacle;
    pl_execs_report(recording);
    store_samples(recording, TRUE);
    if (!recording->sampler || (recording->objects->len && recording->options->patterns) ||
        (!has_agent && recording->options->sampling != PL_SAMPLING_IN_FULL))
        return pl_diagnose_outcome(recording, obstacle, error);
    g_autoptr(GError) cause = NULL;
    if (!pl_diagnose_outcome(recording, obstacle, &cause))
        pl_recording_note(recording, "samples",
                          "this profile holds only samples, which `perflaw graph` shows, and no calls: %s",
                          obstacle ? obstacle : cause->message);
    return TRUE;
}

static void put_usage(PlRecorder *recorder)
{
    const PlProcessUsage *first = &recorder->first_usage, *last = &recorder->usage;
    put_fact(recorder, "threads", g_strdup_printf("%u", recorder->recording.most_threads));
    if (recorder->stopped_at && !recorder->attachment) /* A command's is known only once it has ended. */
        return;
    put_fact(recorder, "cpu_seconds",
             g_strdup_printf("%.3f", (double)(last->cpu_us - first->cpu_us) / G_USEC_PER_SEC));
    put_fact(recorder, "preemptions",
             g_strdup_printf("%" G_GINT64_FORMAT, MAX(last->preemptions - first->preemptions, 0)));
    put_fact(recorder, "queued_ns", g_strdup_printf("%" G_GINT64_FORMAT, recorder->queued_ns));
}

gboolean pl_outcome_finish(PlRecorder *recorder, const char *obstacle, GError **error)
{
    PlRecording *recording = &recorder->recording;
    const char *path = recording->options->path;
    pl_feature_budget_finish(recording);
    if (!judge_outcome(recorder, obstacle, error))
        return FALSE;
    flush(recorder, TRUE);
    put_fact(recorder, "state",
             g_strdup(recorder->stopped_at              ? "partial"
                      : recorder->child.has_descendants ? "interrupted"
                                                        : "complete"));
    if (recorder->child.has_ended)
        put_fact(recorder, "status", g_strdup_printf("%d", recorder->child.status));
    if (recording->rotation)
        return pl_rotation_finish(recording, recorder->queued_ns, error);
    put_usage(recorder);
    if (pl_writer_is_published(recording->writer))
        return pl_writer_commit(recording->writer, TRUE, error);

    if (!recording->calls && recording->options->patterns && g_file_test(path, G_FILE_TEST_EXISTS))
        pl_recording_note(recording, "backup", "no call was recorded; the earlier profile is kept as %s.old",
                          path);
    return pl_writer_publish(recording->writer, error);
}
