#include "capture/record/watch.h"

#include "capture/record/execs.h"
#include "capture/record/feature_budget.h"
#include "capture/record/hot_spots.h"
#include "capture/record/outcome.h"
#include "capture/record/planner.h"
#include "capture/record/rotation.h"
#include "capture/record/runs.h"
#include "capture/record/slabs.h"
#include "capture/sample/sampler.h"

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
    COMMIT_SHARE = 100,  /* Commits may take one part in this many of the time. */
    SITE_COMMIT_US = 50, /* about what each called site adds to the first */
};

void pl_watch_begin(PlRecorder *recorder)
{
    PlRecording *recording = &recorder->recording;
    if (recording->sampler)
        pl_sampler_start(recording->sampler);
    recording->started = g_get_monotonic_time();
    recorder->commit_at = recording->started + COMMIT_US;
}

static void keep_user_informed(PlRecorder *recorder, gint64 now)
{
    const PlRecording *recording = &recorder->recording;
    const PlChild *child = &recorder->child;
    if (now - recording->started < SLOW_START_US)
        return;
    if (recording->sites->len == PL_FIRST_SITE && !recording->skipped->len && !recorder->has_said_unmatched &&
        (recording->options->patterns || !recording->sampler)) {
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
                              recording->calls, (now - recording->started) / G_USEC_PER_SEC);
}

static void do_chores(PlRecorder *recorder)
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
        pl_hot_spots_update(recording);
        recorder->summing_at = pl_feature_budget_share(recording) ? now : now + interval;
    }
    if (now >= MAX(recorder->commit_at, recording->started + (gint64)recording->called_sites->len *
                                                                 SITE_COMMIT_US * COMMIT_SHARE)) {
        now = g_get_monotonic_time();
        pl_slabs_sum_counters(recording);
        pl_outcome_commit(recorder);
        if (recorder->attachment) /* It may be gone at the end. */
            pl_outcome_read_usage(recorder);
        keep_user_informed(recorder, now);
        gint64 least = now - recording->started < SETTLED_US ? COMMIT_US : SETTLED_COMMIT_US;
        recorder->commit_at = now + MAX(least, (g_get_monotonic_time() - now) * COMMIT_SHARE);
    }
}

static unsigned wait_ms(const PlRecorder *recorder)
{
    const PlRecordOptions *options = recorder->recording.options;
    if (options->every)
        return WAIT_MS;
    gboolean is_settled = g_get_monotonic_time() - recorder->recording.started > SETTLED_US;
    return is_settled && options->patterns && !recorder->recording.is_broad ? SETTLED_WAIT_MS
                                                                            : RATE_SET_WAIT_MS;
}

static gboolean program_goes_on(PlRecorder *recorder)
{
    PlChild *child = &recorder->child;
    if (recorder->attachment)
        return !pl_signals_interrupt(&child->relay) && pl_attachment_lives(recorder->attachment);
    gboolean had_ended = child->has_ended, goes_on = pl_child_poll(child);
    if (child->has_ended && !had_ended)
        pl_runs_end_process(&recorder->recording, child->pid, child->status);
    return goes_on;
}

static gboolean is_time_up(const PlRecording *recording)
{
    gint64 duration_us = recording->options->duration_us;
    return duration_us && g_get_monotonic_time() - recording->started >= duration_us;
}

void pl_watch(PlRecorder *recorder)
{
    PlRecording *recording = &recorder->recording;
    for (;;) {
        guint32 doorbell = __atomic_load_n(&recording->shared.session->doorbell, __ATOMIC_ACQUIRE);
        pl_planner_serve(recording);
        pl_slabs_drain(recording);
        if (pl_rotation_is_due(recording) && !is_time_up(recording)) {
            pl_outcome_rotate(recorder);
            recorder->commit_at = 0;
        }
        do_chores(recorder);
        gboolean goes_on = program_goes_on(recorder);
        if (goes_on ? is_time_up(recording) : recorder->attachment != NULL)
            recorder->stopped_at = g_get_monotonic_time();
        if (!goes_on || recorder->stopped_at)
            break;
        pl_shared_wait(&recording->shared, doorbell, wait_ms(recorder));
    }
    pl_outcome_read_usage(recorder);
}

void pl_watch_collect(PlRecorder *recorder)
{
    PlRecording *recording = &recorder->recording;
    pl_slabs_drain(recording);
    pl_slabs_release_ended(recording);
    pl_slabs_sum_counters(recording);
    if (recorder->stopped_at)
        g_hash_table_unref(pl_slabs_close_interval(recording));
    pl_execs_collect(recording, TRUE);
    pl_runs_collect(recording, TRUE);
}
