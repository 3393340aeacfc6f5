/* merging.h: what the steps of merge.c share, as they fill the tables of one profile in memory. */
#pragma once

#include "data/fleet/selection.h"
#include "data/profile/database.h"
#include "data/profile/profile.h"

typedef struct {
    const PlSelection *selection;
    PlEngine *engine;
    PlDatabase *database;
    const char *failure; /**< SQLite's first, or NULL. */
    PlFleetSums sums;
    double sample_period_ns; /**< 0 if the samples are not used. */
    GPtrArray *functions;    /**< PlStoredFunction *, costliest first; `stored` counts the engine's calls. */
    GHashTable *by_name;     /**< The same. */
    GHashTable *frames;      /**< One more than a frame's id, by its stack's id in the engine. */
    GHashTable *runs;        /**< PlMergedRun, by its id in the engine. */
} PlMerging;

typedef struct {
    guint64 engine_id, push;
    gint64 id;
    PlRun *run;         /**< NULL until it is fetched. */
    gboolean is_listed; /**< It is of the sample of runs, and not only the run of a call. */
    guint64 last_call_ns;
} PlMergedRun;

/** Runs a statement on the profile. @types are as for pl_schema_bind(). */
void pl_merging_put(PlMerging *merging, const char *sql, const char *types, ...);
/** Leaves out a @value that is not finite. */
void pl_merging_put_number(PlMerging *merging, const char *fact, double value);

/** Finds or adds the run. */
PlMergedRun *pl_merging_run(PlMerging *merging, guint64 engine_id);

/* The steps, in their order. */
gboolean pl_merge_facts(PlMerging *merging, GError **error);
gboolean pl_merge_functions(PlMerging *merging, GError **error);
/** Only the @wanted functions (PlStoredFunction *) get columns and calls. */
gboolean pl_merge_columns(PlMerging *merging, const GPtrArray *wanted, GError **error);
gboolean pl_merge_calls(PlMerging *merging, const GPtrArray *wanted, GError **error);
gboolean pl_merge_stacks(PlMerging *merging, GError **error);
gboolean pl_merge_runs(PlMerging *merging, GError **error);
