/* SPDX-License-Identifier: MIT
 * measure.h: the start and end of a measured call, and the account of the agent's own work. */
#pragma once

#include "guest/agent/frames.h"

/* A stretch of the agent's work, to be taken out of the calls that enclose it. */
typedef struct {
    uint64_t start;   /* 0 if nothing needs the account */
    uint64_t *totals; /* room for each of pl_settings.meters */
} PlWork;

/** Opens @work, unless it is open. */
void pl_work_begin(const PlThread *thread, PlWork *work);
/** Closes @work, and leaves the current totals in it. Returns the time. */
uint64_t pl_work_end(PlThread *thread, PlWork *work);

/** Whether to measure an empty call first, to learn what measuring adds when its code has gone cold. */
bool pl_measure_wants_cold_calibration(PlThread *thread);

/** Total @i of @work, less the agent's share. */
static inline uint64_t pl_work_programs_total(const PlThread *thread, const PlWork *work, unsigned i)
{
    return work->totals[i] == PL_MISSING ? PL_MISSING : work->totals[i] - thread->own[i];
}

/* A call that is to be timed. */
typedef struct {
    PlEntry *entry;
    const PlProbe *probe;
    PlArc *arc; /* NULL for a hook */
    uint64_t digest;
    uint32_t weight; /* 0 if only its caller wants the time */
} PlCandidate;

/** Reads the features and starts the clocks, closing @work. Returns the stub to go through, or 0. */
uint64_t pl_measure_begin(PlThread *thread, const PlCandidate *candidate, PlWork *work);

/** Finishes the calls that have returned through @slot at tick @now, with @result. */
void pl_measure_end(PlThread *thread, const uint64_t *slot, uint64_t digest, uint64_t now, uint64_t result);

/** What to read at @probe's calls, or NULL. */
const PlReads *pl_measure_reads(const PlProbe *probe);

/** The words that a call with @reads, or without, has for its features. */
static inline uint32_t pl_measure_feature_words(const PlReads *reads)
{
    return !reads ? PL_SAVED_REGISTERS : reads->count <= PL_MAX_READS ? reads->count : 0;
}

/** Sets the ticks of @frame's call, less the agent's, and what else is known only at its end. */
void pl_measure_stop_clock(PlThread *thread, PlFrame *frame, uint64_t now, uint64_t result);

/** Hands a finished @call, with its callees if they are whole, to the ring. */
void pl_measure_publish(PlThread *thread, PlRingCall *call);
