#include "capture/record/tail_calls.h"

#include "capture/inspect/callers.h"
#include "capture/record/arcs.h"

#include <math.h>

static int by_caller(gconstpointer left, gconstpointer right)
{
    const PlArcSum *a = *(PlArcSum *const *)left, *b = *(PlArcSum *const *)right;
    return (a->caller > b->caller) - (a->caller < b->caller);
}

static int busiest_first(gconstpointer left, gconstpointer right)
{
    const PlArcSum *a = *(PlArcSum *const *)left, *b = *(PlArcSum *const *)right;
    return (a->calls < b->calls) - (a->calls > b->calls);
}

/* The arcs under one return address, by the jumps that their functions can make. */
typedef struct {
    GHashTable *by_target;         /* PlFunction * to a GPtrArray of the arcs that jump straight to it */
    GPtrArray *through_pointer;    /* busiest first */
    guint64 calls_through_pointer; /* Of those whose counts are exact. */
    guint uncounted_through_pointer;
} Jumpers;

static void jumpers_clear(Jumpers *jumpers)
{
    g_hash_table_unref(jumpers->by_target);
    g_ptr_array_unref(jumpers->through_pointer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Jumpers, jumpers_clear)

static gboolean is_uncounted(const PlArcSum *arc)
{
    return arc->site->recorded->stored->calls_is_lower_bound;
}

static const PlExits *exits_of(const PlArcSum *arc)
{
    return pl_functions_exits(arc->site->binary, arc->site->function);
}

static void add_direct_jumper(GHashTable *by_target, PlArcSum *jumper, const GPtrArray *group)
{
    const GPtrArray *targets = exits_of(jumper)->tail_callees;
    /* Either list may be long: a dispatcher's targets, or the functions behind one pointer. */
    gboolean asks_group = group->len < targets->len;
    for (guint i = 0; i < MIN(group->len, targets->len); i++) {
        const PlFunction *target =
            asks_group ? ((PlArcSum *)group->pdata[i])->site->function : targets->pdata[i];
        GPtrArray *known = g_hash_table_lookup(by_target, target);
        if (known && pl_callers_jumps_to(jumper->site->binary, jumper->site->function, target) &&
            (!known->len || known->pdata[known->len - 1] != jumper))
            g_ptr_array_add(known, jumper);
    }
}

/* Behind a call through a pointer, a jump through another could not be told from it, and is not sought. */
static Jumpers find_jumpers(const GPtrArray *group, gboolean is_direct)
{
    Jumpers jumpers = { .by_target =
                            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                        .through_pointer = g_ptr_array_new() };
    for (guint i = 0; i < group->len; i++)
        g_hash_table_insert(jumpers.by_target, (gpointer)((PlArcSum *)group->pdata[i])->site->function,
                            g_ptr_array_new());
    for (guint i = 0; i < group->len; i++) {
        PlArcSum *arc = group->pdata[i];
        if (is_direct || pl_callers_may_jump_to(arc->site->binary, arc->site->function, jumpers.by_target))
            add_direct_jumper(jumpers.by_target, arc, group);
        if (!is_direct || !exits_of(arc)->jumps_through_pointer)
            continue;
        g_ptr_array_add(jumpers.through_pointer, arc);
        jumpers.calls_through_pointer += is_uncounted(arc) ? 0 : arc->calls;
        jumpers.uncounted_through_pointer += is_uncounted(arc) != 0;
    }
    g_ptr_array_sort(jumpers.through_pointer, busiest_first);
    return jumpers;
}

/* Those that jump straight to @arc's function, busiest first. NULL unless they have calls enough to account
 * for its own. */
static const GPtrArray *direct_jumpers(const Jumpers *jumpers, const PlArcSum *arc)
{
    GPtrArray *found = g_hash_table_lookup(jumpers->by_target, arc->site->function);
    guint64 offered = 0;
    for (guint i = 0; i < found->len; i++)
        offered += is_uncounted(found->pdata[i]) ? arc->calls : ((PlArcSum *)found->pdata[i])->calls;
    g_ptr_array_sort(found, busiest_first);
    return found->len && offered >= arc->calls ? found : NULL;
}

/* The busiest of the others that jump through a pointer, on the same condition. */
static const PlArcSum *pointer_jumper(const Jumpers *jumpers, const PlArcSum *arc)
{
    const GPtrArray *all = jumpers->through_pointer;
    gboolean is_one = exits_of(arc)->jumps_through_pointer != 0, is_inexact = is_one && is_uncounted(arc);
    guint64 offered = jumpers->calls_through_pointer - (is_one && !is_inexact ? arc->calls : 0);
    if (all->len == (guint)is_one ||
        (offered < arc->calls && jumpers->uncounted_through_pointer == (guint)is_inexact))
        return NULL;
    return all->pdata[all->pdata[0] == arc];
}

static void credit(PlArcSum *arc, const PlArcSum *jumper)
{
    g_free(arc->stored.caller);
    arc->stored.caller = g_strdup(jumper->site->function->name);
    arc->stored.is_tail_call = TRUE;
}

/* Each jumper gets a part of @arc, or all the time of its calls would pass for its own. */
static void share_among(PlRecording *recording, PlArcSum *arc, const GPtrArray *jumpers)
{
    double calls = 0, ns = 0;
    for (guint i = 0; i < jumpers->len; i++) {
        calls += ((PlArcSum *)jumpers->pdata[i])->calls;
        ns += pl_arc_total_ns(jumpers->pdata[i]);
    }
    double call_share = arc->calls / fmax(calls, 1), time_share = ns > 0 ? pl_arc_total_ns(arc) / ns : 0;
    for (guint i = 1; i < jumpers->len; i++) {
        const PlArcSum *jumper = jumpers->pdata[i];
        guint64 part = (guint64)ceil(jumper->calls * call_share);
        if (part && part < arc->calls)
            credit(pl_arcs_split(recording, arc, part, pl_arc_total_ns(jumper) * time_share), jumper);
    }
    credit(arc, jumpers->pdata[0]);
}

/* @group holds the arcs to machine code from one return address. */
static void infer_group(PlRecording *recording, const GPtrArray *group)
{
    guint64 place = ((PlArcSum *)group->pdata[0])->caller;
    PlBinary *binary = pl_recording_binary(recording, place);
    if (!binary)
        return;
    gboolean is_direct = pl_callers_direct_callee(binary, PL_LOCATION_ADDRESS(place)) != NULL;
    g_auto(Jumpers) jumpers = find_jumpers(group, is_direct);
    for (guint i = 0; i < group->len; i++) {
        PlArcSum *arc = group->pdata[i];
        if (is_direct && !arc->stored.is_tail_call)
            continue;
        const GPtrArray *direct = direct_jumpers(&jumpers, arc);
        const PlArcSum *indirect = !direct && is_direct ? pointer_jumper(&jumpers, arc) : NULL;
        if (direct)
            share_among(recording, arc, direct);
        else if (indirect)
            credit(arc, indirect);
    }
}

void pl_tail_calls_infer(PlRecording *recording)
{
    g_autoptr(GPtrArray) arcs = g_ptr_array_new(), group = g_ptr_array_new();
    g_ptr_array_extend(arcs, recording->arcs, NULL, NULL);
    g_ptr_array_sort(arcs, by_caller);
    for (guint i = 0; i < arcs->len; i++) {
        PlArcSum *arc = arcs->pdata[i];
        if (arc->site->binary)
            g_ptr_array_add(group, arc);
        if (i + 1 < arcs->len && ((PlArcSum *)arcs->pdata[i + 1])->caller == arc->caller)
            continue;
        if (group->len > 1)
            infer_group(recording, group);
        g_ptr_array_set_size(group, 0);
    }
}
