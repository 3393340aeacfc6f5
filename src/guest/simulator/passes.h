/* passes.h: how many bytes each function loads, how many of those are distinct, and how many it keeps
 * loading again.
 *
 * A set of all addresses for each function would take too much memory. So each keeps only the lines of memory
 * whose hash is below a limit, and halves that when its table fills (Wegman's adaptive sampling). */
#pragma once

#include "guest/simulator/core.h"

enum { PL_LINE_BITS = 6, PL_TALLY_PARTS = 3 };

typedef struct {
    uint64_t loaded[PL_TALLY_PARTS]; /**< in parts, so that an addition need not wait for the one before */
    uint64_t left_out; /**< A line is sampled if its hash has none of these bits, which are the highest. */
} PlLoadTally;

extern PlLoadTally pl_load_tallies[PL_MAX_SITES];

/** False if there is no room for what it needs to know of @span bytes of addresses. */
bool pl_passes_init(uint64_t span);

void pl_passes_sample(uint32_t site, Addr address, unsigned size);

/** Takes in a load by @site, of up to 64 bytes. A @size of 0 does nothing. @part should go round. */
static inline void pl_passes_add(uint32_t site, Addr address, unsigned size, unsigned part)
{
    PlLoadTally *tally = &pl_load_tallies[site];
    tally->loaded[part] += size;
    if (pl_unlikely(!((pl_scatter(address >> PL_LINE_BITS) & tally->left_out) | !size)))
        pl_passes_sample(site, address, size);
}

/** The kernel has put new input there, so further loads are not of the same bytes. */
void pl_passes_refill(Addr start, SizeT size);

uint64_t pl_passes_loaded(uint32_t site);

/** Brings @bytes up to date. */
void pl_passes_update(uint32_t site, PlBytesLoaded *bytes);

void pl_passes_restart(uint32_t site);
