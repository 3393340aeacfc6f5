/* calls.h: one function's calls, in columns. Profiles and tables both load into this shape,
 * and all analysis starts from it. Rows are in call order. */
#pragma once

#include <glib.h>

/** The feature that says how fast the core was running; see infer/steady.h. */
#define PL_YARDSTICK "sys.yardstick_ns"

typedef struct {
    char *name;
    double *values;     /**< One a row; NAN where missing. */
    GPtrArray *labels;  /**< char *. Non-NULL for a label feature, whose values index it. */
    char *unit;         /**< Of a metric: "ns", "B" or "". NULL for a feature. */
    GArray *thresholds; /**< double. Constants that the function compares against; may be NULL. */
} PlColumn;

typedef struct {
    char *function;
    char *location;      /**< "file:line", or NULL. */
    guint64 total_calls; /**< All calls made, stored or not. */
    gboolean calls_is_lower_bound;
    double total_ns; /**< Their time, as estimated from all that were measured; 0 if not known. */
    size_t rows;
    /** The calls that each row stands for. A profile keeps its slowest and most extreme calls on purpose,
     * with small weights, so any estimate that ignores weights is biased. */
    double *weights;
    GPtrArray *metrics;  /**< PlColumn * */
    GPtrArray *features; /**< PlColumn * */
} PlCalls;

/** A column in which every value is missing. @unit is NULL for a feature. */
PlColumn *pl_column_new(const char *name, const char *unit, size_t rows);
void pl_column_free(PlColumn *column);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlColumn, pl_column_free)

/** @rows calls of weight 1, with no columns yet. */
PlCalls *pl_calls_new(const char *function, size_t rows);
void pl_calls_free(PlCalls *calls); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCalls, pl_calls_free)

/** An empty array that owns the PlCalls put in it. */
GPtrArray *pl_calls_array_new(void);

/** Add a column in which every value is missing. @calls owns it. */
PlColumn *pl_calls_add_metric(PlCalls *calls, const char *name, const char *unit);
PlColumn *pl_calls_add_feature(PlCalls *calls, const char *name);

/** Whether @feature is one that a cost may depend on, which the yardstick is not. */
gboolean pl_column_is_input(const PlColumn *feature);
gboolean pl_calls_have_inputs(const PlCalls *calls);

/** The column called @name among @columns, or NULL. */
PlColumn *pl_column_find(const GPtrArray *columns, const char *name);
