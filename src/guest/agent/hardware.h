/* SPDX-License-Identifier: MIT
 * hardware.h: the processor's counters of instructions and cycles, read without a system call. */
#pragma once

#include "guest/agent/thread.h"

/** Starts the counters that the session asks for, in place of any that @thread had. */
void pl_hardware_open(PlThread *thread);

/** The running total of @metric, or PL_MISSING. */
uint64_t pl_hardware_read(const PlThread *thread, PlMetric metric);
