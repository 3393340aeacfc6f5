/* gprof_counts.h: what a gmon.out holds, with names in place of addresses. */
#pragma once

#include <glib.h>

typedef struct {
    char *name;     /**< NULL for code outside any function. */
    char *location; /**< "file:line", or NULL. */
    double self_ns;
} PlGprofFunction;

/** The calls from one place in the code. */
typedef struct {
    guint caller, callee; /**< Indices of functions. */
    guint64 calls;
} PlGprofArc;

typedef struct {
    GArray *functions; /**< PlGprofFunction. Two may have one name. */
    GArray *arcs;      /**< PlGprofArc */
    guint64 samples;
} PlGprofCounts;

PlGprofCounts *pl_gprof_counts_new(void);
void pl_gprof_counts_free(PlGprofCounts *counts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlGprofCounts, pl_gprof_counts_free)
