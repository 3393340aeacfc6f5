#include "record/tail_calls.h"

#include "inspect/callers.h"
#include "record/arcs.h"

static int by_caller(gconstpointer left, gconstpointer right)
{
    const PlArcTotal *a = *(PlArcTotal *const *)left, *b = *(PlArcTotal *const *)right;
    return (a->caller > b->caller) - (a->caller < b->caller);
}

/* Of the @count functions that ran under one return address, the one most likely to have jumped to @arc's:
 * they must be able to, and have calls enough to account for its own. */
static const PlArcTotal *likeliest_jumper(PlArcTotal *const *group, guint count, const PlArcTotal *arc,
                                          gboolean through_pointer)
{
    const PlArcTotal *best = NULL;
    guint64 offered = 0;
    for (guint i = 0; i < count; i++) {
        const PlProbeSite *other = group[i]->site;
        if (group[i] == arc || !other->binary ||
            !(through_pointer ? pl_functions_exits(other->binary, other->function)->jumps_through_pointer
                              : pl_callers_jumps_to(other->binary, other->function, arc->site->function)))
            continue;
        offered += other->subject->stored->calls_is_lower_bound ? arc->calls : group[i]->calls;
        best = !best || group[i]->calls > best->calls ? group[i] : best;
    }
    return offered >= arc->calls ? best : NULL;
}

void pl_tail_calls_infer(const PlRecording *recording)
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
            const PlArcTotal *jumper = likeliest_jumper(all + first, end - first, arc, FALSE);
            if (!jumper && is_direct)
                jumper = likeliest_jumper(all + first, end - first, arc, TRUE);
            if (jumper) {
                g_free(arc->stored.caller);
                arc->stored.caller = g_strdup(jumper->site->function->name);
                arc->stored.is_tail_call = TRUE;
            }
        }
    }
}
