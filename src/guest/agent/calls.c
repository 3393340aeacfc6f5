/* SPDX-License-Identifier: MIT
 * What the thunks call: counts a call that its trampoline could not, and decides whether to measure it. */
#include "guest/agent/arcs.h"
#include "guest/agent/busy.h"
#include "guest/agent/fast_path.h"
#include "guest/agent/hooks.h"
#include "guest/agent/measure.h"
#include "guest/agent/meters.h"
#include "guest/agent/patch.h"
#include "guest/agent/rate_control.h"
#include "guest/agent/stubs.h"

PL_RARE static void count_in_handler(const PlEntry *entry, const PlProbe *probe, bool is_counted)
{
    PlSlab *slab = pl_thread->slab;
    PlCounter *counter = slab ? pl_arcs_find(slab, probe->site, entry->return_address) : NULL;
    if (!counter || !counter->key) {
        if (!is_counted)
            pl_session_count_without_arc(probe->site, PL_LOSS_INTERRUPTED);
        return;
    }
    if (!is_counted)
        pl_cpu_add(&counter->tally, PL_TALLY_STEP);
    if (PL_TALLY_COUNTDOWN(counter->tally) < 0) {
        pl_rate_pass(counter, 0);
        pl_session_lose(PL_LOSS_INTERRUPTED);
    }
}

static uint64_t visit(PlThread *thread, PlCandidate *candidate, bool is_counted, PlWork *work)
{
    const PlProbe *probe = candidate->probe;
    uint64_t return_address = candidate->entry->return_address;
    bool has_clock = pl_sandbox != PL_NO_CLOCK;
    PlCounter *counter = pl_arcs_find(thread->slab, probe->site, return_address);
    if (pl_unlikely(!counter->key)) {
        if (is_counted) /* by our parent, just before it forked */
            return 0;
        if (has_clock)
            pl_work_begin(thread, work);
        if (!pl_arcs_add(thread->slab, counter, probe->site, return_address)) {
            pl_session_count_without_arc(probe->site, PL_LOSS_NO_ARC);
            return 0;
        }
        pl_rate_begin(thread, counter, pl_arcs_of(thread->slab, counter));
    }
    if (!is_counted)
        pl_cpu_add(&counter->tally, PL_TALLY_STEP);

    bool is_due = PL_TALLY_COUNTDOWN(counter->tally) < 0 || counter->key & PL_KEY_POKED;
    if (!is_due && thread->counters)
        return 0;
    if (pl_unlikely(pl_session->sites[probe->site].retire)) {
        if (has_clock)
            pl_work_begin(thread, work);
        pl_patch_remove(probe);
    }
    candidate->arc = pl_arcs_of(thread->slab, counter);
    if (pl_unlikely(probe->flags & PL_PROBE_COUNT_ONLY || candidate->arc->is_count_only || !has_clock ||
                    !pl_session_is_live())) {
        pl_store(&counter->key, counter->key & ~PL_KEY_POKED);
        pl_rate_pass(counter, INT16_MAX);
        return 0;
    }

    pl_work_begin(thread, work);
    candidate->weight = is_due ? pl_rate_choose(thread, counter, candidate->arc, work->start) : 0;
    return candidate->weight || !thread->counters ? pl_measure_begin(thread, candidate, work) : 0;
}

/* Within a measured call, a metric's hook gets a frame of its own. That takes its cost out of the call, and
 * keeps its return from being mistaken for that of a call which an exception left at the same place. */
__attribute__((noinline)) static PlResume enter_hook(PlEntry *entry, PlHook hook, uint64_t code,
                                                     uint64_t digest)
{
    uint64_t stub = 0;
    if (hook >= PL_HOOK_ALLOC_FIRST && pl_thread->top && pl_sandbox != PL_NO_CLOCK &&
        !pl_is_stub(entry->return_address) && pl_busy_begin(&entry->return_address)) {
        uint64_t totals[PL_METRIC_COUNT];
        PlWork work = { 0, totals };
        if (pl_thread->slab) {
            pl_work_begin(pl_thread, &work);
            stub = pl_measure_begin(pl_thread, &(PlCandidate){ .entry = entry, .digest = digest }, &work);
        }
        pl_busy_end();
    }
    PlResume resume = pl_hook_enter(hook, entry, code);
    return (PlResume){ resume.code, stub ? stub : resume.stub };
}

__attribute__((noinline, flatten)) static PlResume enter(PlEntry *entry, uint64_t tagged_probe,
                                                         uint64_t digest)
{
    const PlProbe *probe = (const PlProbe *)(tagged_probe & ~(uint64_t)PL_PROBE_COUNTED);
    bool is_counted = tagged_probe & PL_PROBE_COUNTED;
    PlResume resume = { (uint64_t)probe + probe->resume, 0 };
    if (probe->hook)
        return enter_hook(entry, probe->hook, resume.code, digest);
    if (is_counted && !pl_is_busy() && pl_measure_wants_cold_calibration(pl_thread))
        pl_calibration_cold();
    if (!pl_busy_begin(&entry->return_address)) {
        count_in_handler(entry, probe, is_counted);
        return resume;
    }

    PlThread *thread = pl_thread->slab ? pl_thread : pl_thread_adopt();
    if (thread) {
        if (pl_settings.times_every_call && !thread->top)
            pl_fast_path_prepare(thread, entry, probe);
        PlCandidate candidate = { .entry = entry, .probe = probe, .digest = digest };
        uint64_t totals[PL_METRIC_COUNT];
        PlWork work = { 0, totals };
        resume.stub = visit(thread, &candidate, is_counted, &work);
        if (pl_unlikely(work.start))
            pl_work_end(thread, &work);
    } else if (!is_counted && pl_session_is_live()) {
        pl_session_count_without_arc(probe->site, PL_LOSS_NO_SLAB);
    }
    pl_busy_end();
    return resume;
}

__attribute__((used, flatten)) PlResume pl_enter(PlEntry *entry, uint64_t tagged_probe, uint64_t digest)
{
    pl_thread_ensure();
    if (!pl_settings.times_every_call || tagged_probe & PL_PROBE_COUNTED || pl_is_busy())
        return enter(entry, tagged_probe, digest);
    const PlProbe *probe = (const PlProbe *)tagged_probe;
    pl_busy_mark(&entry->return_address);
    uint64_t stub = pl_fast_path_begin(pl_thread, entry, probe, digest);
    pl_busy_end();
    return stub ? (PlResume){ (uint64_t)probe + probe->resume, stub } : enter(entry, tagged_probe, digest);
}

__attribute__((noinline, flatten)) static void leave(const uint64_t *slot, uint64_t result, uint64_t digest)
{
    if (pl_unlikely(pl_sandbox == PL_NO_CLOCK))
        return;
    /* The mark comes first, or a handler's measurements could be taken out of a time that has ended. */
    bool is_marked = pl_thread->top && pl_busy_begin(slot);
    uint64_t now = pl_cpu_ticks();
    if (pl_unlikely(pl_settings.meters || slot == pl_totals.transferring.slot))
        pl_meters_exit(slot, result);
    if (is_marked) {
        pl_measure_end(pl_thread, slot, digest, now, result);
        pl_busy_end();
    }
}

__attribute__((noinline, flatten)) static void leave_by_fast_path(PlThread *thread, PlFrame *frame,
                                                                  uint64_t now, uint64_t result)
{
    pl_fast_path_end(thread, frame, now, result);
    pl_busy_end();
}

__attribute__((used, flatten)) void pl_exit(const uint64_t *slot, uint64_t result, uint64_t digest)
{
    pl_thread_ensure();
    if (!pl_settings.times_every_call || pl_is_busy()) {
        leave(slot, result, digest);
        return;
    }
    pl_busy_mark(slot);
    PlThread *thread = pl_thread;
    PlFrame *frame = thread->top;
    if (pl_unlikely(!frame || frame->below || frame->slot != slot || frame->digest != digest ||
                    slot == pl_totals.transferring.slot)) {
        pl_busy_end();
        leave(slot, result, digest);
        return;
    }
    uint64_t now = pl_cpu_ticks();
    if (pl_fast_path_pass_over(thread, frame, now))
        pl_busy_end();
    else
        leave_by_fast_path(thread, frame, now, result);
}
