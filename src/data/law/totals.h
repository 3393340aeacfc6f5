/* totals.h: what one job cost in one metric, function by function and arc by arc. A law describes single
 * calls; totals add how many there were, and so which of them matter. Every figure is a mean for one command.
 */
#pragma once

#include "data/profile/descriptor.h"

typedef struct {
    double value, error; /**< The second is a standard error, from sampling alone. */
} PlEstimate;

typedef struct {
    guint index; /**< in PlTotals.functions */
    char *name;
    char *location;        /**< "file:line", or NULL. */
    PlEstimate total, own; /**< With and without its callees. A recursion counts once. */
    double calls;
    gboolean is_counted;          /**< If not, it had at least that many calls. */
    gboolean is_library;          /**< It is a way into a library, and has all the time spent there. */
    double power;                 /**< A finding's; NAN if it has none. */
    GPtrArray *callers, *callees; /**< PlArcTotal * */
} PlFunctionTotal;

typedef struct {
    PlFunctionTotal *caller, *callee;
    PlEstimate total;
    double calls; /**< Exact if the callee's are. */
    char *line;   /**< "file:line" of the costliest call site, or NULL. */
} PlArcTotal;

/** A numeric argument, or the size of a file, over the commands of a job. */
typedef struct {
    char *feature;
    double low, high, mean;
} PlJobInput;

typedef struct {
    char *metric;
    PlDescriptor descriptor;
    gboolean is_whole;   /**< No function was named, so the first function stands for all of the run. */
    gboolean is_partial; /**< They are of a stretch of a longer run. Law files do not keep this. */
    GArray *inputs;      /**< PlJobInput */
    guint32 arguments;   /**< A digest of the commands' other words. */
    guint commands, recordings;
    double reference_loop; /**< See analysis/infer/core_speed.h. NAN if not known. */
    double waiting;        /**< The share of the time that was spent off the processor. */
    double dropped_ns;     /**< Waiting that was left out, as it may have been for a processor. */
    gboolean is_disturbed; /**< The figures include waits for a processor. */
    GPtrArray *functions;  /**< PlFunctionTotal *. The first is `[NAME]`, which calls the outermost. */
    GPtrArray *arcs;       /**< PlArcTotal * */
    GHashTable *by_name, *by_ends;
    guint line; /**< Where they start in a law file; 0 if they come from none. */
} PlTotals;

/** @program is "[NAME]". */
PlTotals *pl_totals_new(const char *program, const char *metric, const PlDescriptor *descriptor);
void pl_totals_free(PlTotals *totals); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlTotals, pl_totals_free)

/** An empty array that owns the totals put in it. */
GPtrArray *pl_totals_array_new(void);
/** Those of @metric among @all, which may be NULL; or NULL. */
PlTotals *pl_totals_of_metric(const GPtrArray *all, const char *metric);

static inline PlFunctionTotal *pl_totals_root(const PlTotals *totals)
{
    return totals->functions->pdata[0];
}

/** These find or add. */
PlFunctionTotal *pl_totals_function(PlTotals *totals, const char *name);
PlArcTotal *pl_totals_arc(PlTotals *totals, PlFunctionTotal *caller, PlFunctionTotal *callee);
PlJobInput *pl_totals_input(PlTotals *totals, const char *feature);

/** These return NULL if there is none. */
PlFunctionTotal *pl_totals_find(const PlTotals *totals, const char *name);
PlArcTotal *pl_totals_find_arc(const PlTotals *totals, const PlFunctionTotal *caller,
                               const PlFunctionTotal *callee);

/** Adds an independent estimate, times @weight, to @sum. */
void pl_estimate_add(PlEstimate *sum, PlEstimate part, double weight);

/** The mean of the recordings in @parts (PlTotals *), which has at least one. */
PlTotals *pl_totals_pool(const GPtrArray *parts);

/** What shows that two jobs differ: a feature, or "" for another argument. NULL if nothing does. */
const char *pl_totals_other_input(const PlTotals *old, const PlTotals *new);
