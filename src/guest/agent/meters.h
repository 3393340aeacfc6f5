/* SPDX-License-Identifier: MIT
 * meters.h: each metric but time is a running total of the thread, read at a call's entry and exit. */
#pragma once

#include "guest/agent/thread.h"

/* A call of an allocator, a lock or a transfer that has not returned yet. */
typedef struct {
    uint64_t *slot; /* of its return address; NULL if there is no such call */
    uint64_t start;
    PlHook hook;
} PlPending;

/* The totals that hooks keep. Times are in ticks. */
typedef struct {
    uint64_t blocks, alloc, io, lock_wait, lock_hold;
    uint64_t bytes_read; /* a feature, which is kept whatever the metrics */
    uint64_t held_since;
    uint32_t locks_held;
    PlPending allocating, locking, transferring;
} PlMeterTotals;

#pragma GCC visibility push(hidden)
extern __thread PlMeterTotals pl_totals;
#pragma GCC visibility pop

/** Writes the total of each of pl_settings.meters, or PL_MISSING, in their order. */
PL_RARE void pl_meters_read(const PlThread *thread, uint64_t *totals);

/** A metric's hook is being entered. Returns whether pl_meters_exit() must hear of its return. */
bool pl_meters_enter(PlHook hook, PlEntry *entry);

/** The call whose return address was in @slot has returned @result. */
PL_RARE void pl_meters_exit(const uint64_t *slot, uint64_t result);
