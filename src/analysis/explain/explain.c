/* Follows one run's dominant term down. A call's time is the sum of its parts: each callee's, and its own.
 * Fitting every part to the terms of the caller's law therefore splits each coefficient among them. */
#include "analysis/explain/explain.h"

#include "analysis/excess/of_profile.h"
#include "analysis/excess/trail.h"
#include "analysis/infer/infer.h"
#include "analysis/stats/least_squares.h"
#include "analysis/stats/weights.h"
#include "data/law/evaluate.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    LEAST_ROWS = 8,
    MOST_TOTALLED = 32, /* The agent totals no more callees than this in one call. */
};
/* A term dominates if it is the steepest with this share of the cost. */
static const double DOMINANT_SHARE = 0.2;
/* A call that is further from its law than this factor was disturbed, and is left out. */
static const double OUTLIER_FACTOR = 3;
static const double LEAST_CORRELATION = 0.3;

/* One function's stored calls, weighed so that a part's weighted sum is its hold on what is being followed.
 */
typedef struct {
    PlCalls *calls, *context;
    GHashTable *callee_calls, *callee_times; /* PlColumn * of the context, by the callee's name */
    const PlColumn *time;
    double *weights;
    guint used;
} Breakdown;

static void breakdown_clear(Breakdown *breakdown)
{
    pl_calls_free(breakdown->calls);
    pl_calls_free(breakdown->context);
    g_clear_pointer(&breakdown->callee_calls, g_hash_table_unref);
    g_clear_pointer(&breakdown->callee_times, g_hash_table_unref);
    g_free(breakdown->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Breakdown, breakdown_clear)

static GHashTable *columns_of_role(const PlCalls *context, PlRole role)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = context->features->len; i--;) {
        PlColumn *column = context->features->pdata[i];
        if (column->descriptor.role == role)
            g_hash_table_insert(by_name, column->name, column);
    }
    return by_name;
}

static gboolean has_totals(const Breakdown *breakdown, size_t row)
{
    for (guint i = 0; i < breakdown->context->features->len; i++) {
        const PlColumn *column = breakdown->context->features->pdata[i];
        if (column->descriptor.role != PL_ROLE_CALLER)
            return isfinite(column->values[row]) && breakdown->time->values[row] > 0;
    }
    return FALSE;
}

/* Uses the calls that totalled their callees: those from @caller if they are enough, and otherwise all. */
static void choose_rows(Breakdown *breakdown, const PlNode *caller)
{
    const PlColumn *callers = caller ? pl_calls_feature_of_role(breakdown->context, PL_ROLE_CALLER) : NULL;
    breakdown->used = 0;
    for (size_t row = 0; row < breakdown->calls->rows; row++) {
        gboolean is_wanted =
            !callers || (!isnan(callers->values[row]) &&
                         g_str_equal(callers->labels->pdata[(guint)callers->values[row]], caller->name));
        breakdown->weights[row] =
            is_wanted && has_totals(breakdown, row) ? breakdown->calls->weights[row] : 0;
        breakdown->used += breakdown->weights[row] > 0;
    }
    if (callers && breakdown->used < LEAST_ROWS)
        choose_rows(breakdown, NULL);
}

/* Weighs the rows so that a weighted sum is proportional to the coefficient of @lead in a fit of relative
 * error (Frisch-Waugh-Lovell). Returns FALSE, with the weights as they were, if too few calls follow the law.
 */
static gboolean weigh_for_term(Breakdown *breakdown, const PlLaw *law, PlLeadingTerm lead)
{
    size_t rows = breakdown->calls->rows;
    const GArray *terms = lead.formula->terms;
    g_autoptr(GPtrArray) columns = pl_law_columns(law, breakdown->calls);
    g_autofree double *vectors = g_new0(double, (terms->len + 1) * rows);
    g_autofree double *scales = g_new0(double, rows);
    double *leading = vectors + terms->len * rows;
    guint used = 0;
    for (size_t row = 0; row < rows; row++) {
        double ns = breakdown->time->values[row], median = pl_leading_median(law, lead, columns, row, ns);
        if (!breakdown->weights[row] || !(ns < median * OUTLIER_FACTOR && ns > median / OUTLIER_FACTOR))
            continue;
        used++;
        vectors[row] = scales[row] = 1 / median;
        for (guint i = 0, place = 1; i < terms->len; i++) {
            const PlTerm *term = &g_array_index(terms, PlTerm, i);
            double *vector = term == lead.term ? leading : vectors + place++ * rows;
            vector[row] = pl_term_value(term, (PlRow){ columns, row }) / median;
        }
    }
    pl_orthogonalise(vectors, terms->len + 1, rows);
    for (size_t row = 0; row < rows; row++)
        scales[row] *= leading[row];
    if (used < LEAST_ROWS || !(pl_weighted_sum(scales, breakdown->time->values, rows) > 0))
        return FALSE;
    memcpy(breakdown->weights, scales, rows * sizeof *scales);
    return TRUE;
}

/* With no feature to go by, the slower calls stand for the larger. */
static void weigh_for_variation(Breakdown *breakdown)
{
    const double *ns = breakdown->time->values;
    double mean_log = 0;
    for (size_t row = 0; row < breakdown->calls->rows; row++)
        mean_log += breakdown->weights[row] ? log(ns[row]) / breakdown->used : 0;
    for (size_t row = 0; row < breakdown->calls->rows; row++)
        breakdown->weights[row] = breakdown->weights[row] ? log(ns[row]) - mean_log : 0;
}

/* The callee that holds the most, or NULL if the function's own code does, and its @share. Without
 * @breakdown, goes by the graph's totals. */
static const PlEdge *largest_part(const PlNode *node, const Breakdown *breakdown, double *share)
{
    size_t rows = breakdown ? breakdown->calls->rows : 0;
    double own =
               breakdown ? pl_weighted_sum(breakdown->weights, breakdown->time->values, rows) : node->self_ns,
           others = 0, most = 0;
    const PlEdge *best = NULL;
    for (guint i = 0; i < node->callees->len; i++) {
        const PlEdge *edge = node->callees->pdata[i];
        const PlColumn *column =
            breakdown ? g_hash_table_lookup(breakdown->callee_times, edge->callee->name) : NULL;
        double part = column      ? pl_weighted_sum(breakdown->weights, column->values, rows)
                      : breakdown ? 0
                                  : pl_edge_flow(edge);
        own -= breakdown ? part : 0;
        if (!(part > 0) || edge->callee == node)
            continue;
        others += part;
        best = part > most ? edge : best;
        most = fmax(most, part);
    }
    own = fmax(own, 0);
    *share = own + others > 0 ? fmax(own, most) / (own + others) : 1;
    return most > own ? best : NULL;
}

/* The few longest calls of an arc may hold its time, and have too many callees to total. */
static gboolean stands_for(const Breakdown *breakdown, const PlEdge *edge)
{
    double calls = pl_weight_sums(breakdown->weights, breakdown->calls->rows).sum;
    return OUTLIER_FACTOR *
               pl_weighted_sum(breakdown->weights, breakdown->time->values, breakdown->calls->rows) >
           calls * edge->mean_ns;
}

/* Whether @values rise with @term, over the rows in use. */
static gboolean rises_with(const Breakdown *breakdown, const PlTerm *term, const double *values)
{
    g_autofree double *sizes = g_new(double, breakdown->calls->rows);
    g_autofree double *costs = g_new(double, breakdown->calls->rows);
    size_t count = 0;
    for (size_t row = 0; row < breakdown->calls->rows; row++) {
        sizes[count] = log1p(pl_term_value(term, (PlRow){ breakdown->calls->features, row }));
        costs[count] = log1p(values[row]);
        count += breakdown->weights[row] && isfinite(sizes[count] + costs[count]);
    }
    return count > 1 && gsl_stats_correlation(sizes, 1, costs, 1, count) > LEAST_CORRELATION;
}

static gboolean has_terms(const PlLaw *law)
{
    g_autoptr(GPtrArray) features = law ? pl_law_features(law) : NULL;
    return features && features->len;
}

/* Infers how often the callee is called, and what each call costs, from the features of its caller. */
static void describe_calls(PlStep *step, const Breakdown *breakdown, const PlTerm *term)
{
    const PlColumn *counts = g_hash_table_lookup(breakdown->callee_calls, step->function);
    const PlColumn *totals = g_hash_table_lookup(breakdown->callee_times, step->function);
    if (!counts || !totals)
        return;
    const PlDescriptor exact_count = { .role = PL_ROLE_METRIC, .unit = g_intern_static_string("") };
    PlColumn *calls = pl_calls_add_column(breakdown->calls, "calls", &exact_count);
    PlColumn *each =
        pl_calls_add_column(breakdown->calls, breakdown->time->name, &breakdown->time->descriptor);
    for (size_t row = 0; row < breakdown->calls->rows; row++) {
        if (!breakdown->weights[row])
            continue;
        calls->values[row] = counts->values[row];
        each->values[row] = counts->values[row] > 0 ? totals->values[row] / counts->values[row] : NAN;
    }
    step->calls_law = pl_infer_law(breakdown->calls, calls);
    step->each_law = pl_infer_law(breakdown->calls, each);
    step->is_more_often = has_terms(step->calls_law) && rises_with(breakdown, term, calls->values);
    step->is_costlier = has_terms(step->each_law) && rises_with(breakdown, term, each->values);
}

/* A path as it is being found. */
typedef struct {
    PlProfiled run;
    PlTotals *totals;
    PlExplanation *explanation;
    GHashTable *passed; /* the names on it */
} Walk;

static PlStep *step_back(const Walk *walk, guint steps)
{
    GArray *path = walk->explanation->path;
    return steps < path->len ? &g_array_index(path, PlStep, path->len - 1 - steps) : NULL;
}

static PlStep *append_step(Walk *walk, const PlFunctionTotal *function, const PlArcTotal *arc, double share)
{
    PlStep step = pl_step_to(function, arc);
    step.share = walk->explanation->own_share = share;
    g_array_append_val(walk->explanation->path, step);
    g_hash_table_add(walk->passed, function->name);
    return step_back(walk, 0);
}

/* Goes to the least function that holds most of the last one's cost, all of which is an excess over nothing.
 */
static void follow_cost(Walk *walk)
{
    const PlFunctionTotal *start = pl_totals_find(walk->totals, step_back(walk, 0)->function), *end = start;
    g_autoptr(PlTotals) nothing = pl_totals_new("", walk->totals->metric, &walk->totals->descriptor);
    nothing->arguments = walk->totals->arguments;
    g_autoptr(PlComparison) comparison = pl_compare(nothing, walk->totals, (PlCompareOptions){ 0 });
    g_auto(PlTrail) trail = pl_follow_excess(comparison, start, 0);
    end = trail.arcs->len ? ((const PlArcTotal *)trail.arcs->pdata[trail.arcs->len - 1])->callee : end;
    gboolean turns_back = g_hash_table_contains(walk->passed, end->name);
    while (turns_back && step_back(walk, 1) && !g_str_equal(step_back(walk, 0)->function, end->name)) {
        g_hash_table_remove(walk->passed, step_back(walk, 0)->function);
        g_array_remove_index(walk->explanation->path, walk->explanation->path->len - 1);
    }
    for (guint i = 0; i < trail.arcs->len && !turns_back; i++) {
        const PlArcTotal *arc = trail.arcs->pdata[i];
        append_step(walk, arc->callee, arc, fmin(arc->total.value / arc->caller->total.value, 1));
    }
    walk->explanation->own_share = end->total.value > 0 ? fmin(end->own.value / end->total.value, 1) : 1;
}

/* A library call without a probe has so far passed for its caller's own code. */
static void follow_library(Walk *walk)
{
    const PlFunctionTotal *function = pl_totals_find(walk->totals, step_back(walk, 0)->function);
    const PlArcTotal *most = NULL;
    double unprobed = function->own.value;
    for (guint i = 0; i < function->callees->len; i++) {
        const PlArcTotal *arc = function->callees->pdata[i];
        if (arc->callee->is_library && !arc->callee->is_counted) {
            unprobed += arc->total.value;
            most = !most || arc->total.value > most->total.value ? arc : most;
        }
    }
    double share = walk->explanation->own_share;
    walk->explanation->own_share *= unprobed > 0 ? function->own.value / unprobed : 1;
    if (!most || most->total.value <= function->own.value)
        return;
    append_step(walk, most->callee, most, share * most->total.value / unprobed);
    walk->explanation->own_share = 1;
}

/* Adds the steps that follow @node, the last on the path, if any do. */
static gboolean descend(Walk *walk, const PlNode *node, GError **error)
{
    PlExplanation *explanation = walk->explanation;
    PlProfile *profile = walk->run.profile;
    PlStep *step = step_back(walk, 0);
    const PlNode *caller =
        step_back(walk, 1) ? pl_graph_find(walk->run.graph, step_back(walk, 1)->function) : NULL;
    const PlEdge *way_in = caller ? pl_graph_find_edge(walk->run.graph, caller, node) : NULL;
    g_auto(Breakdown) breakdown = { 0 };
    if (node->stored &&
        !(breakdown.calls = pl_profile_calls(profile, node->stored, &breakdown.context, error)))
        return FALSE;
    breakdown.time = breakdown.calls ? pl_calls_wall_time(breakdown.calls) : NULL;
    if (breakdown.time) {
        breakdown.callee_calls = columns_of_role(breakdown.context, PL_ROLE_CALLEE_CALLS);
        breakdown.callee_times = columns_of_role(breakdown.context, PL_ROLE_CALLEE_TIME);
        breakdown.weights = g_new(double, breakdown.calls->rows);
        choose_rows(&breakdown, caller);
    }
    PlLeadingTerm lead = node->law && breakdown.time
                             ? pl_leading_term(node->law, breakdown.calls, DOMINANT_SHARE)
                             : (PlLeadingTerm){ 0 };
    /* The calls of a retired probe show only the start of the run. */
    gboolean has_rows = breakdown.time && breakdown.used >= LEAST_ROWS && !node->calls_is_lower_bound;
    gboolean follows_term = lead.term && has_rows && weigh_for_term(&breakdown, node->law, lead);
    gboolean follows_variation = !follows_term && has_rows && step->is_costlier;
    if (follows_variation)
        weigh_for_variation(&breakdown);
    /* The graph's totals rest on more calls, but mix those of all callers. */
    gboolean uses_rows = follows_term || follows_variation ||
                         (has_rows && way_in && node->callers->len > 1 &&
                          node->callees->len <= MOST_TOTALLED && stands_for(&breakdown, way_in));
    const PlEdge *edge = largest_part(node, uses_rows ? &breakdown : NULL, &explanation->own_share);
    step->law = node->law;
    step->term = follows_term || !node->callees->len ? lead.term : NULL;
    if (lead.term && !step->term && edge)
        g_ptr_array_add(
            explanation->notes,
            g_strdup_printf("Too few calls of %s totalled their callees, so the path follows its time "
                            "and not its law; record for longer, or with --every 1.",
                            node->name));
    const PlArcTotal *arc = edge ? pl_totals_find_arc(walk->totals, pl_totals_find(walk->totals, node->name),
                                                      pl_totals_find(walk->totals, edge->callee->name))
                                 : NULL;
    /* Inside a recursion every arc has the same time, and what the probes missed has none. */
    if ((arc && g_hash_table_contains(walk->passed, arc->callee->name)) ||
        (!follows_term && !follows_variation && (node->cycle || !arc))) {
        follow_cost(walk);
    } else if (arc) {
        PlStep *next = append_step(walk, arc->callee, arc, explanation->own_share);
        if (follows_term)
            describe_calls(next, &breakdown, lead.term);
    }
    return TRUE;
}

static gboolean follow_terms(Walk *walk, GError **error)
{
    g_autoptr(GHashTable) left = g_hash_table_new(NULL, NULL);
    for (;;) {
        const PlNode *node = pl_graph_find(walk->run.graph, step_back(walk, 0)->function);
        if (!node || !g_hash_table_add(left, (gpointer)node))
            break;
        if (!descend(walk, node, error))
            return FALSE;
    }
    if (step_back(walk, 0)->term)
        follow_library(walk);
    return TRUE;
}

PlExplanation *pl_explain(PlProfiled run, PlNode *function, const char *metric,
                          void (*progress)(guint, guint), GError **error)
{
    g_autoptr(PlTotals) totals = pl_totals_of_profile(run.profile, metric, error);
    if (!totals)
        return NULL;
    g_autoptr(PlExplanation) explanation = pl_explanation_new(totals->descriptor.unit);
    g_autoptr(GHashTable) passed = g_hash_table_new(g_str_hash, g_str_equal);
    Walk walk = { run, totals, explanation, passed };
    append_step(&walk, pl_totals_function(totals, function->name), NULL, 1);
    /* Calls total only the time of their callees. */
    if (totals->descriptor.quantity != PL_QUANTITY_WALL_TIME)
        follow_cost(&walk);
    else if (!pl_find_growing(explanation->growing, run, function, progress, error) ||
             !follow_terms(&walk, error))
        return NULL;
    return g_steal_pointer(&explanation);
}

PlNode *pl_explain_default(const PlGraph *graph)
{
    PlNode *best = NULL;
    for (guint i = 0; i < graph->nodes->len; i++) {
        PlNode *node = graph->nodes->pdata[i];
        if (node->is_probed && (!best || node->total_ns >= best->total_ns))
            best = node;
    }
    return best;
}
