/* SPDX-License-Identifier: MIT
 * slab.h: the shared memory that one thread writes and the recorder reads.
 *
 * Calls are counted by arc: a return address and a probed site. A slab outlives its thread, and the next
 * thread of the process carries on with its counts. */
#pragma once

#include "guest/wire/metric.h"
#include "guest/wire/x86_64.h"

#include <stdint.h>

enum {
    PL_COUNTER_BITS = 16,
    PL_COUNTERS = 1 << PL_COUNTER_BITS,
    PL_MAX_ARCS = PL_COUNTERS / 2,
    PL_RING_WORDS = 1 << 19,
    PL_SCRATCH_WORDS = 1 << 21,
    PL_MAX_CALLEES = 32,
};

/* A tally holds the calls made in its top 48 bits, and in the low 16 a signed countdown to the next call that
 * the agent wants to see. One addition updates both, so the count is exact whenever the thread dies. */
#define PL_TALLY_STEP 0xffff
#define PL_TALLY_CALLS(tally) (((tally) + 0x8000) >> 16)
#define PL_TALLY_COUNTDOWN(tally) ((int16_t)(tally))

/* The recorder sets this bit in a key to make the arc's next call reach the agent. */
#define PL_KEY_POKED (1ULL << 63)
#define PL_KEY_SITE_SHIFT 47
#define PL_KEY(site, return_address) (((uint64_t)(site) + 1) << PL_KEY_SITE_SHIFT ^ (return_address))
#define PL_HASH_FACTOR 0x9e3779b1u
#define PL_HASH_SEED(site) ((uint32_t)(site)*0x85ebca6bu)
#define PL_HASH(site, return_address)                                                                        \
    (((uint32_t)(return_address)*PL_HASH_FACTOR + PL_HASH_SEED(site)) >> (32 - PL_COUNTER_BITS))

typedef struct {
    uint64_t key, tally;
} PlCounter;

typedef struct {
    uint32_t site, counter;
    uint64_t caller; /* the location of the return address, or the site of an interpreted caller */
    uint64_t measured;
    uint32_t weight;        /* one call in this many is being measured */
    uint16_t enclosing;     /* 1 + the site of a measured call that was around one of these, or 0 */
    uint16_t is_count_only; /* The caller may look up its return address. */
    /* The rest is the agent's own. */
    uint32_t cost;                        /* of measuring one call, in ticks */
    uint64_t mean_ticks;                  /* of the last few measured calls */
    uint64_t skip;                        /* calls to pass over that do not fit in the countdown */
    uint64_t rate_set_at, rate_set_calls; /* when the weight was last chosen */
    uint64_t indexed_calls;               /* those that the site's running index has taken in */
    uint64_t detail_at;                   /* when callees may next be totalled */
} PlArc;

/* One finished call in the ring. It is followed by a word for each metric but time, a word for each read or
 * else the saved registers, any PlAttached, and the callees. */
typedef struct {
    uint16_t words;
    uint8_t callee_count;
    uint8_t has_callees; /* Its direct callees were totalled, though there may be none. */
    uint16_t arc;
    uint16_t reference_loop; /* the ticks of a fixed loop, timed at about its end */
    uint32_t weight;
    uint16_t reads; /* PlReads.id, or 0 */
    uint8_t
        is_cold; /* The thread had measured nothing for a while, so the agent's code had left the caches. */
    uint8_t lacks_index; /* and tid; never so in the ring */
    union {
        uint64_t nested;  /* measured calls within it */
        uint64_t touched; /* From the simulator: the bytes of its input, or PL_MISSING. */
    };
    uint64_t start, ticks;
    uint64_t result;     /* the register in which an integer is returned */
    uint64_t bytes_read; /* through libc */
    uint64_t index : 42; /* calls of its site that the process had begun before */
    uint64_t tid : 22;   /* 0 if not known; the kernel's ids have no more bits */
} PlRingCall;

typedef struct {
    uint32_t site, calls;
    uint64_t ticks, nested;
} PlCallee;

#define PL_WORDS(type) (sizeof(type) / sizeof(uint64_t))

typedef struct {
    PlCounter counters[PL_COUNTERS];
    uint16_t arc_of_counter[PL_COUNTERS];
    _Alignas(64) uint64_t head;    /* words written to the ring */
    _Alignas(64) uint64_t tail;    /* words taken from it */
    _Alignas(64) uint64_t thinned; /* measured calls that others stand for in the ring */
    _Alignas(64) uint32_t arc_count;
    uint32_t run; /* its number; see runs.h */
    _Alignas(64) PlArc arcs[PL_MAX_ARCS];
    uint64_t ring[PL_RING_WORDS];
    _Alignas(4096) uint64_t scratch[PL_SCRATCH_WORDS]; /* the agent's own */
} PlSlab;
