#include "data/law/totals_text.h"

#include "base/text.h"
#include "data/law/scan.h"
#include "data/law/text.h"

#include <math.h>

enum { ERROR_DIGITS = 2, NOISY_DIGITS = 3, DIGITS = 10 };

static void put_estimate(GString *text, const char *before, PlEstimate estimate, const PlTotals *totals)
{
    const PlDescriptor *metric = &totals->descriptor;
    pl_put(text, before,
           pl_quantity_text(fmax(estimate.value, 0), metric->unit,
                            metric->is_noisy || estimate.error ? NOISY_DIGITS : DIGITS));
    if (estimate.error)
        pl_put(text, " ±", pl_quantity_text(estimate.error, metric->unit, ERROR_DIGITS));
}

static void put_calls(GString *text, double calls, gboolean is_counted)
{
    if (calls || is_counted)
        pl_put(text, is_counted ? ", calls " : ", calls at least ", pl_number_text(calls, DIGITS));
}

static int by_name(gconstpointer left, gconstpointer right)
{
    const PlFunctionTotal *a = *(PlFunctionTotal *const *)left, *b = *(PlFunctionTotal *const *)right;
    return a->index && b->index ? g_strcmp0(a->name, b->name) : (int)a->index - (int)b->index;
}

static int by_callee(gconstpointer left, gconstpointer right)
{
    return by_name(&(*(PlArcTotal *const *)left)->callee, &(*(PlArcTotal *const *)right)->callee);
}

/* In the order of their names, two recordings differ only in their figures. */
static GPtrArray *sorted(const GPtrArray *items, GCompareFunc order)
{
    GPtrArray *copy = g_ptr_array_new();
    g_ptr_array_extend(copy, (GPtrArray *)items, NULL, NULL);
    g_ptr_array_sort(copy, order);
    return copy;
}

static void put_function(GString *text, const PlFunctionTotal *function, const PlTotals *totals)
{
    pl_put(text, "\n  function ", pl_name_source(function->name));
    put_estimate(text, " ", function->total, totals);
    put_estimate(text, ", own ", function->own, totals);
    put_calls(text, function->calls, function->is_counted);
    if (!isnan(function->power))
        pl_put(text, ", power ", pl_number_text(function->power, PL_ALL_DIGITS));
    g_string_append(text, function->is_library ? ", library" : "");
    g_autoptr(GPtrArray) arcs = sorted(function->callees, by_callee);
    for (guint i = 0; i < arcs->len; i++) {
        const PlArcTotal *arc = arcs->pdata[i];
        pl_put(text, "\n    to ", pl_name_source(arc->callee->name));
        put_estimate(text, " ", arc->total, totals);
        put_calls(text, arc->calls, arc->calls > 0);
    }
}

static void put_job(GString *text, const PlTotals *totals)
{
    g_string_append_printf(text, "\n  job %s, arguments %u, commands %u, recordings %u",
                           totals->is_whole ? "whole" : "partial", totals->arguments, totals->commands,
                           totals->recordings);
    if (totals->waiting > 0)
        pl_put(text, ", waiting ", pl_percent_text(totals->waiting, ERROR_DIGITS));
    if (totals->dropped_ns > 0)
        pl_put(text, ", dropped ", pl_quantity_text(totals->dropped_ns, "ns", ERROR_DIGITS));
    g_string_append(text, totals->is_disturbed ? ", disturbed" : "");
    if (totals->reference_loop > 0)
        pl_put(text, ", yardstick ", pl_quantity_text(totals->reference_loop, "ns", NOISY_DIGITS));
    for (guint i = 0; i < totals->inputs->len; i++) {
        const PlJobInput *input = &g_array_index(totals->inputs, PlJobInput, i);
        pl_put(text, "\n  input ", pl_name_source(input->feature));
        pl_put(text, " ", pl_number_text(input->mean, PL_ALL_DIGITS));
        if (input->low < input->high) {
            pl_put(text, " in ", pl_number_text(input->low, PL_ALL_DIGITS));
            pl_put(text, "..", pl_number_text(input->high, PL_ALL_DIGITS));
        }
    }
}

char *pl_totals_text(const PlTotals *totals)
{
    GString *text = g_string_new(NULL);
    pl_put(text, "", pl_subject_source(pl_totals_root(totals)->name, totals->metric));
    put_job(g_string_append(text, " totals"), totals);
    g_autoptr(GPtrArray) functions = sorted(totals->functions, by_name);
    for (guint i = 0; i < functions->len; i++)
        put_function(text, functions->pdata[i], totals);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}
