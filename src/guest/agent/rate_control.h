/* SPDX-License-Identifier: MIT
 * rate_control.h: chooses the calls to measure.
 *
 * Each call of an arc is measured with probability 1/weight, whatever its own cost. Unless the session fixes
 * it, the weight follows the arc's rate of calls, so that measuring takes a set share of the thread's time.
 */
#pragma once

#include "guest/agent/thread.h"

/** Sets the rate of a new @arc, before its first call is counted. */
void pl_rate_begin(PlThread *thread, PlCounter *counter, PlArc *arc);

/** The call just counted on @counter has reached the agent, at tick @now if the weight adapts.
 * Returns how many calls it stands for, or 0 if it is not to be measured. */
uint32_t pl_rate_choose(PlThread *thread, PlCounter *counter, PlArc *arc, uint64_t now);

/** Passes over the call just counted, for one that cannot be measured. */
void pl_rate_pass(PlCounter *counter, unsigned further_calls);

/** Measuring a call of @arc took @ticks, and totalling its callees @callee_ticks more. */
void pl_rate_charge(const PlThread *thread, PlArc *arc, uint64_t now, uint64_t ticks, uint64_t callee_ticks);

/** Of that, @scan_ticks went on long strings and lists, for a call of @call_ticks. That is no accident, so it
 * counts at once, and against the function's first calls too. */
PL_RARE void pl_rate_charge_scan(PlThread *thread, PlArc *arc, uint64_t scan_ticks, uint64_t call_ticks);
