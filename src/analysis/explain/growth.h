/* parts.h: what the two kinds of explanation share. */
#pragma once

#include "analysis/explain/explain.h"

/** A term, and where in its law it stands. */
typedef struct {
    const PlTerm *term; /**< NULL if none was found. */
    const PlFormula *formula;
    int branch, component;
} PlLeadingTerm;

/** The steepest term of @law that makes up at least @least_share of its mode's larger calls, among the modes
 * that hold that share of the time. */
PlLeadingTerm pl_leading_term(const PlLaw *law, const PlCalls *calls, double least_share);

/** What @lead's formula gives for @row of @columns; NAN if the call, which took @ns, is in another mode. */
double pl_leading_median(const PlLaw *law, PlLeadingTerm lead, const GPtrArray *columns, size_t row,
                         double ns);

/** Fills @growers (PlGrower) from @function and those that it leads to. */
gboolean pl_find_growing(GArray *growing, PlProfiled run, PlNode *function, void (*progress)(guint, guint),
                         GError **error);

/** An explanation with no path yet, that lists the growers under @function. */
PlExplanation *pl_explanation_new(PlProfiled run, PlNode *function, void (*progress)(guint, guint),
                                  GError **error);

/** Notes what may hide below the path's last function. */
void pl_explanation_note_limits(PlExplanation *explanation);

gboolean pl_node_has_features(const PlNode *node);

/** The step to @edge's callee, with its mean calls and time. */
PlStep pl_step_along(const PlEdge *edge);
