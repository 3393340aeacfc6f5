/* SPDX-License-Identifier: MIT
 * simulation.h: what the simulator and the recorder share, beyond what an agent does.
 *
 * The simulator joins the session as an agent would, and fills slabs in the same way, with instructions for
 * ticks. An arc's `enclosing` is the function that was under way in all of its calls. */
#pragma once

#include "guest/wire/slab.h"

/* Its options. The first is followed by what PL_SESSION_VARIABLE would hold. */
#define PL_SESSION_OPTION "--session="
#define PL_NO_SIZES_OPTION "--no-sizes"

#define PL_SIMULATED_METRICS                                                                                 \
    (PL_METRIC_BIT(PL_METRIC_INSTRUCTIONS) | PL_METRIC_BIT(PL_METRIC_LOADS) |                                \
     PL_METRIC_BIT(PL_METRIC_STORES) | PL_METRIC_BIT(PL_METRIC_CACHE_MISSES))

typedef struct {
    uint64_t address;
    uint16_t site;
    uint16_t function;   /* the same for all sites of one name */
    uint32_t is_library; /* Its loads are its caller's, and so are the calls that it makes of its like. */
} PlFunctionStart;

enum { PL_MAX_CODE_SEGMENTS = 8 };

/* The answer to PL_ASKS_FOR_PLAN. Addresses are the file's. */
typedef struct {
    uint32_t object, start_count;
    uint64_t start, end; /* of the object */
    struct {
        uint64_t offset, address, size;
    } code[PL_MAX_CODE_SEGMENTS];
    PlFunctionStart starts[]; /* by rising address */
} PlSimulationPlan;

/* What one function loaded in all its calls, in bytes. The last two are estimates. */
typedef struct {
    uint64_t loaded, distinct;
    uint64_t reread; /* the distinct ones, other than constants, that it loaded PL_REREAD_TIMES or more */
} PlBytesLoaded;

enum { PL_REREAD_TIMES = 100 };

typedef struct {
    uint64_t instructions;
    uint64_t is_tail_call;
    PlBytesLoaded bytes; /* of its site, in one arc of each */
} PlExactArc;

/* It lies in a slab's scratch. */
typedef struct {
    uint64_t instructions; /* all that the process ran, in its first slab */
    PlExactArc arcs[PL_MAX_ARCS];
} PlExactTotals;

static inline PlExactTotals *pl_exact_totals(PlSlab *slab)
{
    _Static_assert(sizeof(PlExactTotals) <= sizeof slab->scratch, "the totals must fit");
    return (PlExactTotals *)slab->scratch;
}
