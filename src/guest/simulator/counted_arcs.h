/* counted_arcs.h: the exact calls and instructions of each arc. They are counted in private memory, and
 * copied to the recorder's slabs now and then. */
#pragma once

#include "guest/simulator/code_map.h"

typedef struct PlCountedArc {
    struct PlCountedArc *next; /**< in its bucket */
    Addr return_address;
    uint32_t site, parent; /**< The second is the site that was under way, or 0. */
    uint64_t calls, instructions;
    uint32_t countdown, gap; /**< The calls up to the next that is measured, from now and from the last. */
    uint64_t measured, location;
    bool is_tail_call;
    PlSlab *slab; /**< NULL until it has a place there. */
    uint32_t place;
} PlCountedArc;

PlCountedArc *pl_counted_arc_look_up(uint32_t site, uint32_t parent, Addr return_address);

/** Finds or adds it. */
static inline PlCountedArc *pl_counted_arc(uint32_t site, uint32_t parent, Addr return_address)
{
    PlCountedArc *arc = pl_simulated_sites[site].last_arc;
    if (pl_unlikely(!arc || arc->return_address != return_address || arc->parent != parent))
        arc = pl_simulated_sites[site].last_arc = pl_counted_arc_look_up(site, parent, return_address);
    return arc;
}

/** Hands a finished @call of @arc to the recorder, and waits if that has no room yet. */
void pl_counted_arc_send(PlCountedArc *arc, PlRingCall *call);

/** Shows the recorder all the counts so far, and that the process has run @instructions. */
void pl_counted_arcs_publish(uint64_t instructions);

/** Starts from nothing, in a forked child. */
void pl_counted_arcs_restart(void);
