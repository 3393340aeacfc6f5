/* SPDX-License-Identifier: MIT */
#include "guest/agent/arcs.h"

#include "guest/agent/callers.h"
#include "guest/agent/objects.h"
#include "guest/agent/stubs.h"

/* By site, for all threads. A forked child counts on from its parent. */
static uint64_t calls_begun[PL_MAX_SITES];

void pl_arcs_identify(const PlThread *thread, PlRingCall *call)
{
    PlArc *arc = &thread->slab->arcs[call->arc % PL_MAX_ARCS];
    uint64_t calls = PL_TALLY_CALLS(thread->slab->counters[arc->counter % PL_COUNTERS].tally),
             fresh = calls - arc->indexed_calls;
    arc->indexed_calls = calls;
    call->index = __atomic_add_fetch(&calls_begun[arc->site % PL_MAX_SITES], fresh, __ATOMIC_RELAXED) - 1;
    call->tid = thread->tid;
    call->lacks_index = false;
}

void pl_arcs_restart_indices(void)
{
    for (uint32_t site = 0; site < PL_MAX_SITES; site++)
        if (pl_load(&calls_begun[site])) /* A page that is only read takes no memory. */
            calls_begun[site] = 0;
}

bool pl_arcs_add(PlSlab *slab, PlCounter *counter, uint32_t site, uint64_t return_address)
{
    uint32_t index = slab->arc_count;
    if (index >= PL_MAX_ARCS)
        return false;
    PlArc *arc = &slab->arcs[index];
    arc->site = site;
    arc->counter = counter - slab->counters;
    bool is_interpreted = return_address < PL_MAX_SITES;
    arc->caller = is_interpreted ? return_address : pl_objects_locate(pl_stub_unwrap(return_address));
    arc->is_count_only = !is_interpreted && !pl_caller_bears_stub(return_address);
    arc->weight = 1;
    slab->arc_of_counter[arc->counter] = index;
    pl_store(&slab->arc_count, index + 1);
    pl_store(&counter->key, PL_KEY(site, return_address) & ~PL_KEY_POKED);
    return true;
}
