/* SPDX-License-Identifier: MIT
 * spans.h: measures calls that announce their own start and end: regions, and interpreted functions.
 *
 * A span lies in a pool that all threads share, so any of them can end it. While it nests properly it also
 * has a frame among its thread's probed calls, which gives it callees and the metrics other than time.
 * The caller of these must have marked the thread busy. */
#pragma once

#include "guest/agent/frames.h"

typedef struct {
    uint64_t id; /* even, and never used twice; 0 while the span is free */
    uint32_t site, attached_count;
    uint32_t caller;
    bool has_frame;         /* or had; if not, none need be looked for */
    const PlThread *thread; /* NULL once detached */
    uint64_t own_ticks;     /* the thread's total when the span began */
    uint64_t entry_ticks, paused_ticks;
    uint64_t
        excluded_ticks; /* no cost of the call, nor of measuring it; only kept here while there is no frame */
    struct {
        uint64_t ticks, nested, meters[PL_METRIC_COUNT];
    } so_far; /* while it is suspended */
    struct {
        uint64_t frame, outer;    /* the function's frame, and the id of the scope around it */
        uint32_t depth, in_frame; /* the scopes around it, and those of them in the same frame */
    } scope;                      /* only for a region that ends with its scope */
    PlAttached attached[PL_MAX_ATTACHED];
    PlRingCall call;
} PlSpan;

/** Counts a call of @site, and returns its span's id, or 0 if it is not to be measured. @caller is a site,
 * or 0. Probed calls whose return addresses lie below @stack are over. */
uint64_t pl_span_begin(PlThread *thread, uint32_t site, uint32_t caller, const uint64_t *stack);

/** The span of @id, or NULL if that has ended. Needs no mark. */
PlSpan *pl_span_find(uint64_t id);

/** Ends the span of @id at tick @now, or discards it if that is 0. */
void pl_span_end(PlThread *thread, uint64_t id, uint64_t now);

/** Takes the span of @id out of its thread's nest of calls. */
void pl_span_detach(PlThread *thread, uint64_t id);

/** Stops its clocks at tick @now, until some thread takes it up again. */
void pl_span_suspend(PlThread *thread, uint64_t id, uint64_t now);
void pl_span_take_up(PlThread *thread, uint64_t id, const uint64_t *stack);

void pl_span_exclude(PlThread *thread, uint64_t id, uint64_t ticks);
