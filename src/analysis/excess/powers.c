#include "analysis/excess/powers.h"

#include <math.h>

/* A cost that does not seem to grow may only have been measured at sizes where starting up hides it. */
static const double LEAST_POWER = 0.5;

void pl_totals_add_powers(PlTotals *totals, const GArray *findings)
{
    double steepest = NAN, share = 0;
    for (guint i = 0; i < findings->len; i++) {
        const PlFinding *finding = &g_array_index(findings, PlFinding, i);
        PlFunctionTotal *function = pl_totals_find(totals, finding->account->function);
        if (!(finding->power >= LEAST_POWER))
            continue;
        if (function)
            function->power = finding->power;
        steepest = fmax(steepest, finding->power);
        share += finding->share;
    }
    pl_totals_root(totals)->power = share > 0.5 ? steepest : NAN;
}
