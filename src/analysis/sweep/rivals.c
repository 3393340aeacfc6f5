#include "analysis/sweep/rivals.h"

#include "data/law/evaluate.h"

#include <math.h>

enum { CANDIDATES = 24 };
/* Runs within this factor of a value have told most of what it would. */
static const double NEAR_FACTOR = 1.3;

/* The greatest log ratio between a formula of @law and one of its rivals. */
static double disagreement(const PlLaw *law, PlRow row)
{
    int index = pl_law_find_case(law, row);
    const GPtrArray *components = index < 0 ? NULL : ((const PlCase *)law->cases->pdata[index])->components;
    double most = 0;
    for (guint k = 0; components && k < components->len; k++) {
        const PlComponent *component = components->pdata[k];
        for (guint i = 0; i < component->ties->len; i++)
            most =
                fmax(most, fabs(log(pl_formula_value(&g_array_index(component->ties, PlTie, i).rival, row) /
                                    pl_formula_value(&component->formula, row))));
    }
    return most;
}

double pl_most_telling_value(const PlLaw *law, const PlCalls *runs, const char *feature, PlInterval range)
{
    /* So that gaps are filled where no rival is known. Other powers then differ most at the ends. */
    static const double UNKNOWN_RIVAL = 0.05;
    const PlColumn *seen = pl_column_find(runs->features, feature);
    g_autoptr(PlCalls) trial = pl_calls_select(runs, &(size_t){ runs->rows - 1 }, 1);
    double *value = pl_column_find(trial->features, feature)->values, best = range.high, most = 0;
    for (int i = 0; i <= CANDIDATES; i++) {
        double place = (double)i / CANDIDATES, near = 0;
        *value = range.low * pow(range.high / range.low, place);
        for (size_t row = 0; row < runs->rows; row++)
            near += fabs(log(seen->values[row] / *value)) < log(NEAR_FACTOR);
        double gain =
            (disagreement(law, (PlRow){ trial->features, 0 }) + UNKNOWN_RIVAL * (1 + fabs(2 * place - 1))) /
            (1 + near);
        best = gain > most ? *value : best;
        most = fmax(most, gain);
    }
    return best;
}
