/* SPDX-License-Identifier: MIT
 * code_log.h: what the agent has put between the program's frames, for whoever unwinds its samples.
 *
 * A sample is unwound some time after it was taken, when its process may be gone. So agents log each area of
 * trampolines that they map, and each stub that they give a return address. */
#pragma once

#include <stdint.h>

enum { PL_CODE_LOG = 1 << 15 };

typedef struct {
    uint64_t number;  /* its position in the log, from 1; written last */
    uint64_t address; /* of the area or the stub */
    uint64_t value;   /* the bias of the area's object, or the stub's return address */
    uint64_t plan;    /* the arena offset of the area's PlPlan; 0 for a stub */
} PlCodeEntry;

typedef struct {
    uint64_t count;
    PlCodeEntry ring[PL_CODE_LOG];
} PlCodeLog;
