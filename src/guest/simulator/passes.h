/* passes.h: how many bytes each function loads, how many of those are distinct, and how many it keeps
 * loading again.
 *
 * A set of all addresses for each function would take too much memory. So each keeps only the lines of memory
 * whose hash is below a limit, and halves that when its table fills (Wegman's adaptive sampling). */
#pragma once

#include "guest/simulator/trace.h"

enum { PL_SAMPLED_LINE = 64 };

typedef struct {
    uint64_t left_out; /**< A line is sampled if its hash has none of these bits, which are the highest. */
    uint64_t loaded;
} PlLoadTally;

/** By site. Site 0 stands for none, and wants nothing. */
extern PlLoadTally pl_load_tallies[PL_MAX_SITES];

#define PL_REFILLS_BYTES (PL_TRACED_SPAN / PL_PAGE * sizeof(uint32_t))

/** @memory is that many bytes of zeros, for it to use. */
void pl_passes_init(uint32_t *memory);

static inline bool pl_passes_wants(uint64_t access)
{
    return !(pl_scatter(pl_access_address(access) / PL_SAMPLED_LINE) &
             pl_load_tallies[pl_access_site(access)].left_out);
}

/** Takes in an @access that it wants. */
void pl_passes_add(uint64_t access);

/** The kernel has put new input there, so further loads are not of the same bytes. */
void pl_passes_refill(Addr start, SizeT size);

/** Brings @bytes up to date. */
void pl_passes_update(uint32_t site, PlBytesLoaded *bytes);

void pl_passes_restart(uint32_t site);
