/* Arcs inside a recursion all carry the same cost, so no walk along them can be trusted. A function's total
 * counts it once. So the culprit is found first, as the least function that holds most of the excess, and the
 * way there afterwards. */
#include "analysis/excess/trail.h"

#include <math.h>

/* An arc's cost decides the way only where no excess does. */
static const double COST_WEIGHT = 0.01;

typedef struct {
    double distance;          /* from the start; INFINITY if it does not lead here */
    const PlArcTotal *way_in; /* the last arc of the best way */
    double held;              /* the clear excess that it has through the start */
    gboolean is_passed;
} Place;

typedef struct {
    const PlComparison *comparison;
    const PlFunctionTotal *start;
    Place *places; /* by index */
} Search;

static int nearest_first(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer data)
{
    const Place *a = left, *b = right;
    return a->distance != b->distance ? (a->distance > b->distance) - (a->distance < b->distance)
                                      : (a > b) - (a < b);
}

/* Dijkstra's algorithm, where an arc is the shorter the more excess it carries. */
static void find_ways(const Search *search)
{
    const GPtrArray *functions = search->comparison->new->functions;
    for (guint i = 0; i < functions->len; i++)
        search->places[i] = (Place){ .distance = i == search->start->index ? 0 : INFINITY };
    g_autoptr(GTree) waiting = g_tree_new_with_data(nearest_first, NULL);
    g_tree_insert(waiting, &search->places[search->start->index], NULL);
    while (g_tree_nnodes(waiting)) {
        Place *place = g_tree_node_key(g_tree_node_first(waiting));
        g_tree_remove(waiting, place);
        const GPtrArray *arcs = ((const PlFunctionTotal *)functions->pdata[place - search->places])->callees;
        for (guint i = 0; i < arcs->len; i++) {
            const PlArcTotal *arc = arcs->pdata[i];
            Place *next = &search->places[arc->callee->index];
            double distance = place->distance + 1 / (1 + fmax(pl_arc_excess(search->comparison, arc), 0) +
                                                     COST_WEIGHT * arc->total.value);
            if (distance >= next->distance)
                continue;
            g_tree_remove(waiting, next);
            *next = (Place){ .distance = distance, .way_in = arc };
            g_tree_insert(waiting, next, NULL);
        }
    }
}

static gboolean is_under(const Search *search, const PlFunctionTotal *function)
{
    return isfinite(search->places[function->index].distance);
}

static double held_by(const Search *search, const PlFunctionTotal *function, double critical)
{
    const PlFunctionExcess *excess = pl_excess_at(search->comparison, function->index);
    if (!is_under(search, function) || !(pl_rise_score(search->comparison, excess) > critical))
        return 0;
    gboolean only_own =
        !(pl_excess_score(excess->total) > critical) && pl_excess_score(excess->own) > critical;
    double held = only_own ? excess->own.value : excess->total.value;
    for (guint i = 0; function != search->start && i < function->callers->len; i++) {
        const PlArcTotal *arc = function->callers->pdata[i];
        held -= is_under(search, arc->caller) ? 0 : fmax(pl_arc_excess(search->comparison, arc), 0);
    }
    return fmin(held, search->start->total.value);
}

/* NULL unless one callee has most of what @function holds. */
static const PlArcTotal *arc_with_most(const Search *search, const PlFunctionTotal *function, double least)
{
    const PlArcTotal *best = NULL;
    double most = fmax(search->places[function->index].held / 2, least);
    for (guint i = 0; i < function->callees->len; i++) {
        const PlArcTotal *arc = function->callees->pdata[i];
        const Place *place = &search->places[arc->callee->index];
        double part = fmin(pl_arc_excess(search->comparison, arc), place->held);
        if (!place->is_passed && part > most) {
            most = part;
            best = arc;
        }
    }
    return best;
}

static double own_excess(const Search *search, const PlFunctionTotal *function)
{
    return fmin(pl_excess_at(search->comparison, function->index)->own.value,
                search->places[function->index].held);
}

/* The function whose own code holds over @least, or else the one of least total that does with its callees.
 */
static const PlFunctionTotal *least_that_holds(const Search *search, double least)
{
    const GPtrArray *functions = search->comparison->new->functions;
    const PlFunctionTotal *best = NULL, *owner = NULL;
    for (guint i = 0; i < functions->len; i++) {
        const PlFunctionTotal *function = functions->pdata[i];
        if (own_excess(search, function) > (owner ? own_excess(search, owner) : least))
            owner = function;
        if (search->places[i].held > least && (!best || function->total.value < best->total.value))
            best = function;
    }
    return owner ? owner : best;
}

static double added_calls(const Search *search, const PlArcTotal *arc)
{
    const PlArcTotal *old = pl_old_arc(search->comparison, arc);
    return arc->calls - (old ? old->calls : 0);
}

/* More calls are the fault of the caller that makes them, unless it is itself called as many times more. */
static const PlArcTotal *find_repeated(const Search *search, const PlFunctionTotal *function)
{
    const PlArcTotal *repeated = NULL;
    gboolean goes_on =
        pl_calls_explain_excess(search->comparison, pl_excess_at(search->comparison, function->index));
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    while (goes_on && function != search->start && g_hash_table_add(passed, (gpointer)function)) {
        const PlArcTotal *most = NULL;
        for (guint i = 0; i < function->callers->len; i++) {
            const PlArcTotal *arc = function->callers->pdata[i];
            if (arc->caller->index && is_under(search, arc->caller) &&
                !g_hash_table_contains(passed, arc->caller) &&
                added_calls(search, arc) > (most ? added_calls(search, most) : 0))
                most = arc;
        }
        if (!most)
            break;
        repeated = most;
        function = most->caller;
        double more_calls = pl_excess_at(search->comparison, function->index)->more_calls;
        goes_on = more_calls > sqrt(most->calls / (most->calls - added_calls(search, most)));
    }
    return repeated;
}

/* The factor by which the calls along @arc outgrew all else that its caller had to do; NAN unless they were
 * counted. A caller whose inputs shrank has less to do, but that makes no call of its a repetition. */
static double outgrowth(const Search *search, const PlArcTotal *arc)
{
    const PlComparison *comparison = search->comparison;
    const PlArcTotal *old = pl_old_arc(comparison, arc);
    const PlFunctionExcess *caller = pl_excess_at(comparison, arc->caller->index);
    return old && arc->callee->is_counted && old->callee->is_counted
               ? arc->calls / old->calls /
                     fmax(caller->scale / comparison->machine.speed,
                          comparison->other_input ? caller->more_calls : 0)
               : NAN;
}

/* For another job, a function is expected to have as many calls as it has. So more of them are its caller's
 * excess, unless they are also dearer. @way_in may be NULL. */
static const PlArcTotal *costliest_repetition(const Search *search, const PlFunctionTotal *function,
                                              const PlArcTotal *way_in)
{
    if (way_in &&
        outgrowth(search, way_in) > pl_excess_ratio(pl_excess_at(search->comparison, function->index)->total))
        return way_in;
    const PlArcTotal *best = NULL;
    double least = search->places[function->index].held / 2;
    for (guint i = 0; i < function->callees->len; i++) {
        const PlArcTotal *arc = function->callees->pdata[i];
        double part = arc->total.value * (1 - 1 / outgrowth(search, arc));
        best = part > least ? arc : best;
        least = fmax(least, part);
    }
    return best;
}

static void append_way(GPtrArray *arcs, const Search *search, const PlFunctionTotal *end)
{
    g_autoptr(GPtrArray) backwards = g_ptr_array_new();
    for (; end != search->start; end = search->places[end->index].way_in->caller)
        g_ptr_array_add(backwards, (gpointer)search->places[end->index].way_in);
    for (guint i = backwards->len; i--;)
        g_ptr_array_add(arcs, backwards->pdata[i]);
}

PlTrail pl_follow_excess(const PlComparison *comparison, const PlFunctionTotal *start, double critical)
{
    const GPtrArray *functions = comparison->new->functions;
    g_autofree Place *places = g_new(Place, functions->len);
    Search search = { comparison, start, places };
    PlTrail trail = { .arcs = g_ptr_array_new() };
    find_ways(&search);
    for (guint i = 0; i < functions->len; i++)
        trail.excess = fmax(trail.excess, places[i].held = held_by(&search, functions->pdata[i], critical));
    const PlFunctionTotal *end = least_that_holds(&search, trail.excess / 2);
    if (!end)
        return trail;
    append_way(trail.arcs, &search, end);
    for (guint i = 0; i < trail.arcs->len; i++)
        places[((const PlArcTotal *)trail.arcs->pdata[i])->caller->index].is_passed = TRUE;
    /* Of functions with nearly one total, chance may have made a caller the least. */
    for (const PlArcTotal *arc; own_excess(&search, end) <= trail.excess / 2; end = arc->callee) {
        places[end->index].is_passed = TRUE;
        if (!(arc = arc_with_most(&search, end, trail.excess / 2)))
            break;
        g_ptr_array_add(trail.arcs, (gpointer)arc);
    }
    trail.own = pl_excess_at(comparison, end->index)->own.value;
    trail.repeated = find_repeated(&search, end);
    if (!trail.repeated)
        trail.repeated = costliest_repetition(
            &search, end, trail.arcs->len ? trail.arcs->pdata[trail.arcs->len - 1] : NULL);
    if (trail.repeated) {
        g_ptr_array_set_size(trail.arcs, 0);
        append_way(trail.arcs, &search, trail.repeated->caller);
    }
    trail.own = trail.repeated ? places[end->index].held : trail.own;
    return trail;
}

void pl_trail_clear(PlTrail *trail)
{
    g_clear_pointer(&trail->arcs, g_ptr_array_unref);
}
