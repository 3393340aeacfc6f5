/* SPDX-License-Identifier: MIT
 * hardware.h: the processor's counters of instructions and cycles, read without a system call. */
#pragma once

#include "guest/agent/session.h"

enum { PL_HARDWARE_COUNTERS = 2 };

/* One thread's counters. */
typedef struct {
    void *pages[PL_HARDWARE_COUNTERS][PL_MAX_CORE_KINDS]; /* A counter counts on one kind of core. */
} PlHardware;

/** Starts those that the session asks for in the calling thread, in place of any that @hardware had. */
void pl_hardware_open(PlHardware *hardware);

void pl_hardware_close(PlHardware *hardware);

/** The running total of @metric, or PL_MISSING. */
uint64_t pl_hardware_read(const PlHardware *hardware, PlMetric metric);
