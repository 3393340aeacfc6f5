#include "record/tail_calls.h"

#include "inspect/callers.h"
#include "record/arcs.h"

#include <math.h>

static int by_caller(gconstpointer left, gconstpointer right)
{
    const PlArcTotal *a = *(PlArcTotal *const *)left, *b = *(PlArcTotal *const *)right;
    return (a->caller > b->caller) - (a->caller < b->caller);
}

static int busiest_first(gconstpointer left, gconstpointer right)
{
    const PlArcTotal *a = *(PlArcTotal *const *)left, *b = *(PlArcTotal *const *)right;
    return (a->calls < b->calls) - (a->calls > b->calls);
}

/* Of the @count functions that ran under one return address, those that can have jumped to @arc's, busiest
 * first. NULL unless they have calls enough to account for its own. */
static GPtrArray *find_jumpers(PlArcTotal *const *group, guint count, const PlArcTotal *arc,
                               gboolean through_pointer)
{
    g_autoptr(GPtrArray) jumpers = g_ptr_array_new();
    guint64 offered = 0;
    for (guint i = 0; i < count; i++) {
        const PlProbeSite *other = group[i]->site;
        if (group[i] == arc || !other->binary ||
            !(through_pointer ? pl_functions_exits(other->binary, other->function)->jumps_through_pointer
                              : pl_callers_jumps_to(other->binary, other->function, arc->site->function)))
            continue;
        offered += other->subject->stored->calls_is_lower_bound ? arc->calls : group[i]->calls;
        g_ptr_array_add(jumpers, group[i]);
    }
    g_ptr_array_sort(jumpers, busiest_first);
    return jumpers->len && offered >= arc->calls ? g_steal_pointer(&jumpers) : NULL;
}

static void credit(PlArcTotal *arc, const PlArcTotal *jumper)
{
    g_free(arc->stored.caller);
    arc->stored.caller = g_strdup(jumper->site->function->name);
    arc->stored.is_tail_call = TRUE;
}

/* Each jumper gets a part of @arc, or all the time of its calls would pass for its own. */
static void share_among(PlRecording *recording, PlArcTotal *arc, const GPtrArray *jumpers)
{
    double calls = 0, ns = 0;
    for (guint i = 0; i < jumpers->len; i++) {
        calls += ((PlArcTotal *)jumpers->pdata[i])->calls;
        ns += pl_arc_total_ns(jumpers->pdata[i]);
    }
    double call_share = arc->calls / fmax(calls, 1), time_share = ns > 0 ? pl_arc_total_ns(arc) / ns : 0;
    for (guint i = 1; i < jumpers->len; i++) {
        const PlArcTotal *jumper = jumpers->pdata[i];
        guint64 part = (guint64)ceil(jumper->calls * call_share);
        if (part && part < arc->calls)
            credit(pl_arcs_split(recording, arc, part, pl_arc_total_ns(jumper) * time_share), jumper);
    }
    credit(arc, jumpers->pdata[0]);
}

void pl_tail_calls_infer(PlRecording *recording)
{
    g_autoptr(GPtrArray) arcs = g_ptr_array_new();
    g_ptr_array_extend(arcs, recording->arcs, NULL, NULL);
    g_ptr_array_sort(arcs, by_caller);
    PlArcTotal **all = (PlArcTotal **)arcs->pdata;
    for (guint first = 0, end = 0; first < arcs->len; first = end) {
        while (end < arcs->len && all[end]->caller == all[first]->caller)
            end++;
        PlBinary *binary = pl_recording_binary(recording, all[first]->caller);
        gboolean is_direct = binary && pl_callers_is_direct(binary, PL_LOCATION_ADDRESS(all[first]->caller));
        for (guint i = first; binary && i < end; i++) {
            PlArcTotal *arc = all[i];
            if (!arc->site->binary || (is_direct && !arc->stored.is_tail_call))
                continue;
            g_autoptr(GPtrArray) jumpers = find_jumpers(all + first, end - first, arc, FALSE);
            if (jumpers)
                share_among(recording, arc, jumpers);
            else if (is_direct && (jumpers = find_jumpers(all + first, end - first, arc, TRUE)))
                credit(arc, jumpers->pdata[0]);
        }
    }
}
