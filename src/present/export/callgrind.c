#include "present/export/graph.h"

#include <math.h>

/* Every name follows its number, since one that began with a bracket would otherwise be read as a number. */
static void write_name(FILE *out, const char *key, GHashTable *numbers, const char *name)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    if (number) {
        fprintf(out, "%s=(%u)\n", key, number);
        return;
    }
    number = g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, g_strdup(name), GUINT_TO_POINTER(number));
    g_autofree char *one_line = g_strdelimit(g_strdup(name), "\r\n", ' ');
    fprintf(out, "%s=(%u) %s\n", key, number, one_line);
}

/* Returns the function's line. */
static guint write_file(FILE *out, const char *key, GHashTable *files, const PlNode *node)
{
    guint line;
    g_autofree char *file = pl_place_split(node->location, &line);
    write_name(out, key, files, *file ? file : "???");
    return line;
}

static guint line_of_call(const PlEdge *edge)
{
    guint line, own_line;
    g_autofree char *file = pl_place_split(edge->line, &line);
    g_autofree char *own_file = pl_place_split(edge->caller->location, &own_line);
    return g_str_equal(file, own_file) ? line : own_line;
}

void pl_export_callgrind(FILE *out, const PlProfile *profile, const PlGraph *graph)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *command = g_strdup(g_hash_table_lookup(profile->facts, "command"));
    gboolean is_sampled = graph->source == PL_GRAPH_SAMPLES;
    const char *events = graph->is_simulated ? "events: Ir"
                         : is_sampled        ? "event: ns : Processor time in nanoseconds\nevents: ns"
                                             : "event: ns : Wall time in nanoseconds\nevents: ns";
    fprintf(out,
            "# callgrind format\nversion: 1\ncreator: perflaw " PERFLAW_VERSION "\ncmd: %s\npositions: line\n"
            "%s\nsummary: %.0f\n",
            command ? g_strdelimit(command, "\r\n", ' ') : "", events, graph->total_ns);
    for (guint i = 0; i < graph->nodes->len; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        fputc('\n', out);
        guint line = write_file(out, "fl", files, node);
        write_name(out, "fn", functions, node->name);
        fprintf(out, "%u %.0f\n", line, node->self_ns);
        for (guint k = 0; k < node->callees->len; k++) {
            const PlEdge *edge = node->callees->pdata[k];
            /* Calls that indirect arcs stand for are given once. The format needs a count, which samples
             * lack. */
            double kept = edge->indirect_ns > 0 ? pl_edge_flow(edge) / edge->total_ns : 1;
            double calls =
                is_sampled ? edge->measured : fmax(round(edge->calls * kept), pl_edge_flow(edge) >= 1);
            if (!calls)
                continue;
            guint target = write_file(out, "cfi", files, edge->callee);
            write_name(out, "cfn", functions, edge->callee->name);
            fprintf(out, "calls=%.0f %u\n%u %.0f\n", calls, target, line_of_call(edge),
                    fmin(pl_edge_flow(edge), pl_edge_time(edge)));
        }
    }
}
