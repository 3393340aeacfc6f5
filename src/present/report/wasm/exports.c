/* What ../page/evaluate.js calls. It builds each law here once, and then asks about one call at a time. */
#include "data/law/predict.h"

#include <math.h>

#define EXPORT(name) __attribute__((export_name(#name))) name

/* Building. A string that is not there is NULL, and so is a case where the law as a whole is meant. */

PlLaw *EXPORT(new_law)(gboolean is_noisy, gboolean may_be_negative)
{
    pl_heap_rewind();
    return pl_law_new(NULL, NULL,
                      &(PlDescriptor){ .is_noisy = is_noisy, .may_be_negative = may_be_negative });
}

void EXPORT(end_law)(void)
{
    pl_heap_keep();
}

PlCase *EXPORT(add_case)(PlLaw *law)
{
    return pl_law_add_case(law);
}

PlCondition *EXPORT(add_condition)(PlCase *branch, const char *feature, PlOp op)
{
    return pl_case_add_condition(branch, feature, op);
}

void EXPORT(add_value)(PlCondition *condition, const char *label, double number)
{
    if (label)
        pl_condition_add_label(condition, label);
    else
        pl_condition_add_number(condition, number);
}

void EXPORT(add_seen)(PlLaw *law, PlCase *branch, const char *feature, const char *label, double low,
                      double high)
{
    GArray *seen = branch ? branch->seen : law->seen;
    if (label)
        pl_seen_add_label(seen, feature, label);
    else
        pl_seen_add_range(seen, feature, low, high);
}

PlComponent *EXPORT(add_component)(PlCase *branch, double probability, gboolean is_absolute)
{
    PlComponent *component = pl_case_add_component(branch, probability);
    component->spread.absolute = is_absolute;
    return component;
}

void EXPORT(set_quantile)(PlComponent *component, int level, double deviation)
{
    component->spread.quantiles[level] = deviation;
}

PlFormula *EXPORT(add_formula)(PlComponent *component, gboolean is_rival, double intercept)
{
    PlFormula *formula = is_rival ? &pl_component_add_tie(component, NULL, NAN)->rival : &component->formula;
    formula->intercept = intercept;
    return formula;
}

PlTerm *EXPORT(add_term)(PlFormula *formula, double coefficient)
{
    return pl_formula_add_term(formula, coefficient);
}

void EXPORT(add_factor)(PlTerm *term, char *feature, double power, int log, char *other, double base)
{
    pl_term_add_copy(term, &(PlFactor){ feature, power, log, other, base });
}

/* The call that questions are about. */

static PlRow call;

void EXPORT(new_call)(void)
{
    pl_heap_rewind();
    call.features = g_ptr_array_new();
}

void EXPORT(add_feature)(char *name, char *label, double number)
{
    PlColumn column = { .name = name,
                        .values = g_new0(double, 1),
                        .labels = label ? g_ptr_array_new() : NULL };
    if (label)
        g_ptr_array_add(column.labels, label);
    else
        column.values[0] = number;
    g_ptr_array_add((GPtrArray *)call.features, g_memdup2(&column, sizeof column));
}

/* Questions. */

int EXPORT(find_case)(const PlLaw *law)
{
    return pl_law_find_case(law, call);
}

int EXPORT(nearest_component)(const PlCase *branch, double cost)
{
    return pl_case_nearest_component(branch, call, cost);
}

double EXPORT(median)(const PlComponent *component)
{
    return pl_formula_value(&component->formula, call);
}

double EXPORT(share_below)(const PlComponent *component, double cost)
{
    return pl_spread_cdf(&component->spread, median(component), cost);
}

const char *EXPORT(unseen_feature)(const PlLaw *law, const PlCase *branch, gboolean must_be_named)
{
    const PlSeen *seen = (must_be_named ? pl_first_extrapolated : pl_first_unseen)(law, branch, call);
    return seen ? seen->feature : NULL;
}

double EXPORT(component_quantile)(const PlLaw *law, const PlCase *branch, const PlComponent *component,
                                  double p)
{
    PlSpread spread = pl_predict_spread(law, branch, component, call);
    return pl_spread_quantile(&spread, median(component), p);
}

double EXPORT(predict)(const PlLaw *law, double p)
{
    return pl_predict_quantile(law, call, p);
}
