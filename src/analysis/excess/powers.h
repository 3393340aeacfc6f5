/* powers.h: gives totals the growth that findings show. */
#pragma once

#include "analysis/findings/findings.h"
#include "data/law/totals.h"

/** The job gets the steepest power among @findings (PlFinding), if those that have one hold most of it. */
void pl_totals_add_powers(PlTotals *totals, const GArray *findings);
