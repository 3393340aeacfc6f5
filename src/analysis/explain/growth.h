/* growth.h: the terms that lead laws, and the functions that grow fastest. */
#pragma once

#include "analysis/graph/graph.h"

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

/** A function whose cost rises with its input. */
typedef struct {
    const PlNode *node;
    const PlTerm *term;       /**< Its steepest. */
    double degree;            /**< The least plausible exponent of its growth, rounded. */
    double largest_ns;        /**< What its largest call costs. */
    double tenfold_ns;        /**< What that call would cost with the term's features ten times as large. */
    PlInterval tenfold_range; /**< Where that cost may really lie. */
} PlGrowingFunction;

/** Fills @growing (PlGrowingFunction) from @function and those that it leads to. */
gboolean pl_find_growing(GArray *growing, PlProfiled run, PlNode *function, void (*progress)(guint, guint),
                         GError **error);

gboolean pl_node_has_features(const PlNode *node);
