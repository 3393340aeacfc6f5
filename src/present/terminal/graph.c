#include "present/terminal/graph.h"

#include "data/law/text.h"

#include <math.h>

enum { DIGITS = 3, TIME_WIDTH = 8, CALLS_WIDTH = 12 };

static void append_cell(GString *text, int width, const char *mark, const char *value)
{
    int padding = width - (int)strlen(mark) - (int)g_utf8_strlen(value, -1);
    g_string_append_printf(text, " %*s%s%s", MAX(padding, 0), "", mark, value);
}

static void append_time(GString *text, const PlGraph *graph, double ns, const char *mark)
{
    g_autofree char *value =
        ns >= 1 ? pl_total_text(ns, pl_graph_unit(graph), DIGITS) : g_strdup(isnan(ns) ? "-" : "0");
    append_cell(text, TIME_WIDTH, mark, value);
}

static const char *mark_of(const PlNode *node)
{
    return node->time_is_lower_bound ? ">=" : node->time_is_near_error ? "~" : "";
}

static void append_share(GString *text, double part, double whole)
{
    g_string_append_printf(text, "%5.1f%%", whole > 0 ? 100 * part / whole : 0);
}

static void append_calls(GString *text, guint64 calls, guint64 recursive, const char *mark)
{
    g_autofree char *value =
        recursive ? g_strdup_printf("%" G_GUINT64_FORMAT "+%" G_GUINT64_FORMAT, calls, recursive)
                  : g_strdup_printf("%" G_GUINT64_FORMAT, calls);
    append_cell(text, CALLS_WIDTH, mark, calls || recursive ? value : "-");
}

static void append_name(GString *text, const PlNode *node, const char *indent)
{
    g_string_append_printf(text, "  %s%s%s", indent, node->name, node->is_inlined ? " (inlined)" : "");
    if (node->cycle)
        g_string_append_printf(text, " <cycle %u>", node->cycle->number);
}

static void append_figures(GString *text, const PlGraph *graph, const PlNode *node)
{
    append_time(text, graph, node->self_ns, "");
    append_time(text, graph, node->total_ns, mark_of(node));
    append_calls(text, node->calls - node->recursive_calls, node->recursive_calls,
                 node->calls_is_lower_bound ? ">=" : "");
}

void pl_graph_append_location(GString *text, const char *location)
{
    if (location)
        g_string_append_printf(text, "  %s", strrchr(location, '/') ? strrchr(location, '/') + 1 : location);
}

static void append_heading(GString *text, const PlGraph *graph)
{
    g_autofree char *total = pl_total_text(graph->total_ns, pl_graph_unit(graph), DIGITS);
    if (graph->is_simulated) {
        g_string_append_printf(
            text, "Flat profile: %s instructions in recorded functions; all costs are counts, not times\n",
            total);
        return;
    }
    if (graph->source == PL_GRAPH_PROBES) {
        g_string_append_printf(text, "Flat profile: %s %s, over all threads\n", total,
                               graph->is_corrected ? "by probes and samples"
                                                   : "of wall time in probed functions");
        return;
    }
    g_string_append_printf(
        text, "%s: %s of processor time outside the kernel, in %" G_GUINT64_FORMAT " samples",
        graph->source == PL_GRAPH_GMON ? "Flat profile" : "Sampled profile", total, graph->samples);
    if (graph->lost_samples)
        g_string_append_printf(text, "; %" G_GUINT64_FORMAT " more were lost", graph->lost_samples);
    g_string_append_c(text, '\n');
}

void pl_graph_flat_text(GString *text, const PlGraph *graph, const GPtrArray *nodes)
{
    gboolean has_percentiles = graph->source == PL_GRAPH_PROBES;
    append_heading(text, graph);
    g_string_append_printf(text, "\n%6s %8s %8s %12s", "self", "self", "total", "calls");
    for (guint level = 0; has_percentiles && level < PL_PERCENTILES; level++)
        g_string_append_printf(text, "      p%d", pl_percentiles[level]);
    g_string_append(text, "  function\n");
    for (guint i = 0; i < nodes->len; i++) {
        const PlNode *node = nodes->pdata[i];
        append_share(text, node->self_ns, graph->total_ns);
        append_figures(text, graph, node);
        for (guint level = 0; has_percentiles && level < PL_PERCENTILES; level++)
            append_time(text, graph, node->percentile_ns[level], "");
        append_name(text, node, "");
        g_string_append_c(text, '\n');
    }
}

static void append_edges(GString *text, const PlGraph *graph, const PlNode *node, gboolean are_callers,
                         guint most)
{
    const GPtrArray *edges = are_callers ? node->callers : node->callees;
    for (guint i = 0; i < MIN(edges->len, most); i++) {
        const PlEdge *edge = edges->pdata[i];
        if (edge->caller == edge->callee)
            continue;
        /* A gmon.out gives no time to the arcs inside a cycle. */
        gboolean is_unknown =
            graph->source == PL_GRAPH_GMON && node->cycle && edge->caller->cycle == edge->callee->cycle;
        g_string_append_printf(text, "%15s", "");
        append_time(text, graph, is_unknown ? NAN : pl_edge_time(edge), "");
        append_calls(text, edge->calls, 0,
                     edge->is_indirect                                   ? "~"
                     : edge->callee->calls_is_lower_bound && edge->calls ? ">="
                                                                         : "");
        append_name(text, are_callers ? edge->caller : edge->callee, are_callers ? "  from " : "  to ");
        g_string_append(text, edge->tail_calls    ? " (tail call)"
                              : edge->is_indirect ? " (through unprobed code)"
                                                  : "");
        pl_graph_append_location(text, edge->line);
        g_string_append_c(text, '\n');
    }
    if (edges->len > most)
        g_string_append_printf(text, "%41sand %u more %s\n", "", edges->len - most,
                               are_callers ? "callers" : "callees");
}

static void append_entry(GString *text, const PlGraph *graph, const PlNode *node, guint most_edges)
{
    g_string_append_c(text, '\n');
    append_edges(text, graph, node, TRUE, most_edges);
    append_share(text, node->total_ns, graph->total_ns);
    append_figures(text, graph, node);
    append_name(text, node, "");
    pl_graph_append_location(text, node->location);
    g_string_append_c(text, '\n');
    g_auto(GStrv) lines = node->law ? pl_law_lines(node->law) : NULL;
    for (char **line = lines; line && *line; line++)
        g_string_append_printf(text, "%45s %s\n", line == lines ? "law:" : "", *line);
    append_edges(text, graph, node, FALSE, most_edges);
}

static void append_cycle(GString *text, const PlGraph *graph, const PlCycle *cycle, guint most_members)
{
    append_share(g_string_append_c(text, '\n'), cycle->total_ns, graph->total_ns);
    append_time(text, graph, cycle->self_ns, "");
    append_time(text, graph, cycle->total_ns, "");
    append_calls(text, cycle->calls, cycle->inner_calls, "");
    g_string_append_printf(text, "  <cycle %u> as a whole:", cycle->number);
    for (guint i = 0; i < MIN(cycle->members->len, most_members); i++)
        g_string_append_printf(text, "%s %s", i ? "," : "", ((PlNode *)cycle->members->pdata[i])->name);
    if (cycle->members->len > most_members)
        g_string_append_printf(text, " and %u more", cycle->members->len - most_members);
    g_string_append_c(text, '\n');
}

static void append_footnotes(GString *text, const PlGraph *graph, const PlGraphChoice *choice)
{
    gboolean has_retired = FALSE, has_unreturned = FALSE, has_short = FALSE;
    guint count = 0;
    for (guint i = 0; i < graph->nodes->len; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        has_retired |= node->calls_is_lower_bound;
        has_unreturned |= node->time_is_lower_bound && !node->calls_is_lower_bound;
        has_short |= node->time_is_near_error;
        count += node->is_probed || node->is_sampled || graph->source != PL_GRAPH_PROBES;
    }
    g_autoptr(GString) notes = g_string_new(NULL);
    if (choice->flat->len < count)
        g_string_append_printf(notes, "These are %u of %u functions; --top N or -f NAME shows others.\n",
                               choice->flat->len, count);
    if (has_retired)
        g_string_append_printf(notes,
                               "Calls marked >= were counted until the probe was retired%s.\n"
                               "`record --exact-counts` retires none.\n",
                               graph->is_corrected && !graph->samples_miss_retired
                                   ? ""
                                   : "; after that, their time is the caller's own");
    if (graph->source == PL_GRAPH_PROBES && !graph->is_corrected && !graph->is_simulated)
        g_string_append(
            notes, "No samples correct these times, so they are less exact, and self times most of all.\n");
    if (has_short)
        g_string_append(
            notes, "A time marked ~ is of calls so short that the probe's own error may be most of it.\n");
    if (has_unreturned)
        g_string_append(
            notes,
            "A call that never returned, or was not timed, has only the time of its callees, marked >=.\n");
    if (graph->was_contended)
        g_string_append(notes, "The machine was busy, and these times include waiting for a processor; "
                               "`graph --samples` leaves that out.\n");
    if (graph->source == PL_GRAPH_GMON)
        g_string_append(notes,
                        "A gmon.out times no calls, so callers share a function's time by their counts; "
                        "`perflaw record` measures it.\n");
    g_string_append_printf(text, "%s%s", notes->len ? "\n" : "", notes->str);
}

void pl_graph_text(GString *text, const PlGraph *graph, const PlGraphChoice *choice)
{
    pl_graph_flat_text(text, graph, choice->flat);
    g_string_append_printf(
        text, "\nCall graph: each function between its callers and its callees\n\n%6s %8s %8s %12s", "total",
        "self", "total", "calls");
    g_autoptr(GHashTable) cycles_shown = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < choice->entries->len; i++) {
        const PlNode *node = choice->entries->pdata[i];
        if (node->cycle && g_hash_table_add(cycles_shown, node->cycle))
            append_cycle(text, graph, node->cycle, choice->most_edges);
        append_entry(text, graph, node, choice->most_edges);
    }
    append_footnotes(text, graph, choice);
}

void pl_graph_sampled_text(GString *text, const PlGraph *sampled, const PlGraphChoice *choice,
                           const PlGraph *probed)
{
    append_heading(text, sampled);
    g_string_append_printf(
        text,
        "The probes took %.1f%% of it. \"probes\" is their part of a function's total, and\n"
        "\"measured\" is its total in the graph above.\n",
        sampled->total_ns > 0 ? 100 * sampled->probe_ns / sampled->total_ns : 0);
    g_string_append_printf(text, "\n%6s %8s %8s %7s %8s  function\n", "self", "self", "total", "probes",
                           "measured");
    for (guint i = 0; i < choice->flat->len; i++) {
        const PlNode *node = choice->flat->pdata[i], *probed_node = pl_graph_find(probed, node->name);
        append_share(text, node->self_ns, sampled->total_ns);
        append_time(text, sampled, node->self_ns, "");
        append_time(text, sampled, node->total_ns, "");
        append_share(g_string_append(text, "  "), node->probe_ns, node->total_ns);
        append_time(text, sampled, probed_node && probed_node->is_probed ? probed_node->total_ns : NAN,
                    probed_node ? mark_of(probed_node) : "");
        append_name(text, node, "");
        pl_graph_append_location(text, node->location);
        g_string_append_c(text, '\n');
    }
}
