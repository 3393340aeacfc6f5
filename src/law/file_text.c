#include "law/file_text.h"

#include "law/scan.h"
#include "law/text.h"
#include "profile/metric.h"

#include <math.h>
#include <string.h>

enum { LAW_INDENT = 2, STEP = 2 };

/* Appends @before, then @piece, which it frees. */
static void put(GString *text, const char *before, char *piece)
{
    g_string_append(g_string_append(text, before), piece);
    g_free(piece);
}

static void start_line(GString *text, int indent, const char *keyword)
{
    g_string_append_printf(text, "\n%*s%s", indent, "", keyword);
}

static char *number(double value)
{
    return pl_number_text(value, PL_ALL_DIGITS);
}

static char *percent(double share)
{
    return pl_percent_text(share, PL_ALL_DIGITS);
}

/* A copy of @formula in which features are spelt as the parser needs them. */
static void quote_features(const PlFormula *formula, PlFormula *copy)
{
    pl_formula_init(copy);
    copy->intercept = formula->intercept;
    for (guint i = 0; i < formula->terms->len; i++) {
        const PlTerm *term = &g_array_index(formula->terms, PlTerm, i);
        PlTerm *twin = pl_formula_add_term(copy, term->coefficient);
        for (guint j = 0; j < term->factor_count; j++) {
            g_autofree char *name = pl_name_source(term->factors[j].feature);
            pl_term_add_factor(twin, name, term->factors[j].power, term->factors[j].log);
        }
    }
}

static void put_formula(GString *text, const char *before, const PlFormula *formula, const char *unit)
{
    PlFormula copy;
    quote_features(formula, &copy);
    put(text, before, pl_formula_text(&copy, unit));
    pl_formula_clear(&copy);
}

static void put_shape(GString *text, const PlFormula *formula)
{
    PlFormula copy;
    quote_features(formula, &copy);
    g_string_append(text, " is O(");
    for (guint i = 0; i < copy.terms->len; i++)
        put(text, i ? " + " : "", pl_shape_text(&g_array_index(copy.terms, PlTerm, i)));
    g_string_append(text, copy.terms->len ? ")" : "1)");
    pl_formula_clear(&copy);
}

static void put_conditions(GString *text, const GArray *when)
{
    for (guint i = 0; i < when->len; i++) {
        const PlCondition *condition = &g_array_index(when, PlCondition, i);
        put(text, i ? " and " : " ", pl_name_source(condition->feature));
        g_string_append_printf(text, " %s", pl_op_name(condition->op));
        for (guint j = 0; j < condition->values->len; j++) {
            const PlValue *value = &g_array_index(condition->values, PlValue, j);
            put(text,
                j                           ? ", "
                : condition->op == PL_OP_IN ? " ("
                                            : " ",
                value->label ? pl_name_source(value->label) : number(value->number));
        }
        if (condition->op == PL_OP_IN)
            g_string_append_c(text, ')');
    }
}

/* Each entry, with ", " before it. */
static char *seen_items(const GArray *seen)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < seen->len; i++) {
        const PlSeen *entry = &g_array_index(seen, PlSeen, i);
        put(text, ", ", pl_name_source(entry->feature));
        if (entry->labels) {
            for (guint j = 0; j < entry->labels->len; j++)
                put(text, j ? ", " : " in (", pl_name_source(entry->labels->pdata[j]));
            g_string_append_c(text, ')');
        } else {
            put(text, " in ", number(entry->low));
            put(text, "..", number(entry->high));
        }
    }
    return g_string_free(text, FALSE);
}

/* A line of @items, which each start with ", "; no line if there are none. */
static void put_list(GString *text, int indent, const char *keyword, const GString *items)
{
    if (items->len) {
        start_line(text, indent, keyword);
        g_string_append(text, items->str + 1);
    }
}

static void put_seen(GString *text, int indent, const GArray *seen, guint64 calls, guint64 total,
                     double share)
{
    g_autoptr(GString) items = g_string_new(NULL);
    put(items, "", seen_items(seen));
    if (total != calls)
        g_string_append_printf(items, ", %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " calls", calls, total);
    else if (calls)
        g_string_append_printf(items, ", %" G_GUINT64_FORMAT " call%s", calls, calls == 1 ? "" : "s");
    if (isfinite(share)) {
        put(items, ", ", percent(share));
        g_string_append(items, " of all");
    }
    put_list(text, indent, "seen", items);
}

static void put_quantiles(GString *text, int indent, const PlSpread *spread, const char *unit)
{
    PlSpread implied = pl_spread_of_width(spread->width, spread->absolute);
    gboolean same = TRUE;
    for (int i = 0; i < PL_SPREAD_LEVELS; i++)
        same &= implied.quantiles[i] == spread->quantiles[i];
    if (same)
        return;
    start_line(text, indent, "quantiles");
    for (int i = 0; i < PL_SPREAD_LEVELS; i++) {
        double deviation = spread->quantiles[i];
        put(text, deviation > 0 ? " +" : " ",
            spread->absolute ? pl_quantity_text(deviation, unit, PL_ALL_DIGITS) : percent(deviation));
    }
}

static void put_intervals(GString *text, int indent, const PlFormula *formula, const char *unit)
{
    g_autoptr(GString) items = g_string_new(NULL);
    gboolean any = FALSE;
    for (guint i = 0; i <= formula->terms->len; i++) {
        PlInterval interval =
            i ? g_array_index(formula->terms, PlTerm, i - 1).interval : formula->intercept_interval;
        any |= !isnan(interval.low) || !isnan(interval.high);
        put(items, ", ", pl_quantity_text(interval.low, unit, PL_ALL_DIGITS));
        put(items, "..", pl_quantity_text(interval.high, unit, PL_ALL_DIGITS));
    }
    if (any)
        put_list(text, indent, "intervals", items);
}

/* Continues the current line, and puts its evidence at @indent. */
static void put_component(GString *text, int indent, const PlComponent *component, const char *unit)
{
    const PlSpread *spread = &component->spread;
    if (component->probability != 1) {
        put(text, "", percent(component->probability));
        g_string_append(text, "  ");
    }
    put_formula(text, "", &component->formula, unit);
    if (spread->absolute)
        put(text, " ±", pl_quantity_text(spread->width, unit, PL_ALL_DIGITS));
    else
        put(text, " ", pl_spread_text(spread, unit));
    put_quantiles(text, indent, spread, unit);
    put_intervals(text, indent, &component->formula, unit);
    for (guint i = 0; i < component->ties->len; i++) {
        const PlTie *tie = &g_array_index(component->ties, PlTie, i);
        start_line(text, indent, "rival");
        put(text, " until ", pl_name_source(tie->feature));
        put(text, " near ", number(tie->settled_at));
        put_formula(text, ": ", &tie->rival, unit);
    }
}

static void put_offsets(GString *text, int indent, const GArray *offsets, guint case_index)
{
    const char *feature = NULL;
    for (guint i = 0; i < offsets->len; i++) {
        const PlOffset *offset = &g_array_index(offsets, PlOffset, i);
        if (offset->case_index != case_index)
            continue;
        gboolean continues = feature && g_strcmp0(feature, offset->feature) == 0;
        feature = offset->feature;
        if (!continues)
            start_line(text, indent, "offsets");
        if (feature && !continues)
            put(text, " ", pl_name_source(feature));
        if (feature) {
            put(text, continues ? ", " : " in ", number(offset->low));
            put(text, "..", number(offset->high));
        }
        put(text, offset->deviation > 0 ? " +" : " ", percent(offset->deviation));
    }
}

/* Whether the law's one case can go without a line of its own. */
static gboolean has_implicit_case(const PlLaw *law)
{
    if (law->cases->len != 1)
        return FALSE;
    const PlCase *branch = law->cases->pdata[0];
    g_autofree char *own = seen_items(branch->seen);
    g_autofree char *inherited = seen_items(law->seen);
    return !branch->when->len && branch->calls == law->calls && g_str_equal(own, inherited) &&
           (law->calls ? branch->share == 1 : isnan(branch->share));
}

static void put_case(GString *text, const PlContract *contract, guint index)
{
    const PlLaw *law = contract->law;
    const PlCase *branch = law->cases->pdata[index];
    gboolean implicit = has_implicit_case(law), one_line = !implicit && branch->components->len == 1;
    int indent = implicit ? LAW_INDENT : LAW_INDENT + STEP;
    if (!implicit) {
        start_line(text, LAW_INDENT, branch->when->len ? "when" : "otherwise");
        put_conditions(text, branch->when);
        g_string_append(text, one_line ? ":  " : ":");
    }
    for (guint i = 0; i < branch->components->len; i++) {
        if (!one_line)
            start_line(text, indent, "");
        put_component(text, one_line ? indent : indent + STEP, branch->components->pdata[i], law->unit);
    }
    put_offsets(text, indent, contract->offsets, index);
    if (!implicit)
        put_seen(text, indent, branch->seen, branch->calls, branch->calls, branch->share);
}

static void put_law(GString *text, const PlContract *contract)
{
    const PlLaw *law = contract->law;
    PlMetric metric = PL_METRIC_TIME;
    if (pl_metric_find(law->metric, &metric) && !g_str_equal(law->unit, pl_metric_unit(metric)))
        start_line(text, LAW_INDENT, !*law->unit ? "unit none" : *law->unit == 'B' ? "unit B" : "unit ns");
    put_seen(text, LAW_INDENT, law->seen, law->calls, law->total_calls, NAN);
    for (guint i = 0; i < law->cases->len; i++)
        put_case(text, contract, i);

    g_autoptr(GString) fit = g_string_new(NULL);
    if (isfinite(law->heldout_error))
        put(fit, ", error ", percent(law->heldout_error));
    if (isfinite(law->explained))
        put(fit, ", explained ", percent(law->explained));
    if (isfinite(law->drift))
        put(fit, ", drift ", percent(law->drift));
    if (contract->swing > 0)
        put(fit, ", swing ", percent(contract->swing));
    put_list(text, LAW_INDENT, "fit", fit);
    for (guint i = 0; i < law->lookalikes->len; i++) {
        const PlLookalike *pair = &g_array_index(law->lookalikes, PlLookalike, i);
        start_line(text, LAW_INDENT, "lookalike");
        put(text, " ", pl_name_source(pair->rival));
        put(text, pair->identical ? " equals " : " tracks ", pl_name_source(pair->feature));
    }
    for (guint i = 0; i < law->notes->len; i++) {
        start_line(text, LAW_INDENT, "note");
        put(text, " ", pl_text_source(law->notes->pdata[i]));
    }
    if (law->location) {
        start_line(text, LAW_INDENT, "source");
        put(text, " ", pl_text_source(law->location));
    }
}

char *pl_contract_title(const PlContract *contract)
{
    const PlLaw *law = contract->law;
    GString *text = g_string_new(NULL);
    put(text, "", pl_subject_source(law->function, law->metric));
    if (contract->kind == PL_CONTRACT_LAW)
        return g_string_free(text, FALSE);
    if (contract->level != 1) {
        put(text, " p", percent(contract->level));
        g_string_truncate(text, text->len - strlen("%"));
    }
    if (contract->kind == PL_CONTRACT_SHAPE)
        put_shape(text, pl_contract_formula(contract));
    else
        put_formula(text, " <= ", pl_contract_formula(contract), law->unit);
    const GArray *when = ((const PlCase *)law->cases->pdata[0])->when;
    if (when->len)
        put_conditions(g_string_append(text, " when"), when);
    return g_string_free(text, FALSE);
}

char *pl_contract_text(const PlContract *contract)
{
    GString *text = g_string_new(NULL);
    put(text, "", pl_contract_title(contract));
    if (contract->kind == PL_CONTRACT_LAW)
        put_law(text, contract);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}
