#include "data/law/law.h"

#include "base/names.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* A list of values up to this long is quicker searched than hashed. */
enum { SHORT_LIST = 8 };

const double pl_spread_levels[PL_SPREAD_LEVELS] = { 0.01, 0.05, 0.25, 0.75, 0.95, 0.99 };

static GArray *array_of(size_t size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, TRUE, size);
    g_array_set_clear_func(array, clear);
    return array;
}

/* A new last element, zeroed. */
static gpointer grow(GArray *array)
{
    g_array_set_size(array, array->len + 1);
    return array->data + (size_t)(array->len - 1) * g_array_get_element_size(array);
}

static void term_clear(gpointer data)
{
    PlTerm *term = data;
    for (guint i = 0; i < term->factor_count; i++) {
        g_free(term->factors[i].feature);
        g_free(term->factors[i].other);
    }
}

static void tie_clear(gpointer data)
{
    PlTie *tie = data;
    pl_formula_clear(&tie->rival);
    g_free(tie->feature);
}

static void value_clear(gpointer data)
{
    g_free(((PlFeatureValue *)data)->label);
}

static void condition_clear(gpointer data)
{
    PlCondition *condition = data;
    g_free(condition->feature);
    g_clear_pointer(&condition->index, g_hash_table_unref);
    g_array_unref(condition->values);
}

static void seen_clear(gpointer data)
{
    PlSeen *seen = data;
    g_free(seen->feature);
    g_clear_pointer(&seen->label_set, g_hash_table_unref);
    g_clear_pointer(&seen->labels, g_ptr_array_unref);
}

static void lookalike_clear(gpointer data)
{
    PlLookalike *lookalike = data;
    g_free(lookalike->feature);
    g_free(lookalike->rival);
}

static void component_free(gpointer data)
{
    PlComponent *component = data;
    pl_formula_clear(&component->formula);
    g_array_unref(component->ties);
    g_free(component);
}

static void case_free(gpointer data)
{
    PlCase *branch = data;
    g_array_unref(branch->when);
    g_ptr_array_unref(branch->components);
    g_array_unref(branch->seen);
    g_free(branch);
}

PlLaw *pl_law_new(const char *function, const char *metric, const PlDescriptor *descriptor)
{
    PlLaw *law = g_new0(PlLaw, 1);
    law->function = g_strdup(function);
    law->metric = g_strdup(metric);
    law->descriptor = *descriptor;
    law->unit = descriptor->unit;
    law->cases = g_ptr_array_new_with_free_func(case_free);
    law->heldout_error = law->explained = law->drift = law->reference_loop = law->sensitivity = NAN;
    law->seen = array_of(sizeof(PlSeen), seen_clear);
    law->lookalikes = array_of(sizeof(PlLookalike), lookalike_clear);
    law->notes = g_ptr_array_new_with_free_func(g_free);
    return law;
}

void pl_law_free(PlLaw *law)
{
    if (!law)
        return;
    g_free(law->function);
    g_free(law->metric);
    g_free(law->location);
    g_ptr_array_unref(law->cases);
    g_array_unref(law->seen);
    g_array_unref(law->lookalikes);
    g_ptr_array_unref(law->notes);
    g_free(law);
}

GPtrArray *pl_law_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pl_law_free);
}

PlCase *pl_law_add_case(PlLaw *law)
{
    PlCase *branch = g_new0(PlCase, 1);
    branch->when = array_of(sizeof(PlCondition), condition_clear);
    branch->components = g_ptr_array_new_with_free_func(component_free);
    branch->share = NAN;
    branch->seen = array_of(sizeof(PlSeen), seen_clear);
    g_ptr_array_add(law->cases, branch);
    return branch;
}

void pl_law_add_lookalike(PlLaw *law, const char *feature, const char *rival, gboolean identical)
{
    *(PlLookalike *)grow(law->lookalikes) = (PlLookalike){ g_strdup(feature), g_strdup(rival), identical };
}

PlCondition *pl_case_add_condition(PlCase *branch, const char *feature, PlOp op)
{
    PlCondition *condition = grow(branch->when);
    *condition = (PlCondition){ g_strdup(feature), op, array_of(sizeof(PlFeatureValue), value_clear), NULL };
    return condition;
}

static guint value_hash(gconstpointer data)
{
    const PlFeatureValue *value = data;
    union {
        double number;
        guint64 bits;
    } same_for_both_zeros = { value->number + 0.0 };
    return value->label ? g_str_hash(value->label) : (guint)(same_for_both_zeros.bits % G_MAXINT32);
}

static gboolean value_equal(gconstpointer left, gconstpointer right)
{
    const PlFeatureValue *a = left, *b = right;
    return a->label ? g_strcmp0(a->label, b->label) == 0 : a->number == b->number;
}

static void add_value(PlCondition *condition, PlFeatureValue value)
{
    GArray *values = g_array_append_val(condition->values, value);
    if (values->len <= SHORT_LIST)
        return;
    guint first = condition->index ? values->len - 1 : 0;
    if (!condition->index)
        condition->index = g_hash_table_new_full(value_hash, value_equal, g_free, NULL);
    for (guint i = first; i < values->len; i++)
        g_hash_table_add(condition->index,
                         g_memdup2(&g_array_index(values, PlFeatureValue, i), sizeof value));
}

void pl_condition_add_number(PlCondition *condition, double number)
{
    add_value(condition, (PlFeatureValue){ NULL, number });
}

void pl_condition_add_label(PlCondition *condition, const char *label)
{
    add_value(condition, (PlFeatureValue){ g_strdup(label), NAN });
}

gboolean pl_condition_lists(const PlCondition *condition, PlFeatureValue value)
{
    if (condition->index)
        return g_hash_table_contains(condition->index, &value);
    for (guint i = 0; i < condition->values->len; i++) {
        if (value_equal(&value, &g_array_index(condition->values, PlFeatureValue, i)))
            return TRUE;
    }
    return FALSE;
}

PlComponent *pl_case_add_component(PlCase *branch, double probability)
{
    PlComponent *component = g_new0(PlComponent, 1);
    component->probability = probability;
    pl_formula_init(&component->formula);
    component->ties = array_of(sizeof(PlTie), tie_clear);
    g_ptr_array_add(branch->components, component);
    return component;
}

PlTie *pl_component_add_tie(PlComponent *component, const char *feature, double settled_at)
{
    PlTie *tie = grow(component->ties);
    pl_formula_init(&tie->rival);
    tie->feature = g_strdup(feature);
    tie->settled_at = settled_at;
    return tie;
}

void pl_formula_init(PlFormula *formula)
{
    *formula = (PlFormula){ 0, { NAN, NAN }, array_of(sizeof(PlTerm), term_clear) };
}

void pl_formula_clear(PlFormula *formula)
{
    g_clear_pointer(&formula->terms, g_array_unref);
}

PlTerm *pl_formula_add_term(PlFormula *formula, double coefficient)
{
    PlTerm *term = grow(formula->terms);
    term->coefficient = coefficient;
    term->interval = (PlInterval){ NAN, NAN };
    return term;
}

void pl_term_add_copy(PlTerm *term, const PlFactor *factor)
{
    g_return_if_fail(term->factor_count < PL_MAX_FACTORS);
    term->factors[term->factor_count++] = (PlFactor){ g_strdup(factor->feature), factor->power, factor->log,
                                                      g_strdup(factor->other), factor->base };
}

void pl_term_add_factor(PlTerm *term, const char *feature, double power, int log)
{
    pl_term_add_min(term, feature, NULL, power, log);
}

void pl_term_add_min(PlTerm *term, const char *feature, const char *other, double power, int log)
{
    pl_term_add_copy(term, &(PlFactor){ (char *)feature, power, log, (char *)other, 0 });
}

void pl_term_add_exponential(PlTerm *term, const char *feature, double base)
{
    pl_term_add_copy(term, &(PlFactor){ .feature = (char *)feature, .base = base });
}

const PlSeen *pl_seen_find(const GArray *seen, const char *feature)
{
    for (guint i = 0; i < seen->len; i++) {
        if (g_str_equal(g_array_index(seen, PlSeen, i).feature, feature))
            return &g_array_index(seen, PlSeen, i);
    }
    return NULL;
}

void pl_seen_add_range(GArray *seen, const char *feature, double low, double high)
{
    *(PlSeen *)grow(seen) = (PlSeen){ g_strdup(feature), low, high, NULL, NULL };
}

void pl_seen_add_label(GArray *seen, const char *feature, const char *label)
{
    PlSeen *entry = (PlSeen *)pl_seen_find(seen, feature);
    if (!entry) {
        entry = grow(seen);
        *entry = (PlSeen){ g_strdup(feature), NAN, NAN, NULL, NULL };
    }
    if (!entry->labels) {
        entry->labels = g_ptr_array_new_with_free_func(g_free);
        entry->label_set = g_hash_table_new(g_str_hash, g_str_equal);
    }
    char *copy = g_strdup(label);
    g_ptr_array_add(entry->labels, copy);
    g_hash_table_add(entry->label_set, copy);
}

PlSpread pl_spread_of_width(double width, gboolean absolute)
{
    PlSpread spread = { .absolute = absolute, .width = width };
    for (int i = 0; i < PL_SPREAD_LEVELS; i++) {
        double deviation = width * gsl_cdf_ugaussian_Pinv(pl_spread_levels[i]);
        spread.quantiles[i] = absolute ? deviation : expm1(deviation);
    }
    return spread;
}

static void add_formula_features(GPtrArray *names, const PlFormula *formula)
{
    for (guint i = 0; i < formula->terms->len; i++) {
        const PlTerm *term = &g_array_index(formula->terms, PlTerm, i);
        for (guint j = 0; j < term->factor_count; j++) {
            g_ptr_array_add(names, term->factors[j].feature);
            if (term->factors[j].other)
                g_ptr_array_add(names, term->factors[j].other);
        }
    }
}

GPtrArray *pl_law_features(const PlLaw *law)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < law->cases->len; i++) {
        const PlCase *branch = law->cases->pdata[i];
        for (guint j = 0; j < branch->components->len; j++)
            add_formula_features(names, &((PlComponent *)branch->components->pdata[j])->formula);
    }
    for (guint i = 0; i < law->cases->len; i++) {
        const PlCase *branch = law->cases->pdata[i];
        for (guint j = 0; j < branch->when->len; j++)
            g_ptr_array_add(names, g_array_index(branch->when, PlCondition, j).feature);
    }
    pl_names_drop_repeats(names);
    return names;
}

GPtrArray *pl_law_labels(const PlLaw *law, const char *feature)
{
    GPtrArray *labels = g_ptr_array_new();
    const PlSeen *seen = pl_seen_find(law->seen, feature);
    for (guint i = 0; seen && seen->labels && i < seen->labels->len; i++)
        g_ptr_array_add(labels, seen->labels->pdata[i]);
    for (guint i = 0; i < law->cases->len; i++) {
        const GArray *when = ((const PlCase *)law->cases->pdata[i])->when;
        for (guint j = 0; j < when->len; j++) {
            const PlCondition *condition = &g_array_index(when, PlCondition, j);
            for (guint k = 0; g_str_equal(condition->feature, feature) && k < condition->values->len; k++) {
                const char *label = g_array_index(condition->values, PlFeatureValue, k).label;
                if (label)
                    g_ptr_array_add(labels, (char *)label);
            }
        }
    }
    pl_names_drop_repeats(labels);
    return labels;
}

gboolean pl_law_has_labels(const PlLaw *law, const char *feature)
{
    g_autoptr(GPtrArray) labels = pl_law_labels(law, feature);
    return labels->len > 0;
}

gboolean pl_factor_names(const PlFactor *factor, const char *feature)
{
    return g_str_equal(factor->feature, feature) || g_strcmp0(factor->other, feature) == 0;
}

gboolean pl_factor_rises(const PlFactor *factor)
{
    return factor->base || factor->power > 0 || (factor->power == 0 && factor->log);
}

gboolean pl_formula_names(const PlFormula *formula, const char *feature)
{
    for (guint i = 0; i < formula->terms->len; i++) {
        const PlTerm *term = &g_array_index(formula->terms, PlTerm, i);
        for (guint j = 0; j < term->factor_count; j++) {
            if (pl_factor_names(&term->factors[j], feature))
                return TRUE;
        }
    }
    return FALSE;
}

const char *pl_op_name(PlOp op)
{
    static const char *const names[] = {
        [PL_OP_LE] = "<=",           [PL_OP_GT] = ">",  [PL_OP_EQ] = "==",
        [PL_OP_NE] = "!=",           [PL_OP_IN] = "in", [PL_OP_MISSING] = "missing",
        [PL_OP_PRESENT] = "present",
    };
    return names[op];
}
