/* SPDX-License-Identifier: MIT
 * thread.h: what the agent keeps for each thread.
 *
 * A PlThread lies in memory that fork wipes, so a child finds itself without a slab and takes its own.
 * When its thread has ended, a later one inherits it, slab and all. */
#pragma once

#include "guest/agent/hardware.h"
#include "guest/agent/session.h"
#include "guest/wire/reads.h"

enum { PL_KNOWN_PAGES = 1024, PL_CHUNK_WORDS = 32 };
/* fast_path.c checks that a ready frame is large enough. */
enum { PL_READY_FRAMES = 8, PL_READY_FRAME_WORDS = PL_MAX_READS + 144 };

/* The layout of PlSlab.scratch. */
typedef struct {
    uint64_t pages[PL_KNOWN_PAGES];
    uint64_t chunk[PL_CHUNK_WORDS];
    uint64_t ready_frames[PL_READY_FRAMES][PL_READY_FRAME_WORDS];
    uint64_t
        frames[PL_SCRATCH_WORDS - PL_KNOWN_PAGES - PL_CHUNK_WORDS - PL_READY_FRAMES * PL_READY_FRAME_WORDS];
} PlScratch;

typedef struct PlFrame PlFrame;

/* An arc whose next call can take the fast path. */
typedef struct {
    _Alignas(64) const PlProbe *probe;
    uint64_t return_address, stub;
    PlCounter *counter;
    const PlReads *reads;
    PlFrame *frame;
    uint32_t epoch;
    PlRingCall call; /* as it is at the start */
} PlReady;

/* What the thread's accounts were when the program began to work out a feature. */
typedef struct {
    uint64_t id, start, own_ticks, measured;
    uint64_t totals[PL_METRIC_COUNT];
} PlPause;

/* Pauses may nest. They form a ring, since one that an exception has left is never resumed. */
enum { PL_PAUSES = 4 };

typedef struct {
    /* Trampolines count in here. While it is NULL every call reaches the agent. */
    _Alignas(64) PlCounter *counters;
    PlSlab *slab;
    PlFrame *top;
    uint64_t own_ticks, measured; /* totals of the agent's work, and of calls measured */
    uint64_t ring_limit;          /* the ring has room up to here */

    uint32_t thinning;     /* While the ring is filling up, only one call in 2^thinning is written. */
    uint64_t slow_ticks;   /* A call this slow is written all the same. */
    uint32_t gap, to_pass; /* calls between two that are written, and how many of them are still to come */

    uint64_t written_at, stride_began;

    uint64_t worked_at;     /* when it last measured a call */
    uint64_t scan_ticks;    /* spent on long strings and lists, for the call in hand */
    uint64_t scans_paid_at; /* when all such work so far will have been within its share of the time */

    uint64_t reference_loop_until;
    uint16_t reference_loop;

    uint64_t random;
    uint64_t spacing_factor;       /* Measured calls of one arc lie this many times their cost apart. */
    uint64_t extra_spacing_factor; /* while the recorder is behind */
    uint64_t window_start, window_spent;

    uint32_t epoch, generation;
    bool may_load;      /* A fault would reach our handler. */
    uint64_t last_page; /* one that is known to be readable */
    uint64_t chunk_address;
    uint64_t mapped_start, mapped_end; /* a stretch that is known to have no gap */

    uint64_t own[PL_METRIC_COUNT]; /* the agent's share of each other metric */
    PlHardware hardware;

    uint64_t owner; /* thread pointer */
    int tid;        /* 0 if unknown */

    PlReady ready[PL_READY_FRAMES];
    PlPause pauses[PL_PAUSES];
    unsigned pause_count;
} PlThread;

#pragma GCC visibility push(hidden)
/** Without a slab until pl_thread_adopt() has succeeded. */
extern __thread PlThread *pl_thread;
extern PlThread pl_no_thread;
#pragma GCC visibility pop

static inline PlScratch *pl_thread_scratch(const PlThread *thread)
{
    return (PlScratch *)thread->slab->scratch;
}

static inline uint32_t pl_thread_random(PlThread *thread)
{
    thread->random = thread->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return thread->random >> 32;
}

/** In a process that was attached to, threads start with no pl_thread. Each way into the agent calls this. */
static inline void pl_thread_ensure(void)
{
    if (pl_unlikely(!pl_thread))
        pl_thread = &pl_no_thread;
}

bool pl_threads_init(void);

/** Readies all threads' states for another session. No thread may be using its own. */
void pl_threads_forget_slabs(void);

/** Gives the calling thread a slab. NULL if there is none to be had. */
PL_RARE PlThread *pl_thread_adopt(void);
