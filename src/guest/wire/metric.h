/* SPDX-License-Identifier: MIT
 * metric.h: the costs that a call can have. */
#pragma once

typedef enum {
    PL_METRIC_TIME,
    PL_METRIC_CPU,
    PL_METRIC_ALLOC,
    PL_METRIC_LOCK_WAIT,
    PL_METRIC_LOCK_HOLD,
    PL_METRIC_MINOR_FAULTS,
    PL_METRIC_MAJOR_FAULTS,
    PL_METRIC_SWITCHES,
    PL_METRIC_IO,
    PL_METRIC_BLOCKS,
    PL_METRIC_INSTRUCTIONS,
    PL_METRIC_CYCLES,
    PL_METRIC_LOADS,
    PL_METRIC_STORES,
    PL_METRIC_CACHE_MISSES,
    PL_METRIC_COUNT
} PlMetric;

#define PL_METRIC_BIT(metric) (1u << (metric))

/* Those that getrusage() gives. */
#define PL_USAGE_METRICS                                                                                     \
    (PL_METRIC_BIT(PL_METRIC_MINOR_FAULTS) | PL_METRIC_BIT(PL_METRIC_MAJOR_FAULTS) |                         \
     PL_METRIC_BIT(PL_METRIC_SWITCHES))
