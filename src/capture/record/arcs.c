#include "capture/record/arcs.h"

#include "capture/inspect/callers.h"
#include "capture/inspect/line_cache.h"
#include "capture/record/sites.h"

#include <math.h>
#include <string.h>

enum { LEAST_PEAK_WEIGHT = 16, LEAST_PEAK_NS = 20000, PEAK_FACTOR = 50 };

static guint arc_hash(gconstpointer data)
{
    const PlArcSum *arc = data;
    return g_int64_hash(&arc->caller) * 31 + arc->site->index;
}

static gboolean arc_equal(gconstpointer left, gconstpointer right)
{
    const PlArcSum *a = left, *b = right;
    return a->site == b->site && a->caller == b->caller && a->parent == b->parent;
}

static void arc_free(gpointer data)
{
    PlArcSum *arc = data;
    g_free(arc->stored.caller);
    g_free(arc->stored.line);
    g_free(arc);
}

void pl_arcs_init(PlRecording *recording)
{
    recording->arcs = g_ptr_array_new_with_free_func(arc_free);
    recording->arcs_by_place = g_hash_table_new(arc_hash, arc_equal);
}

static void name_caller(const PlRecording *recording, PlArcSum *arc)
{
    PlBinary *binary = pl_recording_binary(recording, arc->caller);
    guint64 address = PL_LOCATION_ADDRESS(arc->caller);
    if (arc->caller >= PL_FIRST_SITE && arc->caller < recording->sites->len)
        arc->stored.caller = g_strdup(((PlProbeSite *)recording->sites->pdata[arc->caller])->function->name);
    if (!binary || !arc->site->binary)
        return;
    const PlFunction *caller =
        pl_callers_through_tail_calls(binary, address, arc->site->binary, arc->site->function);
    arc->stored.is_tail_call = caller != NULL;
    if (!caller)
        caller = pl_functions_at(binary, address - 1);
    arc->stored.caller = caller ? g_strdup(caller->name) : pl_functions_name_unknown(binary, address - 1);
}

/* With no function under way, the return address is in a recorded one only by a trick of a runtime's. */
static void name_exact_caller(const PlRecording *recording, PlArcSum *arc)
{
    PlBinary *binary = pl_recording_binary(recording, arc->caller);
    guint64 address = PL_LOCATION_ADDRESS(arc->caller) - 1;
    const PlFunction *caller = arc->parent ? arc->parent->function
                               : binary    ? pl_functions_at(binary, address)
                                           : NULL;
    if (caller && (arc->parent || !g_hash_table_contains(recording->functions_by_name, caller->name)))
        arc->stored.caller = g_strdup(caller->name);
    else if (!caller && binary)
        arc->stored.caller = pl_functions_name_unknown(binary, address);
}

PlArcSum *pl_arcs_get(PlRecording *recording, PlProbeSite *site, guint64 caller, const PlProbeSite *parent)
{
    PlArcSum key = { .site = site,
                     .caller = caller,
                     .parent = parent,
                     .is_exact = recording->options->simulates },
             *arc = g_hash_table_lookup(recording->arcs_by_place, &key);
    if (arc)
        return arc;
    arc = g_memdup2(&key, sizeof key);
    arc->stored.id = recording->arcs->len;
    arc->stored.callee = site->recorded ? site->recorded->stored->name : NULL;
    (arc->is_exact ? name_exact_caller : name_caller)(recording, arc);
    if (!site->is_called)
        g_ptr_array_add(recording->called_sites, site);
    site->is_called = TRUE;
    pl_sites_open(recording, site);
    g_ptr_array_add(recording->arcs, arc);
    g_hash_table_add(recording->arcs_by_place, arc);
    return arc;
}

void pl_arc_add_call(PlArcSum *arc, guint32 weight, double ns)
{
    double octave = ilogb(ns + 1);
    arc->site->timed++;
    arc->site->octaves += octave;
    arc->site->squared_octaves += octave * octave;
    arc->weight += weight;
    arc->weighted_ns += weight * ns;
    if (weight < LEAST_PEAK_WEIGHT || ns < LEAST_PEAK_NS || ns <= arc->peaks[PL_ARC_PEAKS - 1].ns)
        return;
    guint place = PL_ARC_PEAKS - 1;
    for (; place && arc->peaks[place - 1].ns < ns; place--)
        arc->peaks[place] = arc->peaks[place - 1];
    arc->peaks[place] = (PlPeak){ ns, weight };
}

/* One call that lost the processor for a millisecond, measured for a thousand others, would add a second
 * that was never spent. So calls far above the rest count only for themselves, unless there are many. */
double pl_arc_total_ns(const PlArcSum *arc)
{
    double weight = arc->weight, ns = arc->weighted_ns, apart_ns = 0;
    if (arc->is_exact || !weight)
        return (double)arc->instructions;
    double total = ns / weight * arc->calls;
    for (guint i = 0; i < PL_ARC_PEAKS && arc->peaks[i].weight; i++) {
        weight -= arc->peaks[i].weight;
        ns -= arc->peaks[i].weight * arc->peaks[i].ns;
        apart_ns += arc->peaks[i].ns;
        gboolean is_gap =
            i + 1 < PL_ARC_PEAKS && weight > 0 && ns > 0 && arc->peaks[i].ns > PEAK_FACTOR * ns / weight;
        if (is_gap && arc->peaks[i + 1].ns <= PEAK_FACTOR * ns / weight)
            total = ns / weight * arc->calls + apart_ns;
    }
    return total;
}

static void set_total(PlArcSum *arc, double ns)
{
    arc->weight = (double)arc->calls;
    arc->weighted_ns = ns;
    arc->peaks[0].weight = 0;
}

PlArcSum *pl_arcs_split(PlRecording *recording, PlArcSum *arc, guint64 calls, double ns)
{
    double total = pl_arc_total_ns(arc);
    PlArcSum *part = g_new0(PlArcSum, 1);
    *part = (PlArcSum){ .site = arc->site,
                        .caller = arc->caller,
                        .whole = arc,
                        .stored = { .id = recording->arcs->len,
                                    .callee = arc->stored.callee,
                                    .enclosing = arc->stored.enclosing },
                        .calls = calls,
                        .measured = (guint64)((double)arc->measured * (double)calls / (double)arc->calls) };
    arc->calls -= part->calls;
    arc->measured -= part->measured;
    set_total(part, fmin(ns, total));
    set_total(arc, fmax(total - ns, 0));
    g_ptr_array_add(recording->arcs, part);
    return part;
}

/* A function that jumps to another is off the stack while its call goes on. In a whole program, the other is
 * probed too, and the graph puts the two together again. */
static gboolean shows_in_samples(const PlRecording *recording, const PlProbeSite *site)
{
    if (!site->binary)
        return recording->shared.session->contexts.period_ns && site->is_script;
    if (!recording->options->patterns)
        return TRUE;
    const PlExits *exits = pl_functions_exits(site->binary, site->function);
    return !exits->jumps_away && !exits->jumps_through_pointer;
}

void pl_arcs_flush(PlRecording *recording, gboolean last)
{
    for (guint i = 0; i < recording->arcs->len; i++) {
        PlArcSum *arc = recording->arcs->pdata[i];
        PlStoredArc *stored = &arc->stored;
        if (!stored->callee || !arc->calls ||
            (!last && arc->calls == stored->calls && arc->measured == stored->measured &&
             (!arc->is_exact || (double)arc->instructions == stored->total_ns)))
            continue;
        PlBinary *binary = pl_recording_binary(recording, arc->caller);
        if (last && binary && binary->debug && !stored->is_tail_call)
            stored->line = pl_line_cache_line(binary, PL_LOCATION_ADDRESS(arc->caller) - 1);
        stored->shows_in_samples = last && shows_in_samples(recording, arc->site);
        stored->calls = arc->calls;
        stored->measured = arc->measured;
        stored->total_ns = pl_arc_total_ns(arc);
        pl_writer_put_arc(recording->writer, stored);
    }
}

static void begin_interval(const PlRecording *recording, PlArcSum *arc)
{
    arc->calls = arc->measured = arc->stored.calls = arc->stored.measured = 0;
    arc->weight = arc->weighted_ns = 0;
    memset(arc->peaks, 0, sizeof arc->peaks);
    arc->has_label = FALSE;
    g_clear_pointer(&arc->stored.line, g_free);
    if (!arc->stored.is_tail_call)
        return;
    /* Which function jumped was judged by the counts, and the next may differ. */
    g_clear_pointer(&arc->stored.caller, g_free);
    name_caller(recording, arc);
}

void pl_arcs_begin_interval(PlRecording *recording)
{
    for (guint i = recording->arcs->len; i--;) {
        PlArcSum *arc = recording->arcs->pdata[i];
        PlCallTotal *closed = arc->whole ? &arc->whole->closed : &arc->closed;
        closed->calls += arc->calls;
        closed->measured += arc->measured;
        closed->ns += pl_arc_total_ns(arc);
        if (arc->whole)
            g_ptr_array_remove_index(recording->arcs, i);
        else
            begin_interval(recording, arc);
    }
}
