#include "present/report/coverage.h"

#include "base/json.h"
#include "data/law/predict.h"
#include "present/terminal/law.h"

#include <math.h>

/* Whether one of @verdict's notes says that @row was passed over, or held only to a large change. */
static gboolean is_passed_over(const PlVerdict *verdict, PlRow row)
{
    const PlLaw *law = verdict->contract->law;
    int index = pl_law_find_case(law, row);
    const PlCase *branch = index < 0 ? NULL : law->cases->pdata[index];
    for (guint i = 0; i < verdict->reasons->len; i++) {
        const PlReason *reason = verdict->reasons->pdata[i];
        gboolean is_of_case = branch && reason->case_index == index;
        if ((reason->kind == PL_REASON_UNMATCHED &&
             (!branch || pl_case_nearest_component(branch, row, 0) < 0)) ||
            (reason->kind == PL_REASON_FEW_CALLS && is_of_case) ||
            (reason->kind == PL_REASON_OUTSIDE && is_of_case && pl_first_unseen(law, branch, row)))
            return TRUE;
    }
    return FALSE;
}

/* By cost. */
static double untested_share(const PlVerdict *verdict)
{
    const PlCalls *calls = verdict->calls;
    const PlColumn *metric = calls ? pl_column_find(calls->metrics, verdict->contract->law->metric) : NULL;
    if (!metric || verdict->status == PL_STATUS_UNTESTED)
        return 1;
    g_autoptr(GPtrArray) columns = pl_law_columns(verdict->contract->law, calls);
    double all = 0, untested = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        double cost = fmax(calls->weights[row] * fabs(metric->values[row]), 0);
        all += cost;
        untested += is_passed_over(verdict, (PlRow){ columns, row }) ? cost : 0;
    }
    return all > 0 ? untested / all : 0;
}

static double share_of(GHashTable *shares, const char *function)
{
    const double *share = g_hash_table_lookup(shares, function);
    return share ? *share : 1;
}

/* The share (double *) that each function's best contract left untested. NULL if the totals of the job were
 * tested, which leaves none. */
static GHashTable *shares_by_function(const PlCheck *check, const char *metric)
{
    g_autoptr(GHashTable) shares = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < check->verdicts->len; i++) {
        const PlVerdict *verdict = check->verdicts->pdata[i];
        const PlLaw *law = verdict->contract->law;
        if (!g_str_equal(law->metric, metric))
            continue;
        if (verdict->comparison && !verdict->comparison->other_input)
            return NULL;
        double share = fmin(untested_share(verdict), share_of(shares, law->function));
        g_hash_table_insert(shares, law->function, g_memdup2(&share, sizeof share));
    }
    return g_steal_pointer(&shares);
}

/* A test of a function takes in all that it calls. @known has a share for each function, or -1; it is NAN
 * along the path here. */
static double share_under_callers(const PlFunctionTotal *function, GHashTable *shares, double *known)
{
    if (known[function->index] != -1)
        return known[function->index];
    known[function->index] = NAN;
    double all = 0, untested = 0;
    for (guint i = 0; i < function->callers->len; i++) {
        const PlArcTotal *arc = function->callers->pdata[i];
        double share = share_under_callers(arc->caller, shares, known);
        all += isnan(share) ? 0 : arc->total.value;
        untested += isnan(share) ? 0 : share * arc->total.value;
    }
    return known[function->index] = fmin(share_of(shares, function->name), all > 0 ? untested / all : 1);
}

static void append_part(json_t *parts, const char *function, double share)
{
    if (share > 0)
        json_array_append_new(parts,
                              json_pack("{so sf}", "function", pl_text_json(function), "share", share));
}

static void append_by_totals(json_t *parts, const PlTotals *totals, GHashTable *shares)
{
    const PlFunctionTotal *const *functions = (const PlFunctionTotal *const *)totals->functions->pdata;
    g_autofree double *known = g_new(double, totals->functions->len);
    double whole = 0;
    for (guint i = 0; i < totals->functions->len; i++) {
        known[i] = -1;
        whole += fmax(functions[i]->own.value, 0);
    }
    for (guint i = 0; whole > 0 && i < totals->functions->len; i++)
        append_part(parts, functions[i]->name,
                    share_under_callers(functions[i], shares, known) * functions[i]->own.value / whole);
}

static double cost_of(const PlCalls *calls, const char *metric)
{
    const PlColumn *column = pl_column_find(calls->metrics, metric);
    return column ? fabs(pl_total_cost(calls, column)) : 0;
}

/* A table does not say who called whom. */
static void append_by_calls(json_t *parts, const GPtrArray *functions, const char *metric, GHashTable *shares)
{
    double whole = 0;
    for (guint i = 0; i < functions->len; i++)
        whole += cost_of(functions->pdata[i], metric);
    for (guint i = 0; whole > 0 && i < functions->len; i++) {
        const PlCalls *calls = functions->pdata[i];
        append_part(parts, calls->function,
                    share_of(shares, calls->function) * cost_of(calls, metric) / whole);
    }
}

json_t *pl_html_untested(const PlReport *report, const char *metric)
{
    g_autoptr(GHashTable) shares = shares_by_function(report->baseline->check, metric);
    const PlTotals *totals = pl_totals_of_metric(report->version.totals, metric);
    json_t *parts = json_array();
    if (shares && totals)
        append_by_totals(parts, totals, shares);
    else if (shares)
        append_by_calls(parts, report->version.functions, metric, shares);
    return parts;
}
