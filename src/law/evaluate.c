#include "law/evaluate.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { KNOTS = PL_SPREAD_LEVELS + 1, BISECTIONS = 48 };

/* The normal scores of pl_spread_levels, with the median's in the middle. */
static const double knot_scores[KNOTS] = { -2.3263478740, -1.6448536270, -0.6744897502, 0,
                                           0.6744897502,  1.6448536270,  2.3263478740 };
static const double SMALLEST_RATIO = 1e-9;

GPtrArray *pl_law_columns(const PlLaw *law, const PlCalls *calls)
{
    g_autoptr(GPtrArray) names = pl_law_features(law);
    GPtrArray *columns = g_ptr_array_new();
    for (guint i = 0; i < names->len; i++) {
        PlColumn *column = pl_column_find(calls->features, names->pdata[i]);
        if (column)
            g_ptr_array_add(columns, column);
    }
    return columns;
}

double pl_row_number(PlRow row, const char *feature)
{
    const PlColumn *column = pl_column_find(row.features, feature);
    return column && !column->labels ? column->values[row.index] : NAN;
}

static gboolean is_among(const GArray *values, const PlColumn *column, double x)
{
    const char *label = column->labels ? column->labels->pdata[(guint)x] : NULL;
    for (guint i = 0; i < values->len; i++) {
        const PlValue *value = &g_array_index(values, PlValue, i);
        if (label ? g_strcmp0(label, value->label) == 0 : x == value->number)
            return TRUE;
    }
    return FALSE;
}

gboolean pl_condition_holds(const PlCondition *condition, PlRow row)
{
    const PlColumn *column = pl_column_find(row.features, condition->feature);
    if (!column || isnan(column->values[row.index]))
        return condition->op == PL_OP_MISSING;
    double x = column->values[row.index];
    switch (condition->op) {
    case PL_OP_LE:
        return !column->labels && x <= g_array_index(condition->values, PlValue, 0).number;
    case PL_OP_GT:
        return !column->labels && x > g_array_index(condition->values, PlValue, 0).number;
    case PL_OP_EQ:
    case PL_OP_IN:
        return is_among(condition->values, column, x);
    case PL_OP_NE:
        return !is_among(condition->values, column, x);
    default:
        return condition->op == PL_OP_PRESENT;
    }
}

int pl_law_find_case(const PlLaw *law, PlRow row)
{
    for (guint i = 0; i < law->cases->len; i++) {
        const GArray *when = ((const PlCase *)law->cases->pdata[i])->when;
        guint held = 0;
        while (held < when->len && pl_condition_holds(&g_array_index(when, PlCondition, held), row))
            held++;
        if (held == when->len)
            return (int)i;
    }
    return -1;
}

double pl_factor_value(double x, double power, int log)
{
    if (isnan(x))
        return NAN;
    double value = power == 1 ? x : pow(x, power);
    for (int i = 0; i < log; i++)
        value *= log2(fmax(x, 1));
    return value;
}

double pl_term_value(const PlTerm *term, PlRow row)
{
    double value = term->coefficient;
    for (guint i = 0; i < term->factor_count; i++) {
        const PlFactor *factor = &term->factors[i];
        value *= pl_factor_value(pl_row_number(row, factor->feature), factor->power, factor->log);
    }
    return value;
}

double pl_formula_value(const PlFormula *formula, PlRow row)
{
    double value = formula->intercept;
    for (guint i = 0; i < formula->terms->len; i++)
        value += pl_term_value(&g_array_index(formula->terms, PlTerm, i), row);
    return value;
}

/* The stored deviations, on the scale in which they are interpolated. */
static void get_knots(const PlSpread *spread, double knots[KNOTS])
{
    knots[KNOTS / 2] = 0;
    for (int i = 0; i < PL_SPREAD_LEVELS; i++) {
        double deviation = spread->quantiles[i];
        knots[i + (i >= KNOTS / 2)] = spread->absolute ? deviation : log(fmax(1 + deviation, SMALLEST_RATIO));
    }
}

/* The broken line through (from[i], to[i]), at @x. Where it is vertical, its top. */
static double interpolate(const double from[KNOTS], const double to[KNOTS], double x)
{
    int i = 0;
    while (i < KNOTS - 2 && x >= from[i + 1])
        i++;
    if (from[i + 1] == from[i])
        return x < from[i] ? -INFINITY : INFINITY;
    return to[i] + (to[i + 1] - to[i]) * (x - from[i]) / (from[i + 1] - from[i]);
}

double pl_spread_quantile(const PlSpread *spread, double median, double p)
{
    double knots[KNOTS];
    get_knots(spread, knots);
    double deviation = interpolate(knot_scores, knots, gsl_cdf_ugaussian_Pinv(p));
    return spread->absolute ? median + deviation : median + fabs(median) * expm1(deviation);
}

double pl_spread_cdf(const PlSpread *spread, double median, double cost)
{
    if (isnan(median) || isnan(cost))
        return NAN;
    double deviation = cost - median;
    if (!spread->absolute) {
        if (median == 0 || deviation <= -fabs(median))
            return cost >= median;
        deviation = log1p(deviation / fabs(median));
    }
    double knots[KNOTS];
    get_knots(spread, knots);
    return erfc(-interpolate(knots, knot_scores, deviation) / G_SQRT2) / 2;
}

static double mixture_cdf(const PlCase *branch, const double *medians, double cost)
{
    double share = 0;
    for (guint i = 0; i < branch->components->len; i++) {
        const PlComponent *component = branch->components->pdata[i];
        share += component->probability * pl_spread_cdf(&component->spread, medians[i], cost);
    }
    return share;
}

static gboolean get_medians(const PlCase *branch, PlRow row, double medians[PL_MAX_COMPONENTS])
{
    g_return_val_if_fail(branch->components->len <= PL_MAX_COMPONENTS, FALSE);
    for (guint i = 0; i < branch->components->len; i++) {
        medians[i] = pl_formula_value(&((const PlComponent *)branch->components->pdata[i])->formula, row);
        if (isnan(medians[i]))
            return FALSE;
    }
    return branch->components->len > 0;
}

double pl_case_cdf(const PlCase *branch, PlRow row, double cost)
{
    double medians[PL_MAX_COMPONENTS] = { 0 };
    return get_medians(branch, row, medians) ? mixture_cdf(branch, medians, cost) : NAN;
}

double pl_case_quantile(const PlCase *branch, PlRow row, double p)
{
    double medians[PL_MAX_COMPONENTS] = { 0 }, low = INFINITY, high = -INFINITY;
    if (!get_medians(branch, row, medians))
        return NAN;
    /* A mixture's quantile lies between those of its components. */
    for (guint i = 0; i < branch->components->len; i++) {
        const PlComponent *component = branch->components->pdata[i];
        double quantile = pl_spread_quantile(&component->spread, medians[i], p);
        low = fmin(low, quantile);
        high = fmax(high, quantile);
    }
    if (low == high || mixture_cdf(branch, medians, low) >= p)
        return low;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        *(mixture_cdf(branch, medians, middle) >= p ? &high : &low) = middle;
    }
    return high;
}

int pl_case_nearest_component(const PlCase *branch, PlRow row, double cost)
{
    double medians[PL_MAX_COMPONENTS] = { 0 }, least = INFINITY;
    if (!get_medians(branch, row, medians))
        return -1;
    int nearest = 0;
    for (guint i = 0; i < branch->components->len; i++) {
        double distance = fabs(asinh(cost) - asinh(medians[i]));
        if (distance < least) {
            least = distance;
            nearest = (int)i;
        }
    }
    return nearest;
}

double pl_law_quantile(const PlLaw *law, PlRow row, double p)
{
    int index = pl_law_find_case(law, row);
    return index < 0 ? NAN : pl_case_quantile(law->cases->pdata[index], row, p);
}
