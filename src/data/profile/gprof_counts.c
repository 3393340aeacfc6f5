#include "data/profile/gprof_counts.h"

static void function_clear(gpointer data)
{
    g_free(((PlGprofFunction *)data)->name);
    g_free(((PlGprofFunction *)data)->location);
}

PlGprofCounts *pl_gprof_counts_new(void)
{
    PlGprofCounts *counts = g_new0(PlGprofCounts, 1);
    counts->functions = g_array_new(FALSE, FALSE, sizeof(PlGprofFunction));
    g_array_set_clear_func(counts->functions, function_clear);
    counts->arcs = g_array_new(FALSE, FALSE, sizeof(PlGprofArc));
    return counts;
}

void pl_gprof_counts_free(PlGprofCounts *counts)
{
    g_array_unref(counts->functions);
    g_array_unref(counts->arcs);
    g_free(counts);
}
