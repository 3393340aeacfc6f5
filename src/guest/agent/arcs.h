/* SPDX-License-Identifier: MIT
 * arcs.h: the hash table of counters that trampolines look into. They try only the first place. */
#pragma once

#include "guest/agent/thread.h"

/** The counter of calls to @site that return to @return_address; a free one if there is none yet. */
static inline PlCounter *pl_arcs_find(PlSlab *slab, uint32_t site, uint64_t return_address)
{
    uint64_t key = PL_KEY(site, return_address) & ~PL_KEY_POKED;
    uint32_t index = PL_HASH(site, return_address);
    /* The table is never more than half full, unless the program has written over it. */
    for (unsigned tries = 1; tries < PL_COUNTERS; tries++, index = (index + 1) % PL_COUNTERS) {
        uint64_t found = __atomic_load_n(&slab->counters[index].key, __ATOMIC_RELAXED) & ~PL_KEY_POKED;
        if (found == key || !found)
            break;
    }
    return &slab->counters[index];
}

static inline PlArc *pl_arcs_of(PlSlab *slab, const PlCounter *counter)
{
    return &slab->arcs[slab->arc_of_counter[counter - slab->counters] % PL_MAX_ARCS];
}

/** Gives @call, which has just been counted, its index and thread. The site's other arcs add their calls
 * to the index only when one of them is measured. */
void pl_arcs_identify(const PlThread *thread, PlRingCall *call);

/** Has the next call of each site get the index 0. */
void pl_arcs_restart_indices(void);

/** Puts the free @counter to use. False if the table is full. */
PL_RARE bool pl_arcs_add(PlSlab *slab, PlCounter *counter, uint32_t site, uint64_t return_address);
