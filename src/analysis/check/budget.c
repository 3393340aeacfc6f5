#include "analysis/check/budget.h"

#include "analysis/check/reason.h"

#include <math.h>

/* A formula's value is rounded, and a call that meets it exactly must pass. */
static const double ROUNDING = 1e-12;

void pl_check_budget(PlContractTest *test, const PlBatch *batch)
{
    g_autofree double *budgets = g_new(double, batch->count);
    g_autofree gboolean *over = g_new(gboolean, batch->count);
    guint64 count = 0;
    double worst = 0;
    for (size_t i = 0; i < batch->count; i++) {
        PlBatchCall call = batch->calls[i];
        budgets[i] =
            pl_formula_value(pl_contract_formula(test->contract), (PlRow){ test->columns, call.row });
        over[i] = call.cost > budgets[i] + ROUNDING * fabs(budgets[i]);
        count += over[i] ? 1 : 0;
        if (over[i])
            worst = fmax(worst, budgets[i] > 0 ? call.cost / budgets[i] : INFINITY);
    }

    PlGroup all = { .batch = batch };
    PlShare found = pl_group_share(all, over, PL_STRETCHES);
    double allowed = 1 - test->contract->level, calls = pl_group_size(all).effective;
    double critical = pl_critical_score(test->alpha);
    if (allowed > 0 && pl_share_score(1, calls, allowed, INFINITY) < critical) {
        pl_add_reason(test, PL_REASON_FEW_CALLS, PL_EFFECT_NOTE, -1)->calls = batch->count;
        return;
    }
    test->verdict->tested_calls = batch->count;
    if (!count || found.share <= allowed + ROUNDING * (allowed > 0))
        return;
    double score =
        allowed > 0 ? pl_share_score(found.share, calls / found.clustering, allowed, INFINITY) : NAN;
    PlReason *reason =
        pl_add_reason(test, PL_REASON_BUDGET, score < critical ? PL_EFFECT_DOUBTFUL : PL_EFFECT_WORSE, -1);
    reason->calls = count;
    reason->ratio = worst;
    reason->score = score;
    reason->share = found.share;
    reason->expected_share = allowed;
    pl_reason_locate(reason, test, batch, over);
    if (reason->effect == PL_EFFECT_WORSE)
        pl_reason_add_examples(reason, test, batch, over, budgets);
}
