#include "capture/record/rotation.h"

#include "base/error.h"
#include "capture/record/arcs.h"
#include "capture/record/diagnose.h"
#include "capture/record/execs.h"
#include "capture/record/feature_budget.h"
#include "capture/record/interval_files.h"
#include "capture/record/runs.h"
#include "capture/record/sites.h"
#include "capture/record/slabs.h"
#include "capture/record/tail_calls.h"

struct PlRotation {
    const PlRotationOptions *options;
    GDateTime *start; /* of the open interval */
    guint number;     /* of that one, from 1 */
    guint lost;       /* the intervals just before it that could not be written */
    gint64 queued_ns; /* in the closed intervals */
};

/* The others describe the process, and stay true. */
static const PlLoss losses_of_calls[] = { PL_LOSS_RING_FULL,   PL_LOSS_TOO_DEEP, PL_LOSS_NO_STUB,
                                          PL_LOSS_INTERRUPTED, PL_LOSS_NO_SLAB,  PL_LOSS_NO_ARC,
                                          PL_LOSS_NO_SPAN,     PL_LOSS_ATTACHED, PL_LOSS_LONG_READ };

static void put_fact(const PlRecording *recording, const char *key, char *value)
{
    pl_writer_put_fact(recording->writer, key, value);
    g_free(value);
}

static void begin_interval(PlRecording *recording)
{
    PlRotation *rotation = recording->rotation;
    g_clear_pointer(&rotation->start, g_date_time_unref);
    rotation->start = g_date_time_new_now_utc();
    put_fact(recording, "started", g_date_time_format(rotation->start, "%FT%TZ"));
    put_fact(recording, "interval", g_strdup_printf("%u", ++rotation->number));
}

gboolean pl_rotation_begin(PlRecording *recording, const PlRotationOptions *options, GError **error)
{
    if (recording->options->sweep)
        return pl_fail(error, "the runs of --each belong in one profile; leave out --rotate");
    if (recording->options->simulates)
        return pl_fail(error, "--simulate has its totals only when a program ends; leave out --rotate");
    if (g_file_test(recording->options->path, G_FILE_TEST_IS_SYMLINK))
        return pl_fail(error, "--rotate renames %s, which is a link; name the file itself with -o",
                       recording->options->path);
    recording->rotation = g_new0(PlRotation, 1);
    recording->rotation->options = options;
    begin_interval(recording);
    return TRUE;
}

void pl_rotation_free(PlRotation *rotation)
{
    if (rotation)
        g_date_time_unref(rotation->start);
    g_free(rotation);
}

/* Intervals keep to their grid. One that the recorder spent stopped takes in those that it missed. */
gboolean pl_rotation_is_due(const PlRecording *recording)
{
    if (!recording->rotation)
        return FALSE;
    gint64 interval_us = recording->rotation->options->interval_us;
    return (g_get_monotonic_time() - recording->started) / interval_us > recording->closed_us / interval_us;
}

static gboolean close_file(PlRecording *recording, gint64 queued_ns, GError **error)
{
    PlRotation *rotation = recording->rotation;
    const PlRotationOptions *options = rotation->options;
    put_fact(recording, "threads", g_strdup_printf("%u", recording->most_threads));
    put_fact(recording, "queued_ns",
             g_strdup_printf("%" G_GINT64_FORMAT, MAX(queued_ns - rotation->queued_ns, 0)));
    rotation->queued_ns = MAX(queued_ns, rotation->queued_ns);
    g_autofree char *path = pl_intervals_name(recording->options->path, rotation->start);
    if (!pl_writer_close_as(recording->writer, path, error)) {
        rotation->lost++;
        return FALSE;
    }
    rotation->lost = 0;
    if (options->closed)
        options->closed(path, options->data);
    pl_intervals_prune(recording->options->path, path, options);
    return TRUE;
}

static void warn_of_loss(const PlRecording *recording, const GError *cause)
{
    g_autofree char *time = g_date_time_format(recording->rotation->start, "%FT%TZ");
    g_autofree char *text = g_strdup_printf("the interval from %s is lost: %s", time, cause->message);
    recording->options->warn(text);
}

/* The full diagnosis reads debug information, and waits for the end, which may be days away. */
static void note_unmatched_patterns(const PlRecording *recording)
{
    for (guint i = 0; recording->options->patterns && i < recording->patterns->len; i++) {
        const PlPattern *pattern = recording->patterns->pdata[i];
        if (pattern->has_matched)
            continue;
        g_autofree char *text = g_strdup_printf(
            "no function matches '%s' so far; `perflaw list` shows those that can be probed", pattern->text);
        pl_writer_put_note(recording->writer, pattern->text, text);
        recording->options->warn(text);
    }
}

static void flush_interval(PlRecording *recording)
{
    pl_feature_budget_finish(recording);
    pl_tail_calls_infer(recording);
    pl_sites_locate_called(recording);
    for (guint i = 0; i < recording->functions->len; i++)
        pl_recorded_function_flush(recording->functions->pdata[i], recording->writer);
    pl_arcs_flush(recording, TRUE);
    pl_diagnose_losses(recording, FALSE);
    pl_execs_report(recording);
    note_unmatched_patterns(recording);
}

static void put_lasting_note(gpointer key, gpointer text, gpointer writer)
{
    pl_writer_put_note(writer, key, text);
}

static void open_next_file(PlRecording *recording)
{
    pl_writer_reopen(recording->writer);
    pl_writer_put_fact(recording->writer, "state", "unfinished");
    g_hash_table_foreach(recording->notes, put_lasting_note, recording->writer);
    guint lost = recording->rotation->lost;
    g_autofree char *gap =
        g_strdup_printf("%u interval%s before this one could not be written", lost, lost == 1 ? "" : "s");
    if (lost)
        pl_writer_put_note(recording->writer, "gap", gap);
    begin_interval(recording);
}

static void forget_interval(PlRecording *recording)
{
    pl_arcs_begin_interval(recording);
    for (guint i = 0; i < recording->functions->len; i++)
        pl_recorded_function_begin_interval(recording->functions->pdata[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(losses_of_calls); i++)
        __atomic_store_n(&recording->shared.session->losses[losses_of_calls[i]], 0, __ATOMIC_RELAXED);
    recording->closed_thinned += recording->thinned;
    recording->thinned = recording->malformed = recording->most_threads = 0;
}

void pl_rotation_turn(PlRecording *recording, gint64 queued_ns)
{
    pl_slabs_drain(recording);
    pl_slabs_release_ended(recording);
    pl_slabs_sum_counters(recording);
    gint64 elapsed_us = g_get_monotonic_time() - recording->started;
    g_autoptr(GHashTable) running = pl_slabs_close_interval(recording);
    pl_runs_close_interval(recording);
    flush_interval(recording);
    put_fact(recording, "seconds",
             g_strdup_printf("%.3f", (double)(elapsed_us - recording->closed_us) / G_USEC_PER_SEC));
    pl_writer_put_fact(recording->writer, "state", "rotated");
    g_autoptr(GError) failure = NULL;
    if (!close_file(recording, queued_ns, &failure))
        warn_of_loss(recording, failure);

    recording->closed_us = elapsed_us;
    open_next_file(recording);
    pl_runs_begin_interval(recording, running);
    forget_interval(recording);
}

gboolean pl_rotation_finish(PlRecording *recording, gint64 queued_ns, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (close_file(recording, queued_ns, &failure))
        return TRUE;
    if (recording->rotation->lost == recording->rotation->number)
        return pl_fail(error, "%s", failure->message);
    warn_of_loss(recording, failure);
    return TRUE;
}
