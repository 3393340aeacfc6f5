/* explanation.h: the result that both kinds of explanation fill in. */
#pragma once

#include "analysis/explain/growth.h"

/** A function on the path. All but the first are described as the one before them calls them. */
typedef struct {
    const PlNode *node;
    const PlEdge *edge; /**< NULL for the first. */
    double share;     /**< Of the caller's dominant term, or of its time if it has none, or of the change. */
    double calls, ns; /**< Calls for each of the caller's, and the mean time of one. NAN if not known. */
    gboolean is_more_often, is_costlier; /**< As the caller's term grows, or since the old run. */

    /* Of one run: */
    const PlTerm *term;          /**< The dominant term of its own law, or NULL. */
    PlLaw *calls_law, *each_law; /**< @calls and @ns by the caller's features; NULL unless that has a term. */

    /* Of two runs: */
    double old_calls, old_ns; /**< The first is 0 for a new call. */
} PlStep;

typedef struct {
    GArray *path;     /**< PlStep, never empty. */
    double own_share; /**< What the last function's own code holds of its term, its time or the change. */
    GArray *growing; /**< PlGrowingFunction, steepest first: the first function and those that it leads to. */
    GPtrArray *notes; /**< char *: what limits the answer. */

    gboolean is_change; /**< It compares two runs, and these are set: */
    gboolean has_changed;
    double ratio;      /**< The first function's time for a call, new to old. */
    double speed;      /**< The same for the usual function, which is put down to the machine. */
    PlStep repeated;   /**< The callee whose count the last function changed; its node is NULL if none. */
    GArray *unchanged; /**< PlStep: costly callees along the path that were passed over. */
} PlExplanation;

/** An explanation with no path yet, that lists what grows under @function. */
PlExplanation *pl_explanation_new(PlProfiled run, PlNode *function, void (*progress)(guint, guint),
                                  GError **error);

/** Notes what may hide below the path's last function. */
void pl_explanation_note_limits(PlExplanation *explanation);
void pl_explanation_free(PlExplanation *explanation); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlExplanation, pl_explanation_free)

/** The step to @edge's callee, with its mean calls and time. */
PlStep pl_step_along(const PlEdge *edge);
