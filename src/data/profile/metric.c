#include "data/profile/metric.h"

static const struct {
    const char *name, *unit;
} metrics[PL_METRIC_COUNT] = {
    [PL_METRIC_TIME] = { "time", "ns" },
    [PL_METRIC_CPU] = { "cpu", "ns" },
    [PL_METRIC_ALLOC] = { "alloc", "B" },
    [PL_METRIC_LOCK_WAIT] = { "lock_wait", "ns" },
    [PL_METRIC_LOCK_HOLD] = { "lock_hold", "ns" },
    [PL_METRIC_MINOR_FAULTS] = { "minor_faults", "" },
    [PL_METRIC_MAJOR_FAULTS] = { "major_faults", "" },
    [PL_METRIC_SWITCHES] = { "switches", "" },
    [PL_METRIC_IO] = { "io", "B" },
    [PL_METRIC_BLOCKS] = { "blocks", "" },
    [PL_METRIC_INSTRUCTIONS] = { "instructions", "" },
    [PL_METRIC_CYCLES] = { "cycles", "" },
};

const char *pl_metric_name(PlMetric metric)
{
    return metrics[metric].name;
}

const char *pl_metric_unit(PlMetric metric)
{
    return metrics[metric].unit;
}

gboolean pl_metric_find(const char *name, PlMetric *metric)
{
    for (PlMetric each = 0; each < PL_METRIC_COUNT; each++) {
        if (g_ascii_strcasecmp(name, metrics[each].name) != 0)
            continue;
        if (metric)
            *metric = each;
        return TRUE;
    }
    return FALSE;
}

char *pl_feature_name_apart(const char *name)
{
    gboolean is_reserved = pl_metric_find(name, NULL) || g_ascii_strcasecmp(name, "function") == 0 ||
                           g_ascii_strcasecmp(name, "weight") == 0;
    return is_reserved ? g_strconcat("arg.", name, NULL) : g_utf8_make_valid(name, -1);
}
