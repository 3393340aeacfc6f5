#include "analysis/excess/of_samples.h"

#include <math.h>

typedef struct {
    PlTotals *totals;
    GHashTable *visits; /* the last stack that each function or arc was in, as a recursion counts once */
    const PlStackFrame *leaf;
    PlEstimate cost;
    const PlGraph *graph;
} Stack;

/* The addresses of unnamed code differ from build to build. Of a library, only the way in is shown, and only
 * where the stack ends in it, so that a callback's caller is the one that its probe saw. */
static const PlStackFrame *next_shown(const PlStackFrame *frame, gboolean is_innermost)
{
    for (; frame; frame = frame->caller) {
        gboolean is_foreign = frame->code == PL_CODE_FOREIGN;
        if (!frame->is_inlined && *frame->function != '[' && !g_str_equal(frame->function, "_start") &&
            (!is_foreign || (is_innermost && frame->caller && frame->caller->code != PL_CODE_FOREIGN)))
            break;
        is_innermost &= is_foreign;
    }
    return frame;
}

static void add_once(const Stack *stack, PlEstimate *sum)
{
    if (g_hash_table_lookup(stack->visits, sum) != stack->leaf)
        pl_estimate_add(sum, stack->cost, 1);
    g_hash_table_insert(stack->visits, sum, (gpointer)stack->leaf);
}

/* A function that ended in a jump has left no frame. This is the likeliest one between two frames, or NULL.
 */
static const char *jumper_between(const PlGraph *graph, const char *outer, const char *inner)
{
    const PlNode *caller = pl_graph_find(graph, outer), *callee = pl_graph_find(graph, inner);
    const PlEdge *direct = caller && callee ? pl_graph_find_edge(graph, caller, callee) : NULL;
    for (guint i = 0; caller && callee && !(direct && direct->calls) && i < callee->callers->len; i++) {
        const PlEdge *jump = callee->callers->pdata[i];
        if (jump->tail_calls && jump->caller != callee && pl_graph_find_edge(graph, caller, jump->caller))
            return jump->caller->name;
    }
    return NULL;
}

static void add_stack(const Stack *stack)
{
    PlFunctionTotal *callee = NULL;
    for (const PlStackFrame *frame = next_shown(stack->leaf, TRUE);;
         frame = next_shown(frame->caller, FALSE)) {
        PlFunctionTotal *function =
            frame ? pl_totals_function(stack->totals, frame->function) : pl_totals_root(stack->totals);
        function->is_library = frame && frame->code == PL_CODE_FOREIGN;
        add_once(stack, &function->total);
        const char *name = callee ? jumper_between(stack->graph, function->name, callee->name) : NULL;
        if (name) {
            PlFunctionTotal *jumper = pl_totals_function(stack->totals, name);
            add_once(stack, &jumper->total);
            add_once(stack, &pl_totals_arc(stack->totals, jumper, callee)->total);
            callee = jumper;
        }
        if (!callee)
            add_once(stack, &function->own);
        else if (callee != function)
            add_once(stack, &pl_totals_arc(stack->totals, function, callee)->total);
        if (!frame)
            return;
        callee = function;
    }
}

void pl_totals_add_samples(PlTotals *totals, PlTotals *in_probes, const PlStacks *samples, PlProfiled input)
{
    const GPtrArray *runs = input.profile->runs;
    g_autofree double *left_out = g_new0(double, samples->frames->len);
    for (guint i = 0; i < samples->by_run->len; i++) {
        const PlRunSamples *part = &g_array_index(samples->by_run, PlRunSamples, i);
        left_out[part->frame->index] +=
            ((const PlRun *)runs->pdata[part->run])->is_left_out ? (double)part->samples : 0;
    }
    g_autoptr(GHashTable) visits = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < samples->frames->len; i++) {
        const PlStackFrame *leaf = samples->frames->pdata[i];
        double count = (double)leaf->samples - left_out[i];
        /* The error is that of a Poisson count. */
        if (count > 0)
            add_stack(
                &(Stack){ g_str_equal(leaf->function, PL_FRAME_PROBES) ? in_probes : totals,
                          visits,
                          leaf,
                          { count * samples->period_ns, sqrt(count * samples->stride) * samples->period_ns },
                          input.graph });
    }
}
