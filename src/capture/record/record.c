#include "capture/record/record.h"

#include "base/error.h"
#include "capture/record/diagnose.h"
#include "capture/record/outcome.h"
#include "capture/record/rotation.h"
#include "capture/record/runs.h"
#include "capture/record/setup.h"
#include "capture/record/watch.h"
#include "capture/sample/sampler.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Enough for the shares of a whole program's functions, and for those of a few. */
    WHOLE_PROGRAM_SAMPLES = 2000,
    NAMED_FUNCTION_SAMPLES = 64,
    UNRECORDED_POLL_US = 20000,
};

static gboolean do_without_samples(PlRecording *recording, const GError *refusal, GError **error)
{
    const PlRecordOptions *options = recording->options;
    g_clear_pointer(&recording->sampler, pl_sampler_free);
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

static gboolean prepare_sampler(PlRecording *recording, GError **error)
{
    const PlRecordOptions *options = recording->options;
    if (options->sampling == PL_SAMPLING_OFF || options->simulates)
        return TRUE;
    guint samples_per_halving = options->sampling == PL_SAMPLING_IN_FULL ? 0
                                : options->patterns                      ? NAMED_FUNCTION_SAMPLES
                                                                         : WHOLE_PROGRAM_SAMPLES;
    g_autoptr(GError) refusal = NULL;
    recording->sampler = pl_sampler_new(recording->shared.session, samples_per_halving, &refusal);
    return recording->sampler || do_without_samples(recording, refusal, error);
}

static gboolean prepare_profile(PlRecorder *recorder, GError **error)
{
    PlRecording *recording = &recorder->recording;
    const PlRotationOptions *rotation = recording->options->rotation;
    pl_outcome_put_opening_facts(recorder);
    return (!rotation || pl_rotation_begin(recording, rotation, error)) && prepare_sampler(recording, error);
}

static void begin_usage(PlRecorder *recorder)
{
    recorder->first_queued_ns =
        recorder->attachment ? pl_child_queued_ns(recorder->recording.options->pid) : 0;
    pl_outcome_read_usage(recorder);
    recorder->first_usage = recorder->usage;
}

static gboolean start_child(PlRecorder *recorder, char **command, GError **error)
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

static gboolean run_command(PlRecorder *recorder, char **command, const GArray *features, GError **error)
{
    PlRecording *recording = &recorder->recording;
    pl_child_clear(&recorder->child);
    if (!start_child(recorder, command, error))
        return FALSE;
    if (!recording->started)
        pl_watch_begin(recorder);
    pl_runs_begin_command(recording, recorder->child.pid, command, features);
    pl_watch(recorder);
    if (recorder->stopped_at)
        pl_shared_end(&recording->shared);
    pl_watch_collect(recorder);
    recorder->queued_ns += recorder->child.queued_ns;
    return TRUE;
}

/* Its status is 0 if any command's was, and otherwise the last one's. A signal to end it ends the sweep. */
static gboolean run_sweep(PlRecorder *recorder, const PlCommandSource *sweep, GError **error)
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

/* The program is not to know that its recording is over, so its signals and its status still go through us.
 */
static void outlast_program(PlRecorder *recorder, gboolean is_recorded)
{
    PlRecording *recording = &recorder->recording;
    const PlRecordOptions *options = recording->options;
    for (guint i = PL_FIRST_SITE; i < recording->sites->len; i++)
        recording->shared.session->sites[i].retire = TRUE;
    options->progress(NULL);
    options->warn(is_recorded
                      ? "the time is up and the profile is written; the program runs on unrecorded"
                      : "the time is up, and there is no profile; the reason follows when the program ends");
    if (is_recorded && options->written_early)
        options->written_early(options->path);
    while (pl_child_poll(&recorder->child) && !recorder->child.has_ended)
        g_usleep(UNRECORDED_POLL_US);
}

static gboolean record_command(PlRecorder *recorder, const PlRecordOptions *options, GError **error)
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
    if (!(recorder->agent_path = pl_child_agent_path(error)) || !prepare_profile(recorder, error))
        return FALSE;
    g_strlcpy(recording->shared.session->agent_path, recorder->agent_path, PL_MAX_PATH);
    begin_usage(recorder);
    if (options->sweep ? !run_sweep(recorder, options->sweep, error)
                       : !run_command(recorder, options->command, NULL, error))
        return FALSE;
    gboolean is_recorded = pl_outcome_finish(recorder, obstacle, error);
    if (recorder->stopped_at)
        outlast_program(recorder, is_recorded);
    if (!is_recorded)
        recorder->child.status = PL_STATUS_FAILED;
    return is_recorded;
}

/* A pattern that names a library may be for one that is yet to be loaded. */
static gboolean check_patterns(PlRecording *recording, GError **error)
{
    gboolean may_match = !recording->options->patterns || recording->sites->len > PL_FIRST_SITE;
    for (guint i = 0; i < recording->patterns->len; i++)
        may_match |= ((const PlPattern *)recording->patterns->pdata[i])->library != NULL;
    return may_match || (pl_diagnose_outcome(recording, NULL, error) &&
                         pl_fail(error, "none of the functions can be probed; name their callers"));
}

static gboolean refuse(int pid, GError **error)
{
    g_prefix_error(error, "cannot attach to process %d: ", pid);
    return FALSE;
}

/* A process with an obstacle is only sampled. */
static gboolean watch_process(PlRecorder *recorder, gboolean takes_agent, GError **error)
{
    PlRecording *recording = &recorder->recording;
    pl_attachment_begin_run(recorder->attachment, recording);
    if (takes_agent && !pl_attachment_enter(recorder->attachment, recording, error))
        return refuse(recording->options->pid, error);
    g_autoptr(GError) refusal = NULL;
    if (recording->sampler && !pl_attachment_sample(recorder->attachment, recording, &refusal) &&
        !do_without_samples(recording, refusal, error))
        return FALSE;
    if (!recording->options->duration_us)
        recording->options->warn("attached; Ctrl-C ends the recording, and the process runs on");
    begin_usage(recorder);
    pl_watch_begin(recorder);
    pl_watch(recorder);
    if (recording->sampler)
        pl_sampler_stop(recording->sampler);
    if (!pl_attachment_lives(recorder->attachment))
        recording->options->warn("the process has ended, or executed another program");
    return TRUE;
}

/* Fills in @options from the process. */
static gboolean record_process(PlRecorder *recorder, PlRecordOptions *options, GError **error)
{
    PlRecording *recording = &recorder->recording;
    if (!(recorder->attachment = pl_attachment_open(options->pid, error)))
        return refuse(options->pid, error);
    options->pid = pl_attachment_pid(recorder->attachment);
    options->command = pl_attachment_command(recorder->attachment);
    options->native = TRUE;
    pl_child_allow_many_files();
    if (!pl_recording_init(recording, options, error))
        return FALSE;
    g_autofree char *obstacle = pl_attachment_survey(recorder->attachment, recording);
    if (!pl_attachment_lives(recorder->attachment) || pl_signals_interrupt(&recorder->child.relay))
        return pl_fail(error, "nothing was recorded, as %s first",
                       recorder->child.relay.interruptions ? "perflaw was interrupted" : "the process ended");
    if (obstacle && (options->sampling != PL_SAMPLING_IN_FULL || options->patterns)) {
        pl_fail(error, "%s. With --sample and no -f, it can still be sampled", obstacle);
        return refuse(options->pid, error);
    }
    if ((!obstacle && !check_patterns(recording, error)) || !prepare_profile(recorder, error))
        return FALSE;
    gboolean is_watched = watch_process(recorder, !obstacle, error);
    pl_attachment_leave(recorder->attachment, recording);
    if (!is_watched)
        return FALSE;
    pl_watch_collect(recorder);
    if (!pl_outcome_finish(recorder, obstacle, error))
        return FALSE;
    recorder->child.status = 0;
    return TRUE;
}

gboolean pl_record(const PlRecordOptions *options, int *status, GError **error)
{
    g_autofree PlRecorder *recorder = g_new0(PlRecorder, 1);
    recorder->child.status = PL_STATUS_FAILED;
    pl_signals_take();
    PlRecordOptions of_process = *options;
    gboolean is_recorded = options->pid ? record_process(recorder, &of_process, error)
                                        : record_command(recorder, options, error);
    options->progress(NULL);
    *status = recorder->child.status;
    g_clear_error(&recorder->write_error);
    g_free(recorder->agent_path);
    pl_valgrind_clear(&recorder->valgrind);
    pl_sampler_free(recorder->recording.sampler);
    if (recorder->recording.options)
        pl_recording_clear(&recorder->recording);
    pl_attachment_free(recorder->attachment);
    pl_child_clear(&recorder->child);
    pl_signals_return();
    return is_recorded;
}
