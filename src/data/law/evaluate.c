#include "data/law/evaluate.h"

#include <float.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_roots.h>
#include <math.h>

enum { KNOTS = PL_SPREAD_LEVELS + 1, MOST_SEARCH_STEPS = 200 };

/* The normal scores of pl_spread_levels, with the median's in the middle. */
static const double knot_scores[KNOTS] = { -2.3263478740, -1.6448536270, -0.6744897502, 0,
                                           0.6744897502,  1.6448536270,  2.3263478740 };
static const double SMALLEST_RATIO = 1e-9;
/* A mixture's quantile is found to this share of itself, or of the range searched. */
static const double QUANTILE_PRECISION = 1e-14;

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

static gboolean is_among(const PlCondition *condition, const PlColumn *column, double x)
{
    return pl_condition_lists(condition, column->labels
                                             ? (PlFeatureValue){ column->labels->pdata[(guint)x], NAN }
                                             : (PlFeatureValue){ NULL, x });
}

gboolean pl_condition_holds(const PlCondition *condition, PlRow row)
{
    const PlColumn *column = pl_column_find(row.features, condition->feature);
    if (!column || isnan(column->values[row.index]))
        return condition->op == PL_OP_MISSING;
    double x = column->values[row.index];
    switch (condition->op) {
    case PL_OP_LE:
        return !column->labels && x <= g_array_index(condition->values, PlFeatureValue, 0).number;
    case PL_OP_GT:
        return !column->labels && x > g_array_index(condition->values, PlFeatureValue, 0).number;
    case PL_OP_EQ:
    case PL_OP_IN:
        return is_among(condition, column, x);
    case PL_OP_NE:
        return !is_among(condition, column, x);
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

/* Unlike fmin() and fmax(), these two keep a NAN. */
static double within(double value, double limit)
{
    return CLAMP(value, -limit, limit);
}

static double lesser(double a, double b)
{
    return a < b || isnan(a) ? a : b;
}

double pl_factor_value(double x, double power, int log)
{
    if (isnan(x))
        return NAN;
    double value = power == 1 ? x : within(pow(x, power), DBL_MAX);
    for (int i = 0; i < log; i++)
        value *= log2(fmax(x, 1));
    return value;
}

double pl_factor_input(const PlFactor *factor, PlRow row)
{
    double x = pl_row_number(row, factor->feature);
    return factor->other ? lesser(x, pl_row_number(row, factor->other)) : x;
}

double pl_term_value_by(const PlTerm *term, double (*value_of)(const char *feature, const void *data),
                        const void *data)
{
    double product = term->coefficient;
    for (const PlFactor *factor = term->factors; factor < term->factors + term->factor_count; factor++) {
        double x = value_of(factor->feature, data);
        if (factor->other)
            x = lesser(x, value_of(factor->other, data));
        double value = factor->base ? pow(factor->base, x) : pl_factor_value(x, factor->power, factor->log);
        /* An infinity would make NAN of a later 0. */
        product = within(product * within(value, DBL_MAX), DBL_MAX);
    }
    return within(product, PL_LARGEST_VALUE);
}

static double value_in_row(const char *feature, const void *row)
{
    return pl_row_number(*(const PlRow *)row, feature);
}

double pl_term_value(const PlTerm *term, PlRow row)
{
    return pl_term_value_by(term, value_in_row, &row);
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

static double quantile_by_knots(const PlSpread *spread, const double knots[KNOTS], double median, double p)
{
    double deviation = interpolate(knot_scores, knots, gsl_cdf_ugaussian_Pinv(p));
    return spread->absolute ? median + deviation : median + fabs(median) * expm1(deviation);
}

static double cdf_by_knots(const PlSpread *spread, const double knots[KNOTS], double median, double cost)
{
    if (isnan(median) || isnan(cost))
        return NAN;
    double deviation = cost - median;
    if (!spread->absolute) {
        if (median == 0 || deviation <= -fabs(median))
            return cost >= median;
        deviation = log1p(deviation / fabs(median));
    }
    return erfc(-interpolate(knots, knot_scores, deviation) / G_SQRT2) / 2;
}

double pl_spread_quantile(const PlSpread *spread, double median, double p)
{
    double knots[KNOTS];
    get_knots(spread, knots);
    return quantile_by_knots(spread, knots, median, p);
}

double pl_spread_cdf(const PlSpread *spread, double median, double cost)
{
    double knots[KNOTS];
    get_knots(spread, knots);
    return cdf_by_knots(spread, knots, median, cost);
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

/* The search for the quantile @p of one call's mixture. */
typedef struct {
    const GPtrArray *components;
    double medians[PL_MAX_COMPONENTS], knots[PL_MAX_COMPONENTS][KNOTS];
    double p;
} QuantileSearch;

/* The share of calls up to @cost, less p. It is never 0, so that a gap between modes yields its lower end. */
static double surplus(double cost, void *data)
{
    const QuantileSearch *search = data;
    double share = 0;
    for (guint i = 0; i < search->components->len; i++) {
        const PlComponent *component = search->components->pdata[i];
        share += component->probability *
                 cdf_by_knots(&component->spread, search->knots[i], search->medians[i], cost);
    }
    return share >= search->p ? fmax(share - search->p, DBL_MIN) : fmax(share - search->p, -1);
}

/* The quantile lies between those of the components. It is also no higher than where one alone has p of all
 * calls below it, and no lower than where one has the rest above it. For distant modes, that is nearly exact.
 */
static PlInterval bracket(const QuantileSearch *search)
{
    PlInterval among = { INFINITY, -INFINITY }, alone = { -INFINITY, INFINITY };
    double above = -search->p;
    for (guint i = 0; i < search->components->len; i++)
        above += ((const PlComponent *)search->components->pdata[i])->probability;
    for (guint i = 0; i < search->components->len; i++) {
        const PlComponent *component = search->components->pdata[i];
        const PlSpread *spread = &component->spread;
        const double *knots = search->knots[i];
        double median = search->medians[i], share = component->probability;
        double own = quantile_by_knots(spread, knots, median, search->p);
        among = (PlInterval){ fmin(among.low, own), fmax(among.high, own) };
        if (search->p < share)
            alone.high = fmin(alone.high, quantile_by_knots(spread, knots, median, search->p / share));
        if (above > 0 && above < share - SMALLEST_RATIO)
            alone.low = fmax(alone.low, quantile_by_knots(spread, knots, median, 1 - above / share));
    }
    return (PlInterval){ CLAMP(alone.low, among.low, among.high), CLAMP(alone.high, among.low, among.high) };
}

static double solve(QuantileSearch *search, PlInterval range)
{
    if (!(range.low < range.high) || surplus(range.low, search) > 0)
        return range.low;
    if (!isfinite(range.high - range.low) || surplus(range.high, search) < 0)
        return range.high;
    gsl_function function = { surplus, search };
    gsl_root_fsolver *solver = gsl_root_fsolver_alloc(gsl_root_fsolver_brent);
    gsl_root_fsolver_set(solver, &function, range.low, range.high);
    double slack = QUANTILE_PRECISION * (range.high - range.low);
    for (int step = 0;
         step < MOST_SEARCH_STEPS && range.high - range.low > slack + QUANTILE_PRECISION * fabs(range.high);
         step++) {
        gsl_root_fsolver_iterate(solver);
        range = (PlInterval){ gsl_root_fsolver_x_lower(solver), gsl_root_fsolver_x_upper(solver) };
    }
    gsl_root_fsolver_free(solver);
    return range.high;
}

double pl_case_quantile(const PlCase *branch, PlRow row, double p)
{
    QuantileSearch search = { .components = branch->components, .p = p };
    if (!get_medians(branch, row, search.medians))
        return NAN;
    const PlComponent *const *components = (const PlComponent *const *)branch->components->pdata;
    if (branch->components->len == 1)
        return pl_spread_quantile(&components[0]->spread, search.medians[0], p);
    for (guint i = 0; i < branch->components->len; i++)
        get_knots(&components[i]->spread, search.knots[i]);
    return solve(&search, bracket(&search));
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
