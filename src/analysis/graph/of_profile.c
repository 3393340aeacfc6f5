/* The graph of a profile's probes. */
#include "analysis/graph/correction.h"
#include "analysis/graph/indirect_arcs.h"
#include "analysis/graph/reconcile.h"
#include "analysis/stats/quantile.h"
#include "analysis/stats/weights.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* For each second of processor time. The recorder's own waking can cause the first, but not the second. */
enum { SOME_PREEMPTIONS = 50, MANY_PREEMPTIONS = 400, LEAST_PREEMPTIONS = 10 };
static const double CONTENDED_SLOWDOWN = 1.2;

typedef struct {
    double at_ns, loop_ns;
} Reading;

static void add_arc(PlGraph *graph, const PlStoredArc *arc)
{
    PlNode *caller = pl_graph_node(graph, arc->caller ? arc->caller : PL_UNKNOWN_CALLER);
    PlEdge *edge = pl_graph_edge(graph, caller, pl_graph_node(graph, arc->callee));
    edge->callee->shows_in_samples |= arc->shows_in_samples && edge->callee->is_probed;
    edge->enclosing = edge->enclosing ? edge->enclosing : arc->enclosing;
    edge->calls += arc->calls;
    edge->measured += graph->is_simulated ? arc->calls : arc->measured;
    edge->tail_calls += arc->is_tail_call ? arc->calls : 0;
    edge->untimed += arc->total_ns || graph->is_simulated ? 0 : arc->calls;
    edge->total_ns += arc->total_ns;
    edge->mean_ns = edge->total_ns / fmax(edge->calls - edge->untimed, 1);
    if (arc->line && arc->total_ns >= edge->line_ns) {
        g_free(edge->line);
        edge->line = g_strdup(arc->line);
        edge->line_ns = arc->total_ns;
    }
}

static void set_percentiles(PlNode *node, const PlCalls *calls, const PlColumn *time)
{
    g_autofree double *weights = g_new(double, calls->rows);
    for (size_t row = 0; row < calls->rows; row++)
        weights[row] = isfinite(time->values[row]) ? calls->weights[row] : 0;
    PlWeightSums sums = pl_weight_sums(weights, calls->rows);
    node->effective_calls = pl_effective_size(sums);
    g_autofree guint32 *order = pl_sort_order(time->values, calls->rows);
    for (guint level = 0; level < PL_PERCENTILES; level++)
        node->percentile_ns[level] = pl_value_at_weight(time->values, weights, order, calls->rows, 0,
                                                        sums.sum * pl_percentiles[level] / 100);
}

static gboolean read_calls(PlGraph *graph, PlProfile *profile, PlNode *node, GArray *readings, GError **error)
{
    g_autoptr(PlCalls) context = NULL;
    g_autoptr(PlCalls) calls = pl_profile_calls(profile, node->stored, &context, error);
    const PlColumn *time = calls ? pl_calls_wall_time(calls) : NULL;
    if (time)
        set_percentiles(node, calls, time);
    if (time && !graph->is_simulated)
        pl_add_totalled_arcs(graph, node, context, time);
    const PlColumn *reference_loop = calls ? pl_calls_feature_of_role(calls, PL_ROLE_REFERENCE_LOOP) : NULL;
    for (size_t row = 0; reference_loop && row < calls->rows; row++) {
        PlProvenance origin = pl_calls_provenance(calls, row);
        const PlRun *run = calls->runs->pdata[origin.run], *first = calls->runs->pdata[0];
        Reading reading = { (double)(run->started_us - first->started_us) * 1e3 + (double)origin.start_ns,
                            reference_loop->values[row] };
        if (reading.loop_ns > 0)
            g_array_append_val(readings, reading);
    }
    return calls != NULL;
}

static int earliest_first(gconstpointer left, gconstpointer right)
{
    const Reading *a = left, *b = right;
    return (a->at_ns > b->at_ns) - (a->at_ns < b->at_ns);
}

/* Most stored calls are early ones, so each stretch of time counts once, by its median. */
static double mean_over_time(GArray *readings)
{
    enum { STRETCHES = 64 };
    g_array_sort(readings, earliest_first);
    const Reading *all = (const Reading *)readings->data;
    g_autofree double *stretch = g_new(double, readings->len);
    double sum = 0, count = 0;
    for (guint first = 0, end = 0; first < readings->len; first = end) {
        for (; end < readings->len &&
               all[end].at_ns - all[first].at_ns <= (all[readings->len - 1].at_ns - all->at_ns) / STRETCHES;
             end++)
            stretch[end - first] = all[end].loop_ns;
        sum += gsl_stats_median(stretch, 1, end - first);
        count++;
    }
    return sum / count;
}

static double number_fact(const PlProfile *profile, const char *key)
{
    const char *text = g_hash_table_lookup(profile->facts, key);
    return text ? g_ascii_strtod(text, NULL) : NAN;
}

/* The time that all threads together had; NAN if not known. The run's length is stored to the millisecond. */
static double thread_ns(const PlProfile *profile)
{
    double threads = number_fact(profile, "threads");
    return (number_fact(profile, "seconds") + 1e-3) * 1e9 * (threads < 1 ? 1 : threads);
}

/* The wait for a processor is known only of a command's first thread. Pre-emptions hint at the others'. */
static gboolean was_contended(const PlProfile *profile, double queued_ns)
{
    double seconds = number_fact(profile, "seconds"), cpu_seconds = number_fact(profile, "cpu_seconds");
    if (seconds > CONTENDED_SLOWDOWN * (seconds - queued_ns / 1e9))
        return TRUE;
    gboolean has_waited = seconds > CONTENDED_SLOWDOWN * cpu_seconds;
    return number_fact(profile, "preemptions") >
           fmax((has_waited ? SOME_PREEMPTIONS : MANY_PREEMPTIONS) * cpu_seconds, LEAST_PREEMPTIONS);
}

static gboolean samples_can_correct(const PlGraph *graph, const PlStacks *samples)
{
    for (guint i = 0; samples && samples->period_ns && i < graph->nodes->len; i++)
        if (((const PlNode *)graph->nodes->pdata[i])->shows_in_samples)
            return TRUE;
    return FALSE;
}

PlGraph *pl_graph_of_profile(PlProfile *profile, const PlStacks *samples, GError **error)
{
    g_autoptr(PlGraph) graph = pl_graph_new(PL_GRAPH_PROBES);
    graph->is_simulated = pl_profile_is_simulated(profile);
    for (guint i = 0; i < profile->functions->len; i++) {
        const PlStoredFunction *function = profile->functions->pdata[i];
        if (!function->calls)
            continue;
        PlNode *node = pl_graph_node(graph, function->name);
        g_free(node->location);
        node->location = g_strdup(function->location);
        node->stored = function;
        node->is_probed = TRUE;
        node->calls = function->calls;
        node->calls_is_lower_bound = function->calls_is_lower_bound;
    }
    guint probed = graph->nodes->len;
    for (guint i = 0; i < profile->arcs->len; i++)
        add_arc(graph, profile->arcs->pdata[i]);
    g_autoptr(PlCorrection) correction =
        samples_can_correct(graph, samples) ? pl_correction_begin(graph, samples) : NULL;
    /* The cheapest go first, since of two functions that claim the same calls the nearer is right. */
    g_autoptr(GArray) readings = g_array_new(FALSE, FALSE, sizeof(Reading));
    for (guint i = probed; i--;)
        if (!read_calls(graph, profile, graph->nodes->pdata[i], readings, error))
            return NULL;
    graph->reference_loop = mean_over_time(readings);
    graph->queued_ns = fmax(number_fact(profile, "queued_ns"), 0);
    graph->was_contended = !graph->is_simulated && was_contended(profile, graph->queued_ns);
    pl_add_enclosing_arcs(graph);
    pl_graph_reconcile(graph, thread_ns(profile));
    if (correction)
        pl_correction_finish(correction);
    graph->samples_miss_retired = number_fact(profile, "samples_miss_retired") > 0;
    for (guint i = 0; graph->samples_miss_retired && i < probed; i++) {
        PlNode *node = graph->nodes->pdata[i];
        node->time_is_lower_bound |= node->calls_is_lower_bound;
    }
    pl_graph_finish(graph);
    return g_steal_pointer(&graph);
}

GPtrArray *pl_graph_all_calls(PlProfiled input, GError **error)
{
    GPtrArray *all = pl_profile_all_calls(input.profile, error);
    for (guint i = 0; all && i < all->len; i++) {
        PlCalls *calls = all->pdata[i];
        /* A function that no sample hit has next to no time, which is not the same as an unknown one. */
        const PlNode *node = calls->total_ns ? pl_graph_find(input.graph, calls->function) : NULL;
        if (node && node->stored)
            calls->total_ns = fmax(calls->total_ns / node->stored->total_ns * node->total_ns, 1);
    }
    return all;
}
