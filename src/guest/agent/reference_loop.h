/* SPDX-License-Identifier: MIT
 * reference_loop.h: how fast this thread's core is running, as the ticks that one fixed loop takes. */
#pragma once

#include "guest/agent/thread.h"

enum { PL_REFERENCE_LOOP_HOLDS_TICKS = 1 << 18 }; /* long enough for the readings to cost under 0.5% */

static inline uint16_t pl_reference_loop_at(PlThread *thread, uint64_t now)
{
    if (pl_unlikely((int64_t)(now - thread->reference_loop_until) > 0)) {
        /* The first run may have waited for its own code. */
        uint64_t first = pl_cpu_time_fixed_loop(), second = pl_cpu_time_fixed_loop();
        uint64_t ticks = first < second ? first : second;
        thread->reference_loop = ticks < UINT16_MAX ? ticks : UINT16_MAX;
        thread->reference_loop_until = now + PL_REFERENCE_LOOP_HOLDS_TICKS;
    }
    return thread->reference_loop;
}
