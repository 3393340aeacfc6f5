/* Follows one run's dominant term down. A call's time is the sum of its parts: each callee's, and its own.
 * Fitting every part to the terms of the caller's law therefore splits each coefficient among them. */
#include "analysis/explain/explain.h"

#include "analysis/explain/recursion.h"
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
static const PlEdge *largest_part(const PlPath *path, const PlNode *node, const Breakdown *breakdown,
                                  double *share)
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
        if (!(part > 0) || !pl_leads_on(path, edge))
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
    const PlColumn *counts = g_hash_table_lookup(breakdown->callee_calls, step->node->name);
    const PlColumn *totals = g_hash_table_lookup(breakdown->callee_times, step->node->name);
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

/* Sets @next to the step after the path's last; its node is NULL at the end. */
static gboolean descend(PlExplanation *explanation, const PlPath *path, PlProfile *profile, PlStep *next,
                        GError **error)
{
    PlStep *step = &g_array_index(explanation->path, PlStep, explanation->path->len - 1);
    const PlNode *node = step->node;
    g_auto(Breakdown) breakdown = { 0 };
    if (node->stored &&
        !(breakdown.calls = pl_profile_calls(profile, node->stored, &breakdown.context, error)))
        return FALSE;
    breakdown.time = breakdown.calls ? pl_calls_wall_time(breakdown.calls) : NULL;
    if (breakdown.time) {
        breakdown.callee_calls = columns_of_role(breakdown.context, PL_ROLE_CALLEE_CALLS);
        breakdown.callee_times = columns_of_role(breakdown.context, PL_ROLE_CALLEE_TIME);
        breakdown.weights = g_new(double, breakdown.calls->rows);
        choose_rows(&breakdown, step->edge ? step->edge->caller : NULL);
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
                         (has_rows && step->edge && node->callers->len > 1 &&
                          node->callees->len <= MOST_TOTALLED && stands_for(&breakdown, step->edge));
    const PlEdge *edge = largest_part(path, node, uses_rows ? &breakdown : NULL, &explanation->own_share);
    step->term = follows_term || !node->callees->len ? lead.term : NULL;
    if (lead.term && !step->term && edge)
        g_ptr_array_add(
            explanation->notes,
            g_strdup_printf("Too few calls of %s totalled their callees, so the path follows its time "
                            "and not its law; record for longer, or with --every 1.",
                            node->name));
    *next = edge ? pl_step_along(edge) : (PlStep){ 0 };
    next->share = explanation->own_share;
    if (edge && follows_term)
        describe_calls(next, &breakdown, lead.term);
    return TRUE;
}

PlExplanation *pl_explain(PlProfiled run, PlNode *function, void (*progress)(guint, guint), GError **error)
{
    g_autoptr(PlExplanation) explanation = pl_explanation_new(run, function, progress, error);
    if (!explanation)
        return NULL;
    PlStep step = { .node = function, .share = 1, .calls = NAN, .ns = pl_node_mean_ns(function) };
    g_auto(PlPath) path = pl_path_start(explanation->path);
    while (step.node) {
        pl_path_append(&path, step);
        if (!descend(explanation, &path, run.profile, &step, error))
            return NULL;
        pl_leave_cycle(&path, &step);
    }
    pl_explanation_note_limits(explanation);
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
