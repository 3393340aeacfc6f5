/* excess.h: the one measure by which two recordings are compared. The excess of a function, an arc or the
 * whole job is its new cost, less what the old recording leads one to expect of it on this machine and for
 * these inputs. docs/methods.md gives the method. */
#pragma once

#include "analysis/excess/machine.h"

/** An excess of this many standard errors is worth showing. A verdict needs more. */
enum { PL_CLEAR_SCORE = 3 };

typedef struct {
    double expected;
    double value, error; /**< The standard error allows for sampling and for the machine. */
} PlExcess;

typedef struct {
    const PlFunctionTotal *old, *new; /**< One is NULL if the function is new, or gone. */
    PlExcess total, own;
    double more_calls; /**< New over old; NAN unless both recordings counted them. */
    double scale;      /**< The factor by which its old costs are expected to have moved. */
} PlFunctionExcess;

typedef struct {
    /** The standard error of the log of the machine's speed, new over old. 0 gives the usual one, and
     * INFINITY suits another machine. */
    double speed_error;
    /** For another job: the factor (double *) that a function's new inputs account for, by its name. May be
     * NULL. */
    GHashTable *input_factors;
} PlCompareOptions;

typedef struct {
    const PlTotals *old, *new;
    const char *other_input; /**< See pl_totals_other_input(). */
    PlMachine machine;
    gboolean is_any_speed; /**< The machines may differ without bound. */
    GArray *functions;     /**< PlFunctionExcess: those of @new by their index, then those that are gone. */
    GHashTable *indices;   /**< in @functions, by name */
} PlComparison;

/** The result borrows from @old and @new. */
PlComparison *pl_compare(const PlTotals *old, const PlTotals *new, PlCompareOptions options);
void pl_comparison_free(PlComparison *comparison); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlComparison, pl_comparison_free)

static inline const PlFunctionExcess *pl_excess_at(const PlComparison *comparison, guint index)
{
    return &g_array_index(comparison->functions, PlFunctionExcess, index);
}

/** Of a function of either recording; NULL if neither has it. */
const PlFunctionExcess *pl_excess_named(const PlComparison *comparison, const char *function);
const PlFunctionTotal *pl_excess_function(const PlFunctionExcess *function);

/** For an @arc of the new recording: its namesake, or NULL, and its excess. */
const PlArcTotal *pl_old_arc(const PlComparison *comparison, const PlArcTotal *arc);
double pl_arc_excess(const PlComparison *comparison, const PlArcTotal *arc);

/** In standard errors. */
double pl_excess_score(PlExcess excess);
/** New over expected. */
double pl_excess_ratio(PlExcess excess);

/** Whether a cost rose, or else fell, by more than @tolerance, and did so too by the clock and the reference
 * loop alone. A machine that seems faster may really be a faster build. */
gboolean pl_excess_is_past(const PlComparison *comparison, const PlFunctionExcess *function, double tolerance,
                           gboolean is_rise);

/** Whether most of the rise in a function's cost, by its logarithm, is that of its calls. */
gboolean pl_calls_explain_excess(const PlComparison *comparison, const PlFunctionExcess *function);

/** The strongest evidence that a function got costlier, in standard errors: its total, its own cost or its
 * calls. */
double pl_rise_score(const PlComparison *comparison, const PlFunctionExcess *function);

/** Whether it is a noticeable part of the job's cost. */
gboolean pl_is_noticeable(const PlComparison *comparison, PlExcess excess);
/** Whether its own cost clearly moved, by such a part. */
gboolean pl_own_cost_moved(const PlComparison *comparison, const PlFunctionExcess *function);
/** All such functions (const PlFunctionExcess *), furthest first. */
GPtrArray *pl_largest_changes(const PlComparison *comparison);
