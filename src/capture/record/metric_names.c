#include "capture/record/metric_names.h"

static const char *const names[PL_METRIC_COUNT] = {
    [PL_METRIC_TIME] = "time",
    [PL_METRIC_CPU] = "cpu",
    [PL_METRIC_ALLOC] = "alloc",
    [PL_METRIC_LOCK_WAIT] = "lock_wait",
    [PL_METRIC_LOCK_HOLD] = "lock_hold",
    [PL_METRIC_MINOR_FAULTS] = "minor_faults",
    [PL_METRIC_MAJOR_FAULTS] = "major_faults",
    [PL_METRIC_SWITCHES] = "switches",
    [PL_METRIC_IO] = "io",
    [PL_METRIC_BLOCKS] = "blocks",
    [PL_METRIC_INSTRUCTIONS] = "instructions",
    [PL_METRIC_CYCLES] = "cycles",
    [PL_METRIC_LOADS] = "loads",
    [PL_METRIC_STORES] = "stores",
    [PL_METRIC_CACHE_MISSES] = "cache_misses",
};

const char *pl_metric_name(PlMetric metric)
{
    return names[metric];
}

gboolean pl_metric_find(const char *name, PlMetric *metric)
{
    for (*metric = 0; *metric < PL_METRIC_COUNT; ++*metric)
        if (g_ascii_strcasecmp(name, names[*metric]) == 0)
            return TRUE;
    return FALSE;
}
