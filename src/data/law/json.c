#include "data/law/json.h"

#include "base/json.h"
#include "data/law/growth.h"
#include "data/law/text.h"

#include <math.h>

enum { JSON_VERSION = 1 };

static json_t *interval_json(PlInterval interval)
{
    if (!isfinite(interval.low) || !isfinite(interval.high))
        return NULL;
    return json_pack("[ff]", interval.low, interval.high);
}

static json_t *factor_json(const PlFactor *factor)
{
    return json_pack("{so so si so* so*}", "feature", pl_text_json(factor->feature), "power",
                     pl_number_json(factor->power), "log", factor->log, "min", pl_text_json(factor->other),
                     "base", factor->base ? pl_number_json(factor->base) : NULL);
}

static json_t *term_json(const PlTerm *term)
{
    json_t *factors = json_array();
    for (guint i = 0; i < term->factor_count; i++)
        json_array_append_new(factors, factor_json(&term->factors[i]));
    return json_pack("{sf so* so}", "coefficient", term->coefficient, "interval",
                     interval_json(term->interval), "factors", factors);
}

static json_t *formula_json(const PlFormula *formula, const char *unit)
{
    json_t *terms = json_array();
    for (guint i = 0; i < formula->terms->len; i++)
        json_array_append_new(terms, term_json(&g_array_index(formula->terms, PlTerm, i)));
    g_autofree char *text = pl_formula_text(formula, unit);
    return json_pack("{so sf so* so}", "formula", pl_text_json(text), "intercept", formula->intercept,
                     "intercept_interval", interval_json(formula->intercept_interval), "terms", terms);
}

static json_t *spread_json(const PlSpread *spread)
{
    json_t *quantiles = json_object();
    for (int i = 0; i < PL_SPREAD_LEVELS; i++) {
        g_autofree char *key = g_strdup_printf("p%02.0f", 100 * pl_spread_levels[i]);
        json_object_set_new(quantiles, key, json_real(spread->quantiles[i]));
    }
    return json_pack("{ss sf so}", "kind", spread->absolute ? "absolute" : "relative", "width", spread->width,
                     "quantiles", quantiles);
}

static json_t *component_json(const PlComponent *component, const char *unit)
{
    json_t *ties = json_array();
    for (guint i = 0; i < component->ties->len; i++) {
        const PlTie *tie = &g_array_index(component->ties, PlTie, i);
        json_array_append_new(ties, json_pack("{so so so*}", "rival", formula_json(&tie->rival, unit),
                                              "feature", pl_text_json(tie->feature), "settled_at",
                                              pl_number_json(tie->settled_at)));
    }
    json_t *object = json_pack("{sf}", "probability", component->probability);
    json_object_update_new(object, formula_json(&component->formula, unit));
    json_object_set_new(object, "spread", spread_json(&component->spread));
    json_object_set_new(object, "ties", ties);
    return object;
}

static json_t *value_json(const PlFeatureValue *value)
{
    return value->label ? pl_text_json(value->label) : pl_number_json(value->number);
}

static json_t *condition_json(const PlCondition *condition)
{
    json_t *value = NULL;
    if (condition->op == PL_OP_IN) {
        value = json_array();
        for (guint i = 0; i < condition->values->len; i++)
            json_array_append_new(value, value_json(&g_array_index(condition->values, PlFeatureValue, i)));
    } else if (condition->values->len) {
        value = value_json(&g_array_index(condition->values, PlFeatureValue, 0));
    }
    return json_pack("{so ss so*}", "feature", pl_text_json(condition->feature), "op",
                     pl_op_name(condition->op), "value", value);
}

static json_t *seen_json(const GArray *seen)
{
    json_t *array = json_array();
    for (guint i = 0; i < seen->len; i++) {
        const PlSeen *entry = &g_array_index(seen, PlSeen, i);
        json_array_append_new(array,
                              json_pack("{so so* so* so*}", "feature", pl_text_json(entry->feature), "min",
                                        pl_number_json(entry->low), "max", pl_number_json(entry->high),
                                        "labels", entry->labels ? pl_texts_json(entry->labels) : NULL));
    }
    return array;
}

static json_t *case_json(const PlCase *branch, const char *unit)
{
    json_t *when = json_array(), *components = json_array();
    for (guint i = 0; i < branch->when->len; i++)
        json_array_append_new(when, condition_json(&g_array_index(branch->when, PlCondition, i)));
    for (guint i = 0; i < branch->components->len; i++)
        json_array_append_new(components, component_json(branch->components->pdata[i], unit));
    return json_pack("{so so sI so* so}", "when", when, "components", components, "stored_calls",
                     (json_int_t)branch->calls, "share", json_real(branch->share), "seen",
                     seen_json(branch->seen));
}

static json_t *growth_json(const PlLaw *law)
{
    g_autoptr(GArray) all = pl_law_growth(law);
    json_t *array = json_array();
    for (guint i = 0; i < all->len; i++) {
        const PlGrowth *growth = &g_array_index(all, PlGrowth, i);
        json_t *object = factor_json(&growth->order);
        json_object_update_new(object,
                               json_pack("{so* so* sb so}", "low", pl_number_json(growth->interval.low),
                                         "high", pl_number_json(growth->interval.high), "is_settled",
                                         growth->is_settled, "text", pl_text_json(growth->text)));
        json_array_append_new(array, object);
    }
    return array;
}

json_t *pl_law_json(const PlLaw *law)
{
    json_t *cases = json_array(), *lookalikes = json_array();
    for (guint i = 0; i < law->cases->len; i++)
        json_array_append_new(cases, case_json(law->cases->pdata[i], law->unit));
    for (guint i = 0; i < law->lookalikes->len; i++) {
        const PlLookalike *pair = &g_array_index(law->lookalikes, PlLookalike, i);
        json_array_append_new(lookalikes,
                              json_pack("{so so sb}", "feature", pl_text_json(pair->feature), "rival",
                                        pl_text_json(pair->rival), "identical", pair->identical));
    }
    json_t *object = json_pack("{so so so so* so sI sI}", "function", pl_text_json(law->function), "metric",
                               pl_text_json(law->metric), "unit", pl_text_json(law->unit), "location",
                               pl_text_json(law->location), "cases", cases, "calls",
                               (json_int_t)law->total_calls, "stored_calls", (json_int_t)law->calls);
    json_object_update_new(object,
                           json_pack("{so* so* so* so so so}", "heldout_error", json_real(law->heldout_error),
                                     "explained", json_real(law->explained), "drift", json_real(law->drift),
                                     "seen", seen_json(law->seen), "lookalikes", lookalikes, "notes",
                                     pl_texts_json(law->notes)));
    json_object_update_new(object, json_pack("{so* so*}", "yardstick_ns", json_real(law->reference_loop),
                                             "sensitivity", json_real(law->sensitivity)));
    json_object_set_new(object, "growth", growth_json(law));
    return object;
}

json_t *pl_laws_json(const GPtrArray *laws)
{
    json_t *annotations = json_array();
    for (guint i = 0; i < laws->len; i++)
        json_array_append_new(annotations, pl_law_json(laws->pdata[i]));
    return json_pack("{si so}", "version", JSON_VERSION, "annotations", annotations);
}
