/* explain.h: follows a cost, or a change in it, down the call graph to the function whose own code holds it.
 * An explanation borrows the graphs that it was made from. docs/methods.md gives the method. */
#pragma once

#include "analysis/graph/graph.h"

typedef struct {
    PlProfile *profile;
    PlGraph *graph;
} PlProfiled;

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

/** A function whose cost rises with its input. */
typedef struct {
    const PlNode *node;
    const PlTerm *term;       /**< Its steepest. */
    double degree;            /**< The least plausible exponent of its growth, rounded. */
    double largest_ns;        /**< What its largest call costs. */
    double tenfold_ns;        /**< What that call would cost with the term's features ten times as large. */
    PlInterval tenfold_range; /**< Where that cost may really lie. */
} PlGrowth;

typedef struct {
    GArray *path;     /**< PlStep, never empty. */
    double own_share; /**< What the last function's own code holds of its term, its time or the change. */
    GArray *growing;  /**< PlGrower, steepest first: the first function and those that it leads to. */
    GPtrArray *notes; /**< char *: what limits the answer. */

    gboolean is_change; /**< It compares two runs, and these are set: */
    gboolean has_changed;
    double ratio;      /**< The first function's time for a call, new to old. */
    double speed;      /**< The same for the usual function, which is put down to the machine. */
    PlStep repeated;   /**< The callee whose count the last function changed; its node is NULL if none. */
    GArray *unchanged; /**< PlStep: costly callees along the path that were passed over. */
} PlExplanation;

/** Why @function, a node of @run's graph, costs what it does. Adds laws to the graph. */
PlExplanation *pl_explain(PlProfiled run, PlNode *function, void (*progress)(guint, guint), GError **error);

/** Where its cost changed. @function is a node of @new's graph, and @old's must have its namesake. */
PlExplanation *pl_explain_change(PlProfiled old, PlProfiled new, PlNode *function,
                                 void (*progress)(guint, guint), GError **error);

void pl_explanation_free(PlExplanation *explanation); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlExplanation, pl_explanation_free)

/** The function to explain when none is named: the costliest of all. NULL if none was probed. */
PlNode *pl_explain_default(const PlGraph *graph);
