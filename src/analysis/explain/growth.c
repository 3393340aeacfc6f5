#include "analysis/explain/growth.h"

#include "base/arrays.h"
#include "data/law/growth.h"
#include "data/law/predict.h"

#include <math.h>

enum { MOST_GROWING = 8, SCALE_UP = 10, LEAST_SIZES = 5, LEAST_LARGEST_SIZE = 20 };
static const double LOGARITHM_DEGREE = 0.1, EXPONENTIAL_DEGREE = 100, LEAST_DEGREE = 1;
/* Functions that grow about alike are ranked by their cost. */
static const double DEGREE_STEP = 0.25;
/* Growth is claimed only from a law that explains most of the calls, over a real range of inputs. */
static const double LEAST_EXPLAINED = 0.5, LEAST_RANGE = 3;

/* Divisors do not count: n / p is linear in n. */
static double term_degree(const PlTerm *term)
{
    double degree = 0;
    for (const PlFactor *factor = term->factors; factor < term->factors + term->factor_count; factor++) {
        if (pl_factor_rises(factor))
            degree += factor->power + LOGARITHM_DEGREE * factor->log + EXPONENTIAL_DEGREE * factor->base;
    }
    return degree;
}

double pl_leading_median(const PlLaw *law, PlLeadingTerm lead, const GPtrArray *columns, size_t row,
                         double ns)
{
    PlRow call = { columns, row };
    gboolean is_in_mode =
        pl_law_find_case(law, call) == lead.branch &&
        pl_case_nearest_component(law->cases->pdata[lead.branch], call, ns) == lead.component;
    return is_in_mode ? pl_formula_value(lead.formula, call) : NAN;
}

/* The lesser of the mode's share of all time and the term's share of the mode, in which large calls weigh
 * more. */
static double weight_of(const PlLaw *law, PlLeadingTerm lead, const PlCalls *calls, const GPtrArray *columns)
{
    const PlColumn *time = pl_column_find(calls->metrics, law->metric);
    double all = 0, in_mode = 0, of_term = 0, of_formula = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        double ns = time->values[row], weight = calls->weights[row];
        double median = pl_leading_median(law, lead, columns, row, ns);
        all += ns > 0 ? weight * ns : 0;
        if (!(median > 0 && ns > 0))
            continue;
        in_mode += weight * ns;
        of_term += weight * median * pl_term_value(lead.term, (PlRow){ columns, row });
        of_formula += weight * median * median;
    }
    return of_formula > 0 ? fmin(in_mode / all, of_term / of_formula) : 0;
}

PlLeadingTerm pl_leading_term(const PlLaw *law, const PlCalls *calls, double least_share)
{
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    PlLeadingTerm best = { 0 };
    double best_degree = 0, best_weight = 0;
    for (guint i = 0; i < law->cases->len; i++) {
        const GPtrArray *components = ((PlCase *)law->cases->pdata[i])->components;
        for (guint k = 0; k < components->len; k++) {
            const PlFormula *formula = &((PlComponent *)components->pdata[k])->formula;
            for (guint t = 0; t < formula->terms->len; t++) {
                PlLeadingTerm lead = { &g_array_index(formula->terms, PlTerm, t), formula, i, k };
                double degree = term_degree(lead.term), weight = weight_of(law, lead, calls, columns);
                if (!degree || weight <= least_share || degree < best_degree ||
                    (degree == best_degree && weight <= best_weight))
                    continue;
                best = lead;
                best_degree = degree;
                best_weight = weight;
            }
        }
    }
    return best;
}

static gboolean rises_with_feature(const PlTerm *term, const char *feature)
{
    for (guint i = 0; i < term->factor_count; i++) {
        if (pl_factor_rises(&term->factors[i]) && pl_factor_names(&term->factors[i], feature))
            return TRUE;
    }
    return FALSE;
}

/* Scales up the features that the term rises with in one row of @calls, which spoils it. */
static PlGrowingFunction measure_growth(const PlNode *node, PlLeadingTerm lead, PlCalls *calls)
{
    g_autoptr(GPtrArray) columns = pl_law_columns(node->law, calls);
    const PlColumn *time = pl_column_find(calls->metrics, node->law->metric);
    PlGrowingFunction growth = { .node = node, .term = lead.term };
    size_t largest = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        double median = pl_leading_median(node->law, lead, columns, row, time->values[row]);
        if (median > growth.largest_ns) {
            growth.largest_ns = median;
            largest = row;
        }
    }
    for (guint i = 0; i < columns->len; i++) {
        PlColumn *column = columns->pdata[i];
        column->values[largest] *= rises_with_feature(lead.term, column->name) ? SCALE_UP : 1;
    }
    growth.tenfold_ns = pl_formula_value(lead.formula, (PlRow){ columns, largest });
    const PlCase *branch = node->law->cases->pdata[lead.branch];
    growth.tenfold_range = pl_plausible_medians(node->law, branch, branch->components->pdata[lead.component],
                                                (PlRow){ columns, largest });
    growth.degree =
        round(log(growth.tenfold_range.low / growth.largest_ns) / log(SCALE_UP) / DEGREE_STEP) * DEGREE_STEP;
    return growth;
}

/* A flag or a code can stand in a law, but it will never be ten times as large. */
static gboolean is_size(const PlColumn *feature, size_t rows)
{
    g_autoptr(GHashTable) values = g_hash_table_new(g_double_hash, g_double_equal);
    double low = INFINITY, high = 0;
    for (size_t row = 0; row < rows; row++) {
        if (!(feature->values[row] > 0))
            continue;
        g_hash_table_add(values, &feature->values[row]);
        low = fmin(low, feature->values[row]);
        high = fmax(high, feature->values[row]);
    }
    return g_hash_table_size(values) >= LEAST_SIZES && high >= LEAST_RANGE * low &&
           high >= LEAST_LARGEST_SIZE;
}

static gboolean is_settled(const PlLaw *law, const PlFactor *factor)
{
    g_autoptr(GArray) all = pl_law_growth(law);
    for (guint i = 0; i < all->len; i++)
        if (pl_factor_names(factor, g_array_index(all, PlGrowth, i).order.feature))
            return g_array_index(all, PlGrowth, i).is_settled;
    return FALSE;
}

static gboolean is_well_founded(const PlLaw *law, const PlTerm *term, const PlCalls *calls)
{
    for (const PlFactor *factor = term->factors; factor < term->factors + term->factor_count; factor++) {
        /* An exponent is never large. */
        if (factor->base || (pl_factor_rises(factor) &&
                             is_size(pl_column_find(calls->features, factor->feature), calls->rows)))
            return law->explained >= LEAST_EXPLAINED && is_settled(law, factor);
    }
    return FALSE;
}

static int steepest_first(gconstpointer left, gconstpointer right)
{
    const PlGrowingFunction *a = left, *b = right;
    if (a->degree != b->degree)
        return a->degree < b->degree ? 1 : -1;
    return (a->node->self_ns < b->node->self_ns) - (a->node->self_ns > b->node->self_ns);
}

gboolean pl_node_has_features(const PlNode *node)
{
    for (guint i = 0; node->stored && i < node->stored->columns->len; i++) {
        const PlStoredColumn *column = node->stored->columns->pdata[i];
        if (column->was_read &&
            (column->descriptor.role == PL_ROLE_NUMBER || column->descriptor.role == PL_ROLE_LABEL))
            return TRUE;
    }
    return FALSE;
}

gboolean pl_find_growing(GArray *growing, PlProfiled run, PlNode *function, void (*progress)(guint, guint),
                         GError **error)
{
    g_autoptr(GPtrArray) nodes = pl_graph_nodes_under(run.graph, function);
    g_autofree gboolean *kept = g_new(gboolean, nodes->len);
    for (guint i = 0; i < nodes->len; i++)
        kept[i] = pl_node_has_features(nodes->pdata[i]);
    pl_array_keep(nodes, kept);
    if (!pl_graph_add_laws(run.profile, nodes, progress, error))
        return FALSE;
    for (guint i = 0; i < nodes->len; i++) {
        const PlNode *node = nodes->pdata[i];
        if (!node->law)
            continue;
        g_autoptr(PlCalls) calls = pl_profile_calls(run.profile, node->stored, NULL, error);
        if (!calls)
            return FALSE;
        PlLeadingTerm lead = pl_leading_term(node->law, calls, 0);
        if (lead.term && term_degree(lead.term) >= LEAST_DEGREE &&
            is_well_founded(node->law, lead.term, calls)) {
            PlGrowingFunction growth = measure_growth(node, lead, calls);
            if (growth.degree >= DEGREE_STEP)
                g_array_append_val(growing, growth);
        }
    }
    g_array_sort(growing, steepest_first);
    g_array_set_size(growing, MIN(growing->len, MOST_GROWING));
    return TRUE;
}
