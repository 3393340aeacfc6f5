#include "analysis/excess/of_profile.h"

#include "analysis/excess/of_job.h"
#include "analysis/excess/of_samples.h"
#include "analysis/excess/unsampled.h"
#include "base/error.h"
#include "data/profile/guess.h"

#include <math.h>

/* The share of a recursion's costs that counts is known no better than this. */
static const double RECURSION_ERROR = 0.2;

/* More hosts average out more of the machines' doing, but not the error of the laws that allow for other
 * inputs. */
enum { MOST_HOSTS_HEARD = 4 };

static PlFunctionTotal *function_of(PlTotals *totals, const PlNode *node)
{
    return pl_totals_function(totals, node->name);
}

static gboolean is_outermost(const PlNode *node)
{
    for (guint i = 0; i < node->callers->len; i++) {
        const PlNode *caller = ((const PlEdge *)node->callers->pdata[i])->caller;
        if (caller->is_probed && caller != node)
            return FALSE;
    }
    return TRUE;
}

/* The probed functions and the arcs between them, with their calls but no costs. */
static void add_counts(PlTotals *totals, const PlGraph *graph)
{
    for (guint i = 0; i < graph->nodes->len; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        if (!node->is_probed)
            continue;
        PlFunctionTotal *function = function_of(totals, node);
        function->location = function->location ? function->location : g_strdup(node->location);
        function->calls = (double)(node->calls - node->recursive_calls);
        function->is_counted = !node->calls_is_lower_bound;
        function->is_library = node->stored->code == PL_CODE_FOREIGN;
        if (is_outermost(node))
            pl_totals_arc(totals, pl_totals_root(totals), function)->calls = function->calls;
        for (guint k = 0; k < node->callers->len; k++) {
            const PlEdge *edge = node->callers->pdata[k];
            if (!edge->caller->is_probed || edge->caller == node)
                continue;
            PlArcTotal *arc = pl_totals_arc(totals, function_of(totals, edge->caller), function);
            arc->calls = (double)edge->calls;
            arc->line = arc->line ? arc->line : g_strdup(edge->line);
        }
    }
}

static double variance_of(const GPtrArray *arcs)
{
    double variance = 0;
    for (guint i = 0; i < arcs->len; i++)
        variance += pow(((const PlArcTotal *)arcs->pdata[i])->total.error, 2);
    return variance;
}

/* Gives each arc without a cost its callee's, by its share of the calls. */
static void share_by_calls(PlTotals *totals)
{
    for (guint i = 0; i < totals->arcs->len; i++) {
        PlArcTotal *arc = totals->arcs->pdata[i];
        if (!arc->total.value)
            pl_estimate_add(&arc->total, arc->callee->total,
                            fmin(arc->calls / fmax(arc->callee->calls, 1), 1));
    }
    PlFunctionTotal *root = pl_totals_root(totals);
    for (guint i = 0; i < root->callees->len; i++)
        pl_estimate_add(&root->total, ((const PlArcTotal *)root->callees->pdata[i])->total, 1);
}

static void set_probed_times(PlTotals *totals, const PlGraph *graph)
{
    for (guint i = 0; i < graph->nodes->len; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        PlFunctionTotal *function = node->is_probed ? function_of(totals, node) : NULL;
        for (guint k = 0; function && k < node->callers->len; k++) {
            const PlEdge *edge = node->callers->pdata[k];
            PlEstimate time = { fmin(pl_edge_time(edge), pl_edge_flow(edge)),
                                edge->caller == node ? 0 : pl_edge_sampling_error(edge) };
            function->total = (PlEstimate){ node->total_ns, hypot(function->total.error, time.error) };
            if (edge->caller->is_probed && edge->caller != node)
                pl_totals_arc(totals, function_of(totals, edge->caller), function)->total = time;
        }
    }
    for (guint i = 0; i < graph->nodes->len; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        PlFunctionTotal *function = node->is_probed ? function_of(totals, node) : NULL;
        if (function)
            function->own = (PlEstimate){ node->self_ns, sqrt(pow(function->total.error, 2) +
                                                              variance_of(function->callees)) };
    }
    share_by_calls(totals);
    pl_totals_root(totals)->total.value = graph->total_ns;
}

/* Those of the loader, and of programs without a recorded function. */
static void add_uncalled_instructions(PlFunctionTotal *root, const PlProfile *profile)
{
    double all = 0;
    for (guint i = 0; i < profile->runs->len; i++)
        all += ((const PlRun *)profile->runs->pdata[i])->instructions * pl_profile_run_weight(profile);
    root->own.value = fmax(all - root->total.value, 0);
    root->total.value += root->own.value;
}

/* The mean of the stored @costs, and its error: none if they are all the calls. */
static PlEstimate mean_of(const PlCalls *calls, const PlColumn *costs)
{
    double weight = 0, sum = 0, variance = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        weight += isfinite(costs->values[row]) ? calls->weights[row] : 0;
        sum += isfinite(costs->values[row]) ? calls->weights[row] * costs->values[row] : 0;
    }
    for (size_t row = 0; row < calls->rows; row++)
        if (isfinite(costs->values[row]))
            variance += calls->weights[row] * fmax(calls->weights[row] - 1, 0) *
                        pow(costs->values[row] - sum / weight, 2);
    return weight > 0 ? (PlEstimate){ sum / weight, sqrt(variance) / weight } : (PlEstimate){ 0 };
}

static void add_stored_arcs(PlTotals *totals, PlFunctionTotal *function, const PlCalls *calls,
                            const PlColumn *costs, const PlColumn *callers)
{
    g_autofree double *sums = g_new0(double, callers->labels->len);
    double all = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        if (isnan(callers->values[row]) || !(costs->values[row] > 0) ||
            g_str_equal(callers->labels->pdata[(guint)callers->values[row]], function->name))
            continue;
        sums[(guint)callers->values[row]] += calls->weights[row] * costs->values[row];
        all += calls->weights[row] * costs->values[row];
    }
    for (guint i = 0; i < callers->labels->len && all > 0; i++) {
        PlArcTotal *arc =
            pl_totals_find_arc(totals, pl_totals_find(totals, callers->labels->pdata[i]), function);
        if (arc)
            pl_estimate_add(&arc->total, function->total, sums[i] / all);
    }
}

static gboolean add_stored_costs(PlTotals *totals, PlProfile *profile, const PlNode *node, GError **error)
{
    g_autoptr(PlCalls) context = NULL;
    g_autoptr(PlCalls) calls = pl_profile_calls(profile, node->stored, &context, error);
    const PlColumn *costs = calls ? pl_column_find(calls->metrics, totals->metric) : NULL;
    if (!costs)
        return calls != NULL;
    PlFunctionTotal *function = function_of(totals, node);
    /* Each level of a recursion holds the cost of the next, as it holds its time. */
    double once = node->recursive_calls || node->cycle ? fmin(node->total_ns / node->stored->total_ns, 1) : 1;
    pl_estimate_add(&function->total, mean_of(calls, costs), once * (double)node->calls);
    if (once < 1)
        function->total.error = fmax(function->total.error, RECURSION_ERROR * function->total.value);
    const PlColumn *callers = pl_calls_feature_of_role(context, PL_ROLE_CALLER);
    if (callers)
        add_stored_arcs(totals, function, calls, costs, callers);
    return TRUE;
}

/* Of metrics other than time, only the stored calls tell. */
static gboolean set_stored_costs(PlTotals *totals, PlProfiled input, GError **error)
{
    for (guint i = 0; i < input.graph->nodes->len; i++) {
        const PlNode *node = input.graph->nodes->pdata[i];
        /* A retired probe saw only the start of the run, so its cost stays with its callers. */
        if (node->is_probed && !node->calls_is_lower_bound &&
            !add_stored_costs(totals, input.profile, node, error))
            return FALSE;
    }
    share_by_calls(totals);
    for (guint i = 1; i < totals->functions->len; i++) {
        PlFunctionTotal *function = totals->functions->pdata[i];
        function->own = function->total;
        for (guint k = 0; k < function->callees->len; k++)
            pl_estimate_add(&function->own, ((const PlArcTotal *)function->callees->pdata[k])->total, -1);
        function->own.value = fmax(function->own.value, 0);
    }
    return TRUE;
}

typedef struct {
    double cpu_ns, wall_ns;
} Usage;

static Usage usage_of(const PlProfile *profile)
{
    if (profile->fleet)
        return (Usage){ profile->fleet->cpu_ns, profile->fleet->command_ns };
    const GPtrArray *runs = profile->runs;
    Usage usage = { 0 };
    for (guint i = 0; i < runs->len; i++) {
        const PlRun *run = runs->pdata[i];
        usage.cpu_ns += run->is_left_out ? 0 : fmax(run->cpu_ns, 0);
        usage.wall_ns += run->is_command && !run->is_left_out ? fmax(run->wall_ns, 0) : 0;
    }
    return usage;
}

/* Samples measure the processor's time alone, so other jobs hardly move them, and they are blind to the
 * probes. */
static void set_sampled_times(PlTotals *totals, PlProfiled input, const PlStacks *samples)
{
    PlFunctionTotal *root = pl_totals_root(totals);
    g_autoptr(PlTotals) in_probes = pl_totals_new(root->name, totals->metric, &totals->descriptor);
    pl_totals_add_samples(totals, in_probes, samples, input);
    Usage usage = usage_of(input.profile);
    PlEstimate probes = pl_totals_root(in_probes)->total;
    double kernel_ns = fmax(usage.cpu_ns - root->total.value - probes.value, 0);
    /* Before main, a program waits for us. On a busy machine, it may have waited for anyone. */
    double waiting_ns = fmax(fmin(usage.wall_ns, input.graph->total_ns) - usage.cpu_ns, 0);
    double unseen_ns =
        kernel_ns + (input.graph->was_contended ? 0 : fmax(waiting_ns - input.graph->queued_ns, 0));
    /* In a short run, the wait for a processor may hide behind the processor time that came before main. */
    double dropped_ns = kernel_ns + waiting_ns - unseen_ns,
           stretch = 1 + fmax(dropped_ns, input.graph->queued_ns) / fmax(usage.cpu_ns, 1);
    double unclaimed_ns = pl_totals_add_unsampled(totals, in_probes, input.graph, unseen_ns, stretch);
    pl_estimate_add(&root->own, (PlEstimate){ unclaimed_ns, unclaimed_ns }, 1);
    root->total = (PlEstimate){ root->total.value + unseen_ns,
                                hypot(probes.error, kernel_ns > 0 ? 0 : root->total.error) };
    totals->waiting = root->total.value > 0 ? (unseen_ns - kernel_ns) / root->total.value : 0;
    totals->dropped_ns = dropped_ns / totals->commands;
}

static void scale_estimate(PlEstimate *estimate, double factor)
{
    *estimate = (PlEstimate){ estimate->value * factor, estimate->error * factor };
}

static void take_means(PlTotals *totals)
{
    double share = 1.0 / totals->commands;
    for (guint i = 0; i < totals->functions->len; i++) {
        PlFunctionTotal *function = totals->functions->pdata[i];
        scale_estimate(&function->total, share);
        scale_estimate(&function->own, share);
        function->calls *= share;
    }
    for (guint i = 0; i < totals->arcs->len; i++) {
        PlArcTotal *arc = totals->arcs->pdata[i];
        scale_estimate(&arc->total, share);
        arc->calls *= share;
    }
}

static const PlDescriptor *find_metric(const PlProfile *profile, const char *metric)
{
    for (guint i = 0; i < profile->functions->len; i++) {
        const GPtrArray *columns = ((const PlStoredFunction *)profile->functions->pdata[i])->columns;
        for (guint k = 0; k < columns->len; k++) {
            const PlStoredColumn *column = columns->pdata[k];
            if (column->descriptor.role == PL_ROLE_METRIC && g_str_equal(column->name, metric))
                return &column->descriptor;
        }
    }
    return NULL;
}

PlTotals *pl_totals_of_graph(PlProfiled input, const PlStacks *samples, const char *metric, gboolean is_whole,
                             GError **error)
{
    /* Arcs and samples have times, whatever else was measured. */
    PlDescriptor guess = pl_guess_metric(metric, NULL);
    if (input.graph->is_simulated)
        guess.quantity = g_str_equal(metric, "instructions") ? PL_QUANTITY_WALL_TIME : PL_QUANTITY_OTHER;
    gboolean is_time = guess.quantity == PL_QUANTITY_WALL_TIME;
    const PlDescriptor *descriptor = is_time ? &guess : find_metric(input.profile, metric);
    if (!descriptor)
        return NULL;
    g_autoptr(PlTotals) totals = pl_totals_of_job(input.profile->runs, metric, descriptor);
    totals->is_whole = is_whole;
    if (input.profile->fleet) {
        totals->commands = CLAMP(input.profile->fleet->commands, 1, G_MAXINT);
        totals->recordings = CLAMP(input.profile->fleet->hosts, 1, MOST_HOSTS_HEARD);
        /* The same command has other work to do on each host and at each hour. */
        totals->is_partial = TRUE;
        totals->arguments = (guint32)input.profile->fleet->fingerprint;
    }
    totals->reference_loop = descriptor->follows_speed ? input.graph->reference_loop : NAN;
    add_counts(totals, input.graph);
    if (is_time && is_whole && samples->are_of_whole_program) {
        set_sampled_times(totals, input, samples);
    } else if (is_time) {
        set_probed_times(totals, input.graph);
        totals->is_disturbed = input.graph->was_contended;
        if (is_whole && input.graph->is_simulated)
            add_uncalled_instructions(pl_totals_root(totals), input.profile);
    } else if (!set_stored_costs(totals, input, error)) {
        return NULL;
    }
    take_means(totals);
    return g_steal_pointer(&totals);
}

PlTotals *pl_totals_of_profile(PlProfile *profile, const char *metric, GError **error)
{
    g_autoptr(PlStacks) samples = pl_stacks_load(profile, error);
    g_autoptr(PlGraph) graph = samples ? pl_graph_of_profile(profile, samples, error) : NULL;
    PlTotals *totals = graph ? pl_totals_of_graph((PlProfiled){ profile, graph }, samples, metric,
                                                  pl_profile_is_of_whole_program(profile), error)
                             : NULL;
    if (!totals && error && !*error)
        pl_fail(error, "%s has no metric called '%s'; `perflaw record -m` chooses what is measured",
                profile->path, metric);
    return totals;
}
