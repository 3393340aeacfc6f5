/* clock.h: the counter that the agent times calls by. */
#pragma once

#include <stdint.h>
#include <x86gprintrin.h>

static inline uint64_t pl_clock_ticks(void)
{
    return __rdtsc();
}
