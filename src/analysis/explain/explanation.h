/* explanation.h: the result that both kinds of explanation fill in. */
#pragma once

#include "analysis/excess/excess.h"
#include "analysis/explain/growth.h"

/** A function on the path. All but the first are described as the one before them calls them. */
typedef struct {
    char *function;
    char *location, *called_at; /**< "file:line", or NULL. */
    gboolean is_library;
    double share; /**< Of the caller's dominant term, or of its cost if it has none, or of the change. */
    double calls, each; /**< Calls for each of the caller's, and the mean cost of one. NAN if not known. */
    double total;       /**< The cost of them all. */
    gboolean is_more_often, is_costlier; /**< As the caller's term grows, or since the old run. */

    /* Of one run: */
    const PlLaw *law;
    const PlTerm *term; /**< The dominant term of that law, or NULL. */
    PlLaw *calls_law,
        *each_law; /**< @calls and @each by the caller's features; NULL unless that has a term. */

    /* Of two runs: */
    double old_calls, old_each, old_total; /**< The first and last are 0 for a new call. */
} PlStep;

typedef struct {
    const char *unit; /**< Of the costs. */
    GArray *path;     /**< PlStep, never empty. */
    double own_share; /**< What the last function's own code holds of its term, its cost or the change. */
    GArray *growing; /**< PlGrowingFunction, steepest first: the first function and those that it leads to. */
    GPtrArray *notes; /**< char *: what limits the answer. */

    gboolean is_change; /**< It compares two runs, and these are set: */
    gboolean has_changed;
    PlExcess excess;   /**< The first function's. */
    double ratio;      /**< Its cost for a call, new to old. */
    double speed;      /**< The same for the usual function, which is put down to the machine. */
    PlStep repeated;   /**< The callee whose count the last function changed; its name is NULL if none. */
    GArray *unchanged; /**< PlStep: costly callees along the path that were passed over. */
} PlExplanation;

/** An explanation with no path yet. @unit is static. */
PlExplanation *pl_explanation_new(const char *unit);
void pl_explanation_free(PlExplanation *explanation); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlExplanation, pl_explanation_free)

/** The step to @function along @arc, which is NULL for the first. It knows nothing of an old run. */
PlStep pl_step_to(const PlFunctionTotal *function, const PlArcTotal *arc);
void pl_step_clear(PlStep *step);
