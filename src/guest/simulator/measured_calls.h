/* measured_calls.h: the calls that go to the recorder one by one, with their features and sizes.
 *
 * Which calls those are depends on counts alone, so a program that does the same gets the same profile. */
#pragma once

#include "guest/simulator/counted_arcs.h"
#include "guest/simulator/x86_64/guest_state.h"

typedef struct PlMeasuredCall PlMeasuredCall;

/** The countdown of @arc has run out, when the process has run @instructions. Sets the next one. */
PlMeasuredCall *pl_measured_call_begin(PlCountedArc *arc, const PlGuestState *state, uint64_t instructions);

/** It made a call of @site itself, which took @instructions. */
void pl_measured_call_add_callee(PlMeasuredCall *measured, uint32_t site, uint64_t instructions);

/** Ends the innermost call, and frees it. @result is PL_MISSING unless it returned. Unless it @is_whole, the
 * recorder does not get it. */
void pl_measured_call_end(PlMeasuredCall *measured, PlCountedArc *arc, uint64_t result, bool is_whole);

/** The running thread has got this many bytes from a file or a socket. */
void pl_measured_calls_add_bytes_read(ThreadId thread, uint64_t bytes);

/** Call it as @thread starts, and in a forked child. The calls that a child inherits are its parent's. */
void pl_measured_calls_start_thread(ThreadId thread);
