/* growth.h: how a law's cost grows with its features, and how sure that is. docs/analysis.md has the rules.
 */
#pragma once

#include "data/law/law.h"

typedef struct {
    PlFactor
        order; /**< As the law states it; its names are the law's. n * 2^n has both a base and a power. */
    /** The powers that the calls allow or, if @order has a base, the bases. NAN if nothing can be measured.
     */
    PlInterval interval;
    gboolean is_settled;  /**< Whether the calls rule out the next whole powers, up and down. */
    char *text;           /**< "grows linearly with n (power 0.9 to 1.3)" */
    gboolean is_outgrown; /**< Whether larger inputs were seen, for which the cost has a lesser power. */
} PlGrowth;

/** A PlGrowth for each feature in @law's formulas, up to three, steepest first. It must not outlive @law. */
GArray *pl_law_growth(const PlLaw *law);
