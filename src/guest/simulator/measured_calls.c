#include "guest/simulator/measured_calls.h"

#include "guest/agent/requests.h"
#include "guest/simulator/accesses.h"
#include "guest/simulator/counts.h"
#include "guest/simulator/guest_reads.h"

#include <pub_tool_libcproc.h>

enum {
    /* An arc has a call measured whenever it has cost this part of the run again, or this much. */
    RUN_PARTS = 512,
    MOST_INSTRUCTIONS_APART = 4 << 20,
    /* Features take long to compile. In a large program, the k-th function to get them has cost k times this.
     */
    INSTRUCTIONS_FOR_FEATURES = 1 << 20,
};

typedef struct {
    uint64_t bytes_read;
    uint32_t tid;
} Thread;

struct PlMeasuredCall {
    PlCallInput input;
    PlRunningCounts before;
    const Thread *thread;
    uint32_t pid;
    PlCallee callees[PL_MAX_CALLEES];
    PlRingCall call;
    uint64_t words[]; /* the rest of it */
};

static Thread *threads;
static uint32_t pid;

void pl_measured_calls_start_thread(ThreadId thread)
{
    threads = threads ? threads : pl_allocate(VG_N_THREADS * sizeof *threads);
    threads[thread].tid = VG_(gettid)();
    pid = VG_(getpid)();
}

void pl_measured_calls_add_bytes_read(ThreadId thread, uint64_t bytes)
{
    threads[thread].bytes_read += bytes;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* How many calls the next measured one is to stand for, on average. */
static uint64_t mean_gap(const PlCountedArc *arc, uint64_t instructions)
{
    PlSite *site = &pl_session->sites[arc->site];
    if (pl_settings.every)
        return pl_settings.every;
    if (pl_load(&site->first_calls) > 0 && __atomic_fetch_sub(&site->first_calls, 1, __ATOMIC_RELAXED) > 0)
        return 1;
    uint64_t apart = least(instructions / RUN_PARTS, MOST_INSTRUCTIONS_APART);
    return 1 +
           least(arc->calls / (site->calls_per_doubling + 1), apart / (arc->instructions / arc->calls + 1));
}

/* A fixed gap could keep step with a pattern in the calls. */
static uint32_t draw_gap(const PlCountedArc *arc, uint64_t mean)
{
    uint64_t seed = pl_scatter(arc->calls + ((uint64_t)arc->site << 32));
    return 1 + (pl_scatter(seed ^ seed >> 32) >> 32) % (2 * mean - 1);
}

/* NULL if the function has no features yet. */
static const PlReads *reads_of(const PlCountedArc *arc)
{
    static uint64_t functions_with_features;
    PlSimulatedSite *site = &pl_simulated_sites[arc->site];
    const uint32_t *offset = &pl_session->sites[arc->site].reads;
    if (pl_measures_sizes && !site->has_asked_for_features && !site->is_library &&
        arc->instructions > (functions_with_features + 1) * INSTRUCTIONS_FOR_FEATURES) {
        site->has_asked_for_features = true;
        functions_with_features++;
        if (!pl_load(offset))
            pl_request(PL_ASKS_FOR_FEATURES, "/", arc->site);
    }
    return pl_load(offset) ? (const PlReads *)(pl_session->arena + *offset) : NULL;
}

PL_RARE PlMeasuredCall *pl_measured_call_begin(PlCountedArc *arc, const PlGuestState *state,
                                               uint64_t instructions)
{
    const PlReads *reads = reads_of(arc);
    size_t words = pl_settings.meter_count + (reads ? reads->count : PL_SAVED_REGISTERS);
    PlMeasuredCall *measured =
        VG_(malloc)("perflaw", sizeof *measured + words * sizeof(uint64_t) + sizeof measured->callees);
    pl_input_begin(&measured->input);
    measured->before = pl_counts;
    measured->thread = &threads[VG_(get_running_tid)()];
    measured->pid = pid;
    measured->call = (PlRingCall){ .words = PL_WORDS(PlRingCall) + words,
                                   .has_callees = pl_session->totals_callees,
                                   .weight = arc->gap,
                                   .reads = reads ? reads->id : 0,
                                   .start = pl_cpu_ticks(),
                                   .bytes_read = measured->thread->bytes_read,
                                   .index = pl_simulated_sites[arc->site].indexed_calls - 1,
                                   .tid = measured->thread->tid };
    uint64_t *values = measured->words + pl_settings.meter_count;
    if (reads)
        pl_guest_read(state, pl_simulated_sites[arc->site].bias, reads, values);
    for (unsigned i = 0; !reads && i < PL_SAVED_REGISTERS; i++)
        values[i] = pl_guest_register(state, i);
    arc->countdown = arc->gap = draw_gap(arc, mean_gap(arc, instructions));
    return measured;
}

__attribute__((noinline)) void pl_measured_call_add_callee(PlMeasuredCall *measured, uint32_t site,
                                                           uint64_t instructions)
{
    PlRingCall *call = &measured->call;
    if (!call->has_callees)
        return;
    unsigned i = 0;
    while (i < call->callee_count && measured->callees[i].site != site)
        i++;
    if (i == PL_MAX_CALLEES) {
        call->has_callees = call->callee_count = 0;
        return;
    }
    if (i == call->callee_count)
        measured->callees[call->callee_count++] = (PlCallee){ .site = site };
    measured->callees[i].calls++;
    measured->callees[i].ticks += instructions;
}

static void put_costs(PlMeasuredCall *measured)
{
    const uint64_t costs[PL_METRIC_COUNT] = {
        [PL_METRIC_INSTRUCTIONS] = pl_counts.instructions - measured->before.instructions,
        [PL_METRIC_LOADS] = pl_counts.loads - measured->before.loads,
        [PL_METRIC_STORES] = pl_counts.stores - measured->before.stores,
        [PL_METRIC_CACHE_MISSES] = pl_counts.cache_misses - measured->before.cache_misses,
    };
    measured->call.ticks = costs[PL_METRIC_INSTRUCTIONS];
    uint64_t *word = measured->words;
    for (uint32_t meters = pl_settings.meters; meters; meters &= meters - 1)
        *word++ = costs[__builtin_ctz(meters)];
}

PL_RARE void pl_measured_call_end(PlMeasuredCall *measured, PlCountedArc *arc, uint64_t result, bool is_whole)
{
    PlRingCall *call = &measured->call;
    call->touched = pl_input_end();
    call->result = result;
    call->bytes_read = measured->thread->bytes_read - call->bytes_read;
    put_costs(measured);
    pl_copy((uint64_t *)call + call->words, measured->callees, call->callee_count * sizeof(PlCallee));
    call->words += call->callee_count * PL_WORDS(PlCallee);
    if (is_whole && measured->pid == pid)
        pl_counted_arc_send(arc, call);
    VG_(free)(measured);
}
