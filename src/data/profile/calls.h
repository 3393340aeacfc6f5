/* calls.h: one function's calls, in columns. Profiles and tables both load into this shape,
 * and all analysis starts from it. Rows are in call order. */
#pragma once

#include "data/profile/descriptor.h"
#include "data/profile/run.h"

/** Past this, products of costs, weights and features would overflow. Analysis leaves larger values out. */
#define PL_LARGEST_VALUE 1e100
/** Counts of calls stop here, so that a sum of two never wraps. */
#define PL_MOST_CALLS ((guint64)1 << 62)

typedef struct {
    char *name;
    PlDescriptor descriptor;
    double *values;     /**< One a row; NAN where missing. */
    GPtrArray *labels;  /**< char *. Non-NULL for a label feature, whose values index it. */
    GArray *thresholds; /**< double. Constants that the function compares against; may be NULL. */
} PlColumn;

/** Where and when a call was made. What is not known is -1, or 0 for the thread. */
typedef struct {
    guint32 run;     /**< An index into PlCalls.runs. */
    guint32 thread;  /**< As the kernel numbers it. */
    gint64 start_ns; /**< Since its run began. */
    gint64 index;    /**< How many calls of its function the process had begun before. */
} PlProvenance;

typedef struct {
    char *function;
    char *location;      /**< "file:line", or NULL. */
    guint64 total_calls; /**< All calls made, stored or not. */
    gboolean calls_is_lower_bound;
    gboolean is_program;    /**< The function is `[NAME]`, and each call is a run. */
    gboolean is_on_request; /**< It is left out unless a pattern or a law names it. */
    double total_ns;        /**< Their time, as estimated from all that were measured; 0 if not known. */
    size_t rows;
    /** The calls that each row stands for. A profile keeps its slowest and most extreme calls on purpose,
     * with small weights, so any estimate that ignores weights is biased. */
    double *weights;
    GPtrArray *metrics;       /**< PlColumn * */
    GPtrArray *features;      /**< PlColumn * */
    GPtrArray *runs;          /**< PlRun *, which the functions of one input share. NULL for made-up calls. */
    PlProvenance *provenance; /**< One a row, or NULL. Read it with pl_calls_provenance(). */
} PlCalls;

/** A column in which every value is missing. A label feature starts with an empty list of labels. */
PlColumn *pl_column_new(const char *name, const PlDescriptor *descriptor, size_t rows);
/** Makes a feature one of labels, with none yet, unless it is one already. */
void pl_column_make_labels(PlColumn *feature);
void pl_column_free(PlColumn *column);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlColumn, pl_column_free)

/** Missing values take no room in a file, so a small one can ask for any amount. Fails if the machine has
 * less. */
gboolean pl_calls_fit_in_memory(const char *function, size_t rows, size_t columns, GError **error);

/** @rows calls of weight 1, with no columns yet. */
PlCalls *pl_calls_new(const char *function, size_t rows);
void pl_calls_free(PlCalls *calls); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCalls, pl_calls_free)

/** An empty array that owns the PlCalls put in it. */
GPtrArray *pl_calls_array_new(void);

/** A copy of the @count @rows of @calls, which still stands for all the calls made. */
PlCalls *pl_calls_select(const PlCalls *calls, const size_t *rows, size_t count);

/** Without an array of them, all the calls are of the first run, and all of them are there in order. */
PlProvenance pl_calls_provenance(const PlCalls *calls, size_t row);

/** Adds a metric or a feature, as its role says, in which every value is missing. @calls owns it. */
PlColumn *pl_calls_add_column(PlCalls *calls, const char *name, const PlDescriptor *descriptor);
/** The same for a column of which only the name is known; see guess.h. */
PlColumn *pl_calls_add_metric(PlCalls *calls, const char *name, const char *unit);
PlColumn *pl_calls_add_feature(PlCalls *calls, const char *name);

/** Each returns NULL if there is no such column. */
PlColumn *pl_calls_wall_time(const PlCalls *calls);
PlColumn *pl_calls_threads(const PlCalls *calls);
PlColumn *pl_calls_compiled(const PlCalls *calls);
PlColumn *pl_calls_feature_of_role(const PlCalls *calls, PlRole role);

/** Whether @feature is one that a cost may depend on, which the reference loop is not. */
gboolean pl_column_is_input(const PlColumn *feature);
/** The same, if it is also the program's own, and not of the machine or the call's context. */
gboolean pl_column_is_own_input(const PlColumn *feature);
/** Whether any input is of the calls themselves, and not of their context. */
gboolean pl_calls_have_inputs(const PlCalls *calls);

/** The column called @name among @columns, or NULL. */
static inline PlColumn *pl_column_find(const GPtrArray *columns, const char *name)
{
    for (guint i = 0; i < columns->len; i++) {
        PlColumn *column = columns->pdata[i];
        if (g_str_equal(column->name, name))
            return column;
    }
    return NULL;
}

/** Indexes for many look-ups, from a name to the first PlColumn or PlCalls that has it. They borrow from the
 * array, which may be NULL. */
GHashTable *pl_columns_by_name(const GPtrArray *columns);
GHashTable *pl_calls_by_function(const GPtrArray *functions);
