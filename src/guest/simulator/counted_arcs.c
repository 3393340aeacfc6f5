#include "guest/simulator/counted_arcs.h"

#include "guest/simulator/accesses.h"
#include "guest/simulator/passes.h"

enum { PATIENCE_MS = 120000, BUCKET_BITS = 15 };

static PlCountedArc *buckets[1 << BUCKET_BITS];
static PlCountedArc **all;
static size_t count;
static PlSlab *first_slab, *last_slab;

PL_RARE static PlCountedArc *add(PlCountedArc **bucket, uint32_t site, uint32_t parent, Addr return_address)
{
    PlCountedArc *arc = pl_allocate(sizeof *arc);
    *arc = (PlCountedArc){ *bucket,
                           return_address,
                           site,
                           parent,
                           .countdown = 1,
                           .gap = 1,
                           .location = pl_code_map_locate(return_address) };
    if (!pl_simulated_sites[site].first_arc)
        pl_simulated_sites[site].first_arc = arc;
    if (!(count & (count - 1)))
        all = pl_reallocate(all, 2 * (count + 1) * sizeof *all);
    return all[count++] = *bucket = arc;
}

__attribute__((noinline)) PlCountedArc *pl_counted_arc_look_up(uint32_t site, uint32_t parent,
                                                               Addr return_address)
{
    uint64_t key = return_address ^ (uint64_t)site << 32 ^ (uint64_t)parent << 16;
    PlCountedArc **bucket = &buckets[pl_scatter(key) >> (64 - BUCKET_BITS)];
    for (PlCountedArc *arc = *bucket; arc; arc = arc->next)
        if (arc->return_address == return_address && arc->site == site && arc->parent == parent)
            return arc;
    return add(bucket, site, parent, return_address);
}

static bool has_room_for_arc(void)
{
    uint32_t *owner;
    if (!last_slab || last_slab->arc_count >= PL_MAX_ARCS)
        last_slab = pl_session_take_slab(pl_session_own_pid(), &owner);
    first_slab = first_slab ? first_slab : last_slab;
    return last_slab;
}

static bool has_place(PlCountedArc *arc)
{
    if (arc->slab || !has_room_for_arc())
        return arc->slab;
    arc->slab = last_slab;
    arc->place = last_slab->arc_count;
    last_slab->arcs[arc->place] = (PlArc){ .site = arc->site,
                                           .counter = arc->place,
                                           .caller = arc->location,
                                           .enclosing = arc->parent ? arc->parent + 1 : 0 };
    pl_exact_totals(last_slab)->arcs[arc->place].is_tail_call = arc->is_tail_call;
    pl_store(&last_slab->arc_count, arc->place + 1);
    return true;
}

/* Dropping a call would make the profile depend on the machine's load. */
static bool await_room(const PlSlab *slab, uint64_t end)
{
    static unsigned waited;
    for (; end - pl_load(&slab->tail) > PL_RING_WORDS; waited++) {
        if (waited >= PATIENCE_MS || !pl_session_is_live())
            return false;
        pl_session_wake_recorder();
        pl_sleep(1);
    }
    waited = 0;
    return true;
}

void pl_counted_arc_send(PlCountedArc *arc, PlRingCall *call)
{
    if (!has_place(arc) || !await_room(arc->slab, arc->slab->head + call->words)) {
        pl_session_lose(arc->slab ? PL_LOSS_RING_FULL : PL_LOSS_NO_SLAB);
        return;
    }
    PlSlab *slab = arc->slab;
    call->arc = arc->place;
    for (uint64_t i = 0; i < call->words; i++)
        slab->ring[(slab->head + i) % PL_RING_WORDS] = ((const uint64_t *)call)[i];
    pl_store(&slab->head, slab->head + call->words);
    slab->arcs[arc->place].measured = ++arc->measured;
}

void pl_counted_arcs_publish(uint64_t instructions)
{
    for (size_t i = 0; i < count; i++) {
        PlCountedArc *arc = all[i];
        bool is_first = pl_simulated_sites[arc->site].first_arc == arc;
        if (!(arc->calls || arc->instructions || (is_first && pl_load_tallies[arc->site].loaded)) ||
            !has_place(arc))
            continue;
        PlExactArc *exact = &pl_exact_totals(arc->slab)->arcs[arc->place];
        arc->slab->counters[arc->place].tally = arc->calls * (PL_TALLY_STEP + 1);
        exact->instructions = arc->instructions;
        if (is_first && pl_measures_sizes)
            pl_passes_update(arc->site, &exact->bytes);
    }
    if (first_slab || has_room_for_arc())
        pl_exact_totals(first_slab)->instructions = instructions;
}

void pl_counted_arcs_restart(void)
{
    for (size_t i = 0; i < count; i++) {
        PlCountedArc *arc = all[i];
        arc->calls = arc->instructions = arc->measured = pl_simulated_sites[arc->site].indexed_calls = 0;
        arc->countdown = arc->gap = 1;
        arc->slab = NULL;
        pl_passes_restart(arc->site);
    }
    first_slab = last_slab = NULL;
}
