#include "data/law/totals.h"

#include <math.h>

/* The means of equal inputs differ by no more than rounding. */
static const double SAME_INPUT = 1e-9;

static void function_free(gpointer data)
{
    PlFunctionTotal *function = data;
    g_free(function->name);
    g_free(function->location);
    g_ptr_array_unref(function->callers);
    g_ptr_array_unref(function->callees);
    g_free(function);
}

static void arc_free(gpointer arc)
{
    g_free(((PlArcTotal *)arc)->line);
    g_free(arc);
}

static void input_clear(gpointer input)
{
    g_free(((PlJobInput *)input)->feature);
}

static guint arc_hash(gconstpointer data)
{
    const PlArcTotal *arc = data;
    return g_direct_hash(arc->caller) * 31 + g_direct_hash(arc->callee);
}

static gboolean arc_equal(gconstpointer left, gconstpointer right)
{
    const PlArcTotal *a = left, *b = right;
    return a->caller == b->caller && a->callee == b->callee;
}

PlTotals *pl_totals_new(const char *program, const char *metric, const PlDescriptor *descriptor)
{
    PlTotals *totals = g_new(PlTotals, 1);
    *totals = (PlTotals){ .metric = g_strdup(metric),
                          .descriptor = *descriptor,
                          .inputs = g_array_new(FALSE, FALSE, sizeof(PlJobInput)),
                          .commands = 1,
                          .recordings = 1,
                          .reference_loop = NAN,
                          .functions = g_ptr_array_new_with_free_func(function_free),
                          .arcs = g_ptr_array_new_with_free_func(arc_free),
                          .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                          .by_ends = g_hash_table_new(arc_hash, arc_equal) };
    g_array_set_clear_func(totals->inputs, input_clear);
    pl_totals_function(totals, program);
    return totals;
}

void pl_totals_free(PlTotals *totals)
{
    if (!totals)
        return;
    g_hash_table_unref(totals->by_name);
    g_hash_table_unref(totals->by_ends);
    g_ptr_array_unref(totals->functions);
    g_ptr_array_unref(totals->arcs);
    g_array_unref(totals->inputs);
    g_free(totals->metric);
    g_free(totals);
}

GPtrArray *pl_totals_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pl_totals_free);
}

PlTotals *pl_totals_of_metric(const GPtrArray *all, const char *metric)
{
    for (guint i = 0; all && i < all->len; i++)
        if (g_str_equal(((const PlTotals *)all->pdata[i])->metric, metric))
            return all->pdata[i];
    return NULL;
}

PlFunctionTotal *pl_totals_find(const PlTotals *totals, const char *name)
{
    return g_hash_table_lookup(totals->by_name, name);
}

PlArcTotal *pl_totals_find_arc(const PlTotals *totals, const PlFunctionTotal *caller,
                               const PlFunctionTotal *callee)
{
    PlArcTotal key = { .caller = (PlFunctionTotal *)caller, .callee = (PlFunctionTotal *)callee };
    return g_hash_table_lookup(totals->by_ends, &key);
}

PlFunctionTotal *pl_totals_function(PlTotals *totals, const char *name)
{
    PlFunctionTotal *function = pl_totals_find(totals, name);
    if (function)
        return function;
    function = g_new(PlFunctionTotal, 1);
    *function = (PlFunctionTotal){ .index = totals->functions->len,
                                   .name = g_strdup(name),
                                   .power = NAN,
                                   .callers = g_ptr_array_new(),
                                   .callees = g_ptr_array_new() };
    g_ptr_array_add(totals->functions, function);
    g_hash_table_insert(totals->by_name, function->name, function);
    return function;
}

PlArcTotal *pl_totals_arc(PlTotals *totals, PlFunctionTotal *caller, PlFunctionTotal *callee)
{
    PlArcTotal *arc = pl_totals_find_arc(totals, caller, callee);
    if (arc)
        return arc;
    arc = g_new(PlArcTotal, 1);
    *arc = (PlArcTotal){ .caller = caller, .callee = callee };
    g_ptr_array_add(totals->arcs, arc);
    g_ptr_array_add(caller->callees, arc);
    g_ptr_array_add(callee->callers, arc);
    g_hash_table_add(totals->by_ends, arc);
    return arc;
}

static PlJobInput *find_input(const PlTotals *totals, const char *feature)
{
    for (guint i = 0; i < totals->inputs->len; i++)
        if (g_str_equal(g_array_index(totals->inputs, PlJobInput, i).feature, feature))
            return &g_array_index(totals->inputs, PlJobInput, i);
    return NULL;
}

PlJobInput *pl_totals_input(PlTotals *totals, const char *feature)
{
    if (!find_input(totals, feature))
        g_array_append_vals(totals->inputs, &(PlJobInput){ g_strdup(feature), INFINITY, -INFINITY, 0 }, 1);
    return find_input(totals, feature);
}

void pl_estimate_add(PlEstimate *sum, PlEstimate part, double weight)
{
    *sum = (PlEstimate){ sum->value + weight * part.value, hypot(sum->error, weight * part.error) };
}

/* Programs of any name pair up. */
static PlFunctionTotal *namesake(PlTotals *pool, const PlFunctionTotal *function)
{
    return function->index ? pl_totals_function(pool, function->name) : pl_totals_root(pool);
}

static void add_part(PlTotals *pool, const PlTotals *part, double weight)
{
    for (guint i = 0; i < part->functions->len; i++) {
        const PlFunctionTotal *function = part->functions->pdata[i];
        gboolean is_first = i && !pl_totals_find(pool, function->name);
        PlFunctionTotal *sum = namesake(pool, function);
        sum->location = sum->location ? sum->location : g_strdup(function->location);
        pl_estimate_add(&sum->total, function->total, weight);
        pl_estimate_add(&sum->own, function->own, weight);
        sum->calls += weight * function->calls;
        sum->is_counted = function->is_counted && (is_first || sum->is_counted);
        sum->is_library = function->is_library;
        sum->power = fmin(sum->power, function->power);
    }
    for (guint i = 0; i < part->arcs->len; i++) {
        const PlArcTotal *arc = part->arcs->pdata[i];
        PlFunctionTotal *caller = namesake(pool, arc->caller);
        PlArcTotal *sum = pl_totals_arc(pool, caller, namesake(pool, arc->callee));
        pl_estimate_add(&sum->total, arc->total, weight);
        sum->calls += weight * arc->calls;
        sum->line = sum->line ? sum->line : g_strdup(arc->line);
    }
    for (guint i = 0; i < part->inputs->len; i++) {
        const PlJobInput *input = &g_array_index(part->inputs, PlJobInput, i);
        PlJobInput *sum = pl_totals_input(pool, input->feature);
        sum->low = fmin(sum->low, input->low);
        sum->high = fmax(sum->high, input->high);
        /* An input that only some recordings have keeps its value. */
        sum->mean = sum->low == sum->high ? sum->low : sum->mean + weight * input->mean;
    }
}

/* Repeats of one job show their own scatter. One stall among them must not pass for a sure rise of the mean.
 */
static void widen_to_scatter(PlTotals *pool, const GPtrArray *parts)
{
    double count = parts->len;
    for (guint i = 0; i < pool->functions->len; i++) {
        PlFunctionTotal *mean = pool->functions->pdata[i];
        double total = 0, own = 0;
        for (guint k = 0; k < parts->len; k++) {
            const PlTotals *part = parts->pdata[k];
            const PlFunctionTotal *one = i ? pl_totals_find(part, mean->name) : pl_totals_root(part);
            total = hypot(total, (one ? one->total.value : 0) - mean->total.value);
            own = hypot(own, (one ? one->own.value : 0) - mean->own.value);
        }
        mean->total.error = fmax(mean->total.error, total / sqrt(count * (count - 1)));
        mean->own.error = fmax(mean->own.error, own / sqrt(count * (count - 1)));
    }
}

PlTotals *pl_totals_pool(const GPtrArray *parts)
{
    const PlTotals *first = parts->pdata[0];
    PlTotals *pool = pl_totals_new(pl_totals_root(first)->name, first->metric, &first->descriptor);
    g_autoptr(GHashTable) digests = g_hash_table_new(NULL, NULL);
    pool->is_whole = TRUE;
    pool->commands = pool->recordings = 0;
    pool->reference_loop = 0;
    for (guint i = 0; i < parts->len; i++)
        pool->commands += ((const PlTotals *)parts->pdata[i])->commands;
    for (guint i = 0; i < parts->len; i++) {
        const PlTotals *part = parts->pdata[i];
        double weight = (double)part->commands / pool->commands;
        add_part(pool, part, weight);
        pool->is_whole &= part->is_whole;
        pool->is_partial |= part->is_partial;
        pool->is_disturbed |= part->is_disturbed;
        pool->recordings += part->recordings;
        pool->reference_loop += weight * part->reference_loop;
        pool->waiting += weight * part->waiting;
        pool->dropped_ns += weight * part->dropped_ns;
        pool->arguments += g_hash_table_add(digests, GUINT_TO_POINTER(part->arguments)) ? part->arguments : 0;
    }
    if (parts->len > 1 && g_hash_table_size(digests) == 1 && pool->descriptor.is_noisy)
        widen_to_scatter(pool, parts);
    return pool;
}

static gboolean differ(double a, double b)
{
    return fabs(a - b) > SAME_INPUT * fabs(a);
}

/* A file that only one job found, such as an output left from an earlier run, shows nothing. */
const char *pl_totals_other_input(const PlTotals *old, const PlTotals *new)
{
    for (guint i = 0; i < new->inputs->len; i++) {
        const PlJobInput *now = &g_array_index(new->inputs, PlJobInput, i),
                         *then = find_input(old, now->feature);
        if (then &&
            (differ(then->low, now->low) || differ(then->high, now->high) || differ(then->mean, now->mean)))
            return now->feature;
    }
    return old->arguments != new->arguments ? "" : NULL;
}
