#include "capture/record/slabs.h"

#include "capture/record/decode_call.h"
#include "capture/record/named_sites.h"
#include "capture/record/runs.h"
#include "capture/simulate/own_costs.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_CALL_WORDS = PL_WORDS(PlRingCall) + PL_METRIC_COUNT + PL_MAX_READS +
                      PL_MAX_ATTACHED * PL_WORDS(PlAttached) + PL_MAX_CALLEES * PL_WORDS(PlCallee),
    BATCH_WORDS = 8 * MOST_CALL_WORDS,
    LEAST_POKED_WEIGHT = 8,
    LOAD_INTERVAL_US = 50000,
    ACTIVE_US = 1000000, /* A thread counts as active for this long after a measured call. */
};

#define LOAD(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)

static guint32 owner_of(const PlRecording *recording, guint index)
{
    return LOAD(&recording->shared.session->slab_owners[index]);
}

/* NULL unless the arc is the simulator's. */
static const PlExactArc *exact_arc(const PlRecording *recording, guint index, guint arc)
{
    return recording->options->simulates
               ? &pl_exact_totals(pl_shared_slab(&recording->shared, index))->arcs[arc]
               : NULL;
}

/* NULL if there is none. */
static const PlProbeSite *enclosing_site(const PlRecording *recording, guint enclosing)
{
    return enclosing > PL_FIRST_SITE && enclosing <= recording->sites->len
               ? recording->sites->pdata[enclosing - 1]
               : NULL;
}

/* The totals for the slab's arcs, in its order. NULL stands for an arc that makes no sense. */
static GPtrArray *arcs_of(PlRecording *recording, guint index)
{
    const PlSlab *slab = pl_shared_slab(&recording->shared, index);
    if (!recording->slabs[index].arcs) {
        recording->slabs[index].arcs = g_ptr_array_new();
        recording->slabs[index].times = g_array_new(FALSE, TRUE, sizeof(PlWeightedTime));
    }
    GPtrArray *arcs = recording->slabs[index].arcs;
    guint count = LOAD(&slab->arc_count);
    pl_named_adopt(recording);
    while (arcs->len < MIN(count, PL_MAX_ARCS)) {
        PlArc arc = slab->arcs[arcs->len];
        gboolean is_sound = arc.site < recording->sites->len;
        recording->malformed += !is_sound;
        const PlExactArc *exact = exact_arc(recording, index, arcs->len);
        PlArcSum *total = is_sound ? pl_arcs_get(recording, recording->sites->pdata[arc.site], arc.caller,
                                                 exact ? enclosing_site(recording, arc.enclosing) : NULL)
                                   : NULL;
        g_ptr_array_add(arcs, total);
        if (!total)
            continue;
        total->site->restarts += total->is_set_up;
        total->is_set_up = TRUE;
        total->stored.is_tail_call |= exact && exact->is_tail_call;
        total->is_count_only |= arc.is_count_only != 0;
    }
    g_array_set_size(recording->slabs[index].times, arcs->len);
    return arcs;
}

static guint32 run_of(const PlRecording *recording, const PlSlab *slab)
{
    return pl_runs_in_profile(recording, LOAD(&slab->run));
}

static gboolean take_call(PlRecording *recording, guint32 run, const PlSlabView *view, const PlRingCall *call)
{
    if (call->arc >= view->arcs->len || !view->arcs->pdata[call->arc] ||
        !pl_decode_call(recording, view->arcs->pdata[call->arc], run, call))
        return FALSE;
    PlWeightedTime *time = &g_array_index(view->times, PlWeightedTime, call->arc);
    time->weight += call->weight;
    time->weighted_ns +=
        call->weight * pl_calibration_call_cost(&recording->calibration, PL_METRIC_TIME, call->ticks, call);
    return TRUE;
}

/* Returns the words used, which stops short of a call that @words cuts off; or -1 if they make no sense. */
static gssize take_batch(PlRecording *recording, guint32 run, const PlSlabView *view, const guint64 *batch,
                         size_t words)
{
    size_t used = 0;
    while (words - used >= PL_WORDS(PlRingCall)) {
        const PlRingCall *call = (const PlRingCall *)(batch + used);
        if (call->words < PL_WORDS(PlRingCall) || call->words > MOST_CALL_WORDS)
            return -1;
        if (call->words > words - used)
            break;
        recording->malformed += !take_call(recording, run, view, call);
        used += call->words;
    }
    return used ? (gssize)used : -1;
}

static void drain(PlRecording *recording, guint index)
{
    PlSlab *slab = pl_shared_slab(&recording->shared, index);
    guint64 head = LOAD(&slab->head), tail = LOAD(&slab->tail);
    if (head == tail)
        return;
    arcs_of(recording, index);
    guint32 run = run_of(recording, slab);
    g_autofree guint64 *batch = g_new(guint64, BATCH_WORDS);
    while (tail != head) {
        size_t words = MIN(head - tail, BATCH_WORDS),
               before_end = MIN(words, PL_RING_WORDS - tail % PL_RING_WORDS);
        memcpy(batch, slab->ring + tail % PL_RING_WORDS, before_end * sizeof *batch);
        memcpy(batch + before_end, slab->ring, (words - before_end) * sizeof *batch);
        gssize used = head - tail <= PL_RING_WORDS
                          ? take_batch(recording, run, &recording->slabs[index], batch, words)
                          : -1;
        recording->malformed += used < 0;
        tail = used < 0 ? head : tail + used;
        __atomic_store_n(&slab->tail, tail, __ATOMIC_RELEASE);
    }
}

static void publish_load(PlRecording *recording)
{
    gint64 now = g_get_monotonic_time();
    guint active = 0;
    for (guint i = 0; i < pl_shared_slabs_reached(&recording->shared); i++) {
        const PlSlab *slab = pl_shared_slab(&recording->shared, i);
        if (!owner_of(recording, i))
            continue;
        if (LOAD(&slab->head) != LOAD(&slab->tail))
            recording->slabs[i].active_until = now + ACTIVE_US;
        active += now < recording->slabs[i].active_until;
    }
    /* Agents read this cache line at every measured call, so it is not written without need. */
    guint32 threads_per_cpu = active / recording->processors;
    if (recording->shared.session->threads_per_cpu != threads_per_cpu)
        recording->shared.session->threads_per_cpu = threads_per_cpu;
    recording->load_due = now + LOAD_INTERVAL_US;
}

void pl_slabs_drain(PlRecording *recording)
{
    pl_calibration_update(&recording->calibration);
    for (guint i = 0; i < pl_shared_slabs_reached(&recording->shared); i++) {
        if (!owner_of(recording, i))
            continue;
        /* In a crowd the recorder gets little time too, and one round of the slabs can take seconds. */
        if (g_get_monotonic_time() >= recording->load_due)
            publish_load(recording);
        drain(recording, i);
    }
}

static PlCounter *counter_of(PlSlab *slab, guint arc)
{
    return &slab->counters[LOAD(&slab->arcs[arc].counter) % PL_COUNTERS];
}

static void add_counts(PlRecording *recording, guint index, gboolean for_good)
{
    PlSlab *slab = pl_shared_slab(&recording->shared, index);
    const GPtrArray *arcs = arcs_of(recording, index);
    *(for_good ? &recording->past_thinned : &recording->thinned) += LOAD(&slab->thinned);
    for (guint i = 0; i < arcs->len; i++) {
        PlArcSum *arc = arcs->pdata[i];
        if (!arc)
            continue;
        *(for_good ? &arc->past_measured : &arc->measured) += LOAD(&slab->arcs[i].measured);
        *(for_good ? &arc->past_calls : &arc->calls) += PL_TALLY_CALLS(LOAD(&counter_of(slab, i)->tally));
        const PlExactArc *exact = exact_arc(recording, index, i);
        const PlProbeSite *enclosing = enclosing_site(recording, LOAD(&slab->arcs[i].enclosing));
        if (exact)
            *(for_good ? &arc->past_instructions : &arc->instructions) += LOAD(&exact->instructions);
        else if (enclosing && !arc->stored.enclosing)
            arc->stored.enclosing = enclosing->recorded->stored->name;
    }
}

static void count_arcs(PlRecording *recording)
{
    recording->thinned = recording->past_thinned;
    pl_named_adopt(recording);
    for (guint i = PL_FIRST_SITE; i < recording->sites->len; i++)
        if (recording->shared.session->sites[i].calls)
            pl_arcs_get(recording, recording->sites->pdata[i], 0, NULL);
    for (guint i = 0; i < recording->arcs->len; i++) {
        PlArcSum *arc = recording->arcs->pdata[i];
        arc->calls = arc->past_calls +
                     (arc->caller ? 0 : LOAD(&recording->shared.session->sites[arc->site->index].calls));
        arc->measured = arc->past_measured;
        arc->instructions = arc->past_instructions;
    }
    for (guint i = 0; i < pl_shared_slabs_reached(&recording->shared); i++)
        if (owner_of(recording, i))
            add_counts(recording, i, FALSE);
    recording->thinned -= MIN(recording->closed_thinned, recording->thinned);
    for (guint i = 0; recording->rotation && i < recording->arcs->len; i++) {
        PlArcSum *arc = recording->arcs->pdata[i];
        arc->calls -= MIN(arc->closed.calls, arc->calls);
        arc->measured -= MIN(arc->closed.measured, arc->measured);
    }
}

static guint64 digest_of_counts(const PlStoredFunction *stored)
{
    return stored->calls + stored->measured + stored->calls_is_lower_bound +
           (guint64)fmin(stored->total_ns, 0x1p62);
}

/* Most of a program's functions are never called, and are passed over. */
void pl_slabs_sum_counters(PlRecording *recording)
{
    count_arcs(recording);
    PlProbeSite **sites = (PlProbeSite **)recording->called_sites->pdata;
    guint count = recording->called_sites->len;
    g_autofree guint64 *before = g_new(guint64, count);
    for (guint i = 0; i < count; i++) {
        before[i] = sites[i]->recorded ? digest_of_counts(sites[i]->recorded->stored) : 0;
        sites[i]->total_ns = sites[i]->calls = sites[i]->measured = 0;
    }
    for (guint i = 0; i < count; i++) {
        PlStoredFunction *stored = sites[i]->recorded ? sites[i]->recorded->stored : NULL;
        if (stored)
            stored->total_ns = stored->calls = stored->measured = 0;
    }
    recording->calls = 0;
    for (guint i = 0; i < recording->arcs->len; i++) {
        const PlArcSum *arc = recording->arcs->pdata[i];
        PlProbeSite *site = arc->site;
        if (!site->recorded)
            continue;
        const PlSite *shared = &recording->shared.session->sites[site->index];
        PlStoredFunction *stored = site->recorded->stored;
        PlCallTotal all = { arc->closed.calls + arc->calls, arc->closed.measured + arc->measured,
                            arc->closed.ns + pl_arc_total_ns(arc) };
        site->calls += all.calls;
        site->measured += all.measured;
        site->total_ns += all.ns;
        stored->calls += all.calls;
        stored->measured += all.measured;
        stored->total_ns += all.ns;
        stored->calls_is_lower_bound |= shared->retired || shared->refused;
        recording->calls += all.calls;
    }
    for (guint i = 0; i < count; i++)
        if (sites[i]->recorded)
            sites[i]->recorded->counts_changed |= before[i] != digest_of_counts(sites[i]->recorded->stored);
}

void pl_slabs_poke(PlRecording *recording)
{
    for (guint index = 0; index < pl_shared_slabs_reached(&recording->shared); index++) {
        PlSlab *slab = pl_shared_slab(&recording->shared, index);
        for (guint i = 0; recording->slabs[index].arcs && i < recording->slabs[index].arcs->len; i++) {
            PlCounter *counter =
                LOAD(&slab->arcs[i].weight) >= LEAST_POKED_WEIGHT ? counter_of(slab, i) : NULL;
            if (counter && !(LOAD(&counter->key) & PL_KEY_POKED))
                __atomic_fetch_or(&counter->key, PL_KEY_POKED, __ATOMIC_RELAXED);
        }
    }
}

/* A run calls thousands of functions, and a recording may have thousands of runs. Only the costly are stored.
 */
static void store_run_totals(PlRecording *recording, guint index)
{
    enum { LEAST_PART = 200 };
    PlSlab *slab = pl_shared_slab(&recording->shared, index);
    const PlSlabView *view = &recording->slabs[index];
    g_autofree PlRunTotal *totals = g_new0(PlRunTotal, recording->functions->len + 1);
    double greatest = 0;
    for (guint i = 0; i < view->arcs->len; i++) {
        const PlArcSum *arc = view->arcs->pdata[i];
        PlWeightedTime *time = &g_array_index(view->times, PlWeightedTime, i);
        if (!arc || !arc->site->recorded)
            continue;
        guint64 tally = PL_TALLY_CALLS(LOAD(&counter_of(slab, i)->tally)),
                calls = tally - MIN(time->closed_calls, tally);
        PlRunTotal *total = &totals[arc->site->recorded->stored->id];
        total->calls += calls;
        const PlExactArc *exact = exact_arc(recording, index, i);
        total->total_ns += exact          ? (double)exact->instructions
                           : time->weight ? time->weighted_ns / time->weight * (double)calls
                                          : 0;
        greatest = MAX(greatest, total->total_ns);
        *time = (PlWeightedTime){ .closed_calls = tally };
    }
    for (guint id = 1; id <= recording->functions->len; id++) {
        totals[id].function = id;
        totals[id].run = run_of(recording, slab);
        if (totals[id].total_ns > greatest / LEAST_PART)
            pl_writer_add_run_total(recording->writer, &totals[id]);
    }
    if (recording->options->simulates)
        pl_own_costs_store(recording, pl_exact_totals(slab), view->arcs, run_of(recording, slab));
}

GHashTable *pl_slabs_close_interval(PlRecording *recording)
{
    GHashTable *runs = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pl_shared_slabs_reached(&recording->shared); i++) {
        if (!owner_of(recording, i) || !recording->slabs[i].arcs)
            continue;
        store_run_totals(recording, i);
        g_hash_table_add(runs, GUINT_TO_POINTER(run_of(recording, pl_shared_slab(&recording->shared, i))));
    }
    return runs;
}

static void release(PlRecording *recording, guint index)
{
    pl_calibration_update(&recording->calibration);
    drain(recording, index);
    add_counts(recording, index, TRUE);
    store_run_totals(recording, index);
    g_clear_pointer(&recording->slabs[index].arcs, g_ptr_array_unref);
    g_clear_pointer(&recording->slabs[index].times, g_array_unref);
    PlSlab *slab = pl_shared_slab(&recording->shared, index);
    size_t kept = recording->is_broad && index < PL_RESIDENT_SLABS ? PL_COUNTING_BYTES : 0;
    memset(slab, 0, kept);
    if (madvise((char *)slab + kept, sizeof *slab - kept, MADV_REMOVE) != 0)
        memset(slab, 0, sizeof *slab);
    __atomic_store_n(&recording->shared.session->slab_owners[index], 0, __ATOMIC_RELEASE);
}

void pl_slabs_release_process(PlRecording *recording, guint32 pid)
{
    for (guint i = 0; pid && pid != PL_OWNER_UNKNOWN && i < pl_shared_slabs_reached(&recording->shared); i++)
        if (owner_of(recording, i) == pid)
            release(recording, i);
}

void pl_slabs_release_ended(PlRecording *recording)
{
    guint32 living = 0; /* A server's hundreds of threads need only one question to the kernel. */
    for (guint i = 0, threads = 0; i < pl_shared_slabs_reached(&recording->shared); i++) {
        guint32 owner = owner_of(recording, i);
        threads += owner != 0;
        recording->most_threads = MAX(recording->most_threads, threads);
        if (!owner || owner == living)
            continue;
        if (pl_shared_owner_has_ended(owner))
            release(recording, i);
        else
            living = owner;
    }
}
