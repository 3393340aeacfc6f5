#include "data/law/predict.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

static const double RANGE_SLACK = 0.1;
/* Past the seen range a cost may grow by this much more or less, as an exponent. Timings meet caches there.
 */
static const double TIMING_EXPONENT_UNCERTAINTY = 0.25, COUNT_EXPONENT_UNCERTAINTY = 0.1;
/* Plausible medians are read as a 90% interval. */
static const double PLAUSIBLE_SCORE = 1.645;
static const double SMALLEST_RATIO = 1e-3;
/* The search for the largest input: its first value where fractions make sense, its step and its end. */
static const double SMALLEST_FRACTION = 0x1p-30, SEARCH_STEP = 1.02, LARGEST_INPUT = 0x1p53;
enum { BISECTIONS = 50 };

const PlSeen *pl_case_seen(const PlLaw *law, const PlCase *branch, const char *feature)
{
    const PlSeen *seen = pl_seen_find(branch->seen, feature);
    return seen ? seen : pl_seen_find(law->seen, feature);
}

static const GArray *seen_of(const PlLaw *law, const PlCase *branch)
{
    return branch->seen->len ? branch->seen : law->seen;
}

/* A tenth beyond either end still counts as seen. */
static gboolean is_unseen(const PlSeen *seen, PlRow row)
{
    const PlColumn *column = pl_column_find(row.features, seen->feature);
    double x = column ? column->values[row.index] : NAN;
    if (!column || isnan(x) || !column->labels != !seen->labels)
        return FALSE;
    if (seen->labels)
        return !g_hash_table_contains(seen->label_set, column->labels->pdata[(guint)x]);
    return x < seen->low - RANGE_SLACK * fabs(seen->low) || x > seen->high + RANGE_SLACK * fabs(seen->high);
}

const PlSeen *pl_first_unseen(const PlLaw *law, const PlCase *branch, PlRow row)
{
    const GArray *seen = seen_of(law, branch);
    for (guint i = 0; i < seen->len; i++) {
        if (is_unseen(&g_array_index(seen, PlSeen, i), row))
            return &g_array_index(seen, PlSeen, i);
    }
    return NULL;
}

typedef struct {
    const PlLaw *law;
    const PlCase *branch;
    PlRow row;
} CallInCase;

static double nearest_seen(const char *feature, const void *data)
{
    const CallInCase *call = data;
    const PlSeen *seen = pl_case_seen(call->law, call->branch, feature);
    double x = pl_row_number(call->row, feature);
    return seen ? fmin(fmax(x, seen->low), seen->high) : x;
}

/* The term at the nearest inputs that were seen. */
static double clamped_term(const PlLaw *law, const PlCase *branch, const PlTerm *term, PlRow row)
{
    return pl_term_value_by(term, nearest_seen, &(CallInCase){ law, branch, row });
}

static double clamped_value(const PlLaw *law, const PlCase *branch, const PlFormula *formula, PlRow row)
{
    double value = formula->intercept;
    for (guint i = 0; i < formula->terms->len; i++)
        value += clamped_term(law, branch, &g_array_index(formula->terms, PlTerm, i), row);
    return value;
}

/* The formula if its rising terms go on together at the slope, on log scales, that they have at the end of
 * the seen range. A steep term that has not taken over by then may only be the bend where a cache runs out.
 */
static double unbent_value(const PlLaw *law, const PlCase *branch, const PlFormula *formula, PlRow row)
{
    double rest = formula->intercept, rising = 0, growth = 0;
    for (guint i = 0; i < formula->terms->len; i++) {
        const PlTerm *term = &g_array_index(formula->terms, PlTerm, i);
        double edge = clamped_term(law, branch, term, row), here = pl_term_value(term, row);
        if (edge > 0 && here > edge) {
            rising += edge;
            growth += edge * log(here / edge);
        } else {
            rest += here;
        }
    }
    return rising ? rest + rising * exp(growth / rising) : rest;
}

/* The log of the ratio of @far to @near, or of their difference where a ratio means nothing. */
static double log_distance(double near, double far)
{
    return !(far > near) ? 0 : near > 0 ? log(far / near) : log1p(far - near);
}

PlInterval pl_plausible_medians(const PlLaw *law, const PlCase *branch, const PlComponent *component,
                                PlRow row)
{
    double median = pl_formula_value(&component->formula, row), above = 0, below = 0;
    PlInterval range = { median, fmax(median, clamped_value(law, branch, &component->formula, row)) };
    if (pl_law_is_noisy(law))
        range.low = unbent_value(law, branch, &component->formula, row);
    for (guint i = 0; i < component->ties->len; i++) {
        double rival = pl_formula_value(&g_array_index(component->ties, PlTie, i).rival, row);
        range = (PlInterval){ fmin(range.low, rival), fmax(range.high, rival) };
    }
    const GArray *seen = seen_of(law, branch);
    for (guint i = 0; i < seen->len; i++) {
        const PlSeen *entry = &g_array_index(seen, PlSeen, i);
        above += log_distance(entry->high, pl_row_number(row, entry->feature));
        below += log_distance(pl_row_number(row, entry->feature), entry->low);
    }
    double uncertainty = pl_law_is_noisy(law) ? TIMING_EXPONENT_UNCERTAINTY : COUNT_EXPONENT_UNCERTAINTY;
    return (PlInterval){ range.low + fabs(range.low) * expm1(-uncertainty * (above + below)),
                         range.high + fabs(range.high) * expm1(uncertainty * above) };
}

/* The uncertainty about the median and the scatter around it are independent, so they add as squares. */
static PlSpread widened(PlSpread spread, double median, PlInterval medians)
{
    gboolean by_ratio = !spread.absolute && median > 0;
    for (int i = 0; i < PL_SPREAD_LEVELS; i++) {
        double score = gsl_cdf_ugaussian_Pinv(pl_spread_levels[i]),
               bound = score < 0 ? medians.low : medians.high;
        double *deviation = &spread.quantiles[i];
        double scatter = by_ratio ? log(fmax(1 + *deviation, SMALLEST_RATIO))
                                  : *deviation * (spread.absolute ? 1 : fabs(median));
        double uncertainty = by_ratio ? log(fmax(bound / median, SMALLEST_RATIO)) : bound - median;
        double both = copysign(hypot(scatter, uncertainty * score / PLAUSIBLE_SCORE), score);
        *deviation = by_ratio ? expm1(both) : both;
    }
    spread.absolute = !by_ratio;
    return spread;
}

static gboolean case_names(const PlCase *branch, const char *feature)
{
    gboolean is_named = FALSE;
    for (guint i = 0; i < branch->when->len; i++)
        is_named |= g_str_equal(g_array_index(branch->when, PlCondition, i).feature, feature);
    for (guint i = 0; i < branch->components->len; i++) {
        const PlComponent *component = branch->components->pdata[i];
        is_named |= pl_formula_names(&component->formula, feature);
        for (guint k = 0; k < component->ties->len; k++)
            is_named |= pl_formula_names(&g_array_index(component->ties, PlTie, k).rival, feature);
    }
    return is_named;
}

/* The columns of @row that have a part in what @branch predicts. */
static GPtrArray *columns_named(const PlCase *branch, PlRow row)
{
    GPtrArray *columns = g_ptr_array_new();
    for (guint i = 0; i < row.features->len; i++) {
        if (case_names(branch, ((const PlColumn *)row.features->pdata[i])->name))
            g_ptr_array_add(columns, row.features->pdata[i]);
    }
    return columns;
}

const PlSeen *pl_first_extrapolated(const PlLaw *law, const PlCase *branch, PlRow row)
{
    g_autoptr(GPtrArray) named = pl_first_unseen(law, branch, row) ? columns_named(branch, row) : NULL;
    return named ? pl_first_unseen(law, branch, (PlRow){ named, row.index }) : NULL;
}

PlSpread pl_predict_spread(const PlLaw *law, const PlCase *branch, const PlComponent *component, PlRow row)
{
    if (!pl_first_extrapolated(law, branch, row))
        return component->spread;
    g_autoptr(GPtrArray) named = columns_named(branch, row);
    return widened(component->spread, pl_formula_value(&component->formula, row),
                   pl_plausible_medians(law, branch, component, (PlRow){ named, row.index }));
}

static double widened_quantile(const PlLaw *law, const PlCase *branch, PlRow row, double p)
{
    PlComponent components[PL_MAX_COMPONENTS];
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (guint i = 0; i < branch->components->len; i++) {
        const PlComponent *component = branch->components->pdata[i];
        components[i] = *component;
        components[i].spread = pl_predict_spread(law, branch, component, row);
        g_ptr_array_add(list, &components[i]);
    }
    return pl_case_quantile(&(PlCase){ .components = list }, row, p);
}

double pl_predict_quantile(const PlLaw *law, PlRow row, double p)
{
    int index = pl_law_find_case(law, row);
    if (index < 0)
        return NAN;
    const PlCase *branch = law->cases->pdata[index];
    gboolean outside = pl_first_extrapolated(law, branch, row) != NULL;
    double cost = outside ? widened_quantile(law, branch, row, p) : pl_case_quantile(branch, row, p);
    return cost < 0 && (outside || pl_law_is_noisy(law)) && !law->descriptor.may_be_negative ? 0 : cost;
}

double pl_predict_largest(const PlLaw *law, PlRow row, PlColumn *feature, double p, double budget)
{
    const PlSeen *seen = pl_seen_find(law->seen, feature->name);
    gboolean whole = !seen || (seen->low == trunc(seen->low) && seen->high == trunc(seen->high));
    double *x = &feature->values[row.index], fits = NAN;
    /* Small steps, since a law's cases need not join up or rise. */
    *x = whole ? 0 : SMALLEST_FRACTION;
    while (*x < LARGEST_INPUT) {
        if (pl_predict_quantile(law, row, p) <= budget)
            fits = *x;
        else if (!isnan(fits))
            break;
        *x = whole ? floor(*x * SEARCH_STEP) + 1 : *x * SEARCH_STEP;
    }
    if (*x >= LARGEST_INPUT)
        return *x = isnan(fits) ? NAN : INFINITY;
    double exceeds = *x;
    for (int i = 0; i < BISECTIONS; i++) {
        *x = whole ? floor((fits + exceeds) / 2) : (fits + exceeds) / 2;
        *(pl_predict_quantile(law, row, p) <= budget ? &fits : &exceeds) = *x;
    }
    return *x = fits;
}

gboolean pl_calls_set_feature(PlCalls *calls, size_t row, const char *feature, const char *label,
                              double number)
{
    PlColumn *column = pl_column_find(calls->features, feature);
    if (!column)
        column = pl_calls_add_column(calls, feature,
                                     &(PlDescriptor){ .role = label ? PL_ROLE_LABEL : PL_ROLE_NUMBER });
    column->values[row] = NAN;
    if (!label != !column->labels)
        return !label && isnan(number);
    guint index = label ? column->labels->len : 0;
    if (label && !g_ptr_array_find_with_equal_func(column->labels, label, g_str_equal, &index))
        g_ptr_array_add(column->labels, g_strdup(label));
    column->values[row] = label ? index : number;
    return TRUE;
}
