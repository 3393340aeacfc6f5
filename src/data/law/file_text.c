#include "data/law/file_text.h"

#include "base/text.h"
#include "data/law/scan.h"
#include "data/law/text.h"
#include "data/profile/guess.h"

#include <math.h>
#include <string.h>

enum { LAW_INDENT = 2, STEP = 2 };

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

static void put_formula(GString *text, const char *before, const PlFormula *formula, const char *unit)
{
    pl_put(text, before, pl_formula_spelt(formula, unit, pl_name_source));
}

static void put_shape(GString *text, const PlFormula *formula)
{
    g_string_append(text, " is O(");
    for (guint i = 0; i < formula->terms->len; i++)
        pl_put(text, i ? " + " : "",
               pl_shape_spelt(&g_array_index(formula->terms, PlTerm, i), pl_name_source));
    g_string_append(text, formula->terms->len ? ")" : "1)");
}

/* Each entry, with ", " before it. */
static char *seen_items(const GArray *seen)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < seen->len; i++)
        pl_put(text, ", ", pl_seen_spelt(&g_array_index(seen, PlSeen, i), pl_name_source));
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
    pl_put(items, "", seen_items(seen));
    if (total != calls)
        g_string_append_printf(items, ", %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " calls", calls, total);
    else if (calls)
        g_string_append_printf(items, ", %" G_GUINT64_FORMAT " call%s", calls, calls == 1 ? "" : "s");
    if (isfinite(share)) {
        pl_put(items, ", ", percent(share));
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
        pl_put(text, deviation > 0 ? " +" : " ",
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
        pl_put(items, ", ", pl_quantity_text(interval.low, unit, PL_ALL_DIGITS));
        pl_put(items, "..", pl_quantity_text(interval.high, unit, PL_ALL_DIGITS));
    }
    if (any)
        put_list(text, indent, "intervals", items);
}

/* Continues the current line, and puts its evidence at @indent. */
static void put_component(GString *text, int indent, const PlComponent *component, const char *unit)
{
    const PlSpread *spread = &component->spread;
    if (component->probability != 1) {
        pl_put(text, "", percent(component->probability));
        g_string_append(text, "  ");
    }
    put_formula(text, "", &component->formula, unit);
    if (spread->absolute)
        pl_put(text, " ±", pl_quantity_text(spread->width, unit, PL_ALL_DIGITS));
    else
        pl_put(text, " ", pl_spread_text(spread, unit));
    put_quantiles(text, indent, spread, unit);
    put_intervals(text, indent, &component->formula, unit);
    for (guint i = 0; i < component->ties->len; i++) {
        const PlTie *tie = &g_array_index(component->ties, PlTie, i);
        start_line(text, indent, "rival");
        pl_put(text, " until ", pl_name_source(tie->feature));
        pl_put(text, " near ", number(tie->settled_at));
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
            pl_put(text, " ", pl_name_source(feature));
        if (feature) {
            pl_put(text, continues ? ", " : " in ", number(offset->low));
            pl_put(text, "..", number(offset->high));
        }
        pl_put(text, offset->deviation > 0 ? " +" : " ", percent(offset->deviation));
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
        start_line(text, LAW_INDENT, branch->when->len ? "when " : "otherwise");
        pl_put(text, "", pl_conditions_spelt(branch->when, pl_name_source));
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

static void put_speed(GString *text, const PlLaw *law)
{
    if (!isfinite(law->reference_loop))
        return;
    start_line(text, LAW_INDENT, "yardstick");
    pl_put(text, " ", pl_quantity_text(law->reference_loop, "ns", PL_ALL_DIGITS));
    if (isfinite(law->sensitivity))
        pl_put(text, ", sensitivity ", number(law->sensitivity));
}

static void put_law(GString *text, const PlContract *contract)
{
    const PlLaw *law = contract->law;
    /* The unit needs a line only where the parser would assume another. */
    const PlKnownMetric *metric = pl_known_metric(law->metric);
    if (metric && !g_str_equal(law->unit, metric->unit))
        start_line(text, LAW_INDENT, !*law->unit ? "unit none" : *law->unit == 'B' ? "unit B" : "unit ns");
    put_seen(text, LAW_INDENT, law->seen, law->calls, law->total_calls, NAN);
    for (guint i = 0; i < law->cases->len; i++)
        put_case(text, contract, i);

    g_autoptr(GString) fit = g_string_new(NULL);
    if (isfinite(law->heldout_error))
        pl_put(fit, ", error ", percent(law->heldout_error));
    if (isfinite(law->explained))
        pl_put(fit, ", explained ", percent(law->explained));
    if (isfinite(law->drift))
        pl_put(fit, ", drift ", percent(law->drift));
    if (contract->swing > 0)
        pl_put(fit, ", swing ", percent(contract->swing));
    put_list(text, LAW_INDENT, "fit", fit);
    put_speed(text, law);
    if (contract->is_untestable)
        start_line(text, LAW_INDENT, "untestable");
    for (guint i = 0; i < law->lookalikes->len; i++) {
        const PlLookalike *pair = &g_array_index(law->lookalikes, PlLookalike, i);
        start_line(text, LAW_INDENT, "lookalike");
        pl_put(text, " ", pl_name_source(pair->rival));
        pl_put(text, pair->identical ? " equals " : " tracks ", pl_name_source(pair->feature));
    }
    for (guint i = 0; i < law->notes->len; i++) {
        start_line(text, LAW_INDENT, "note");
        pl_put(text, " ", pl_text_source(law->notes->pdata[i]));
    }
    if (law->location) {
        start_line(text, LAW_INDENT, "source");
        pl_put(text, " ", pl_text_source(law->location));
    }
}

char *pl_contract_title(const PlContract *contract)
{
    const PlLaw *law = contract->law;
    GString *text = g_string_new(NULL);
    pl_put(text, "", pl_subject_source(law->function, law->metric));
    if (contract->kind == PL_CONTRACT_LAW || contract->kind == PL_CONTRACT_TOTALS)
        return g_string_free(g_string_append(text, contract->kind == PL_CONTRACT_LAW ? "" : " totals"),
                             FALSE);
    if (contract->level != 1) {
        pl_put(text, " p", percent(contract->level));
        g_string_truncate(text, text->len - strlen("%"));
    }
    if (contract->kind == PL_CONTRACT_SHAPE)
        put_shape(text, pl_contract_formula(contract));
    else
        put_formula(text, " <= ", pl_contract_formula(contract), law->unit);
    const GArray *when = ((const PlCase *)law->cases->pdata[0])->when;
    if (when->len)
        pl_put(text, " when ", pl_conditions_spelt(when, pl_name_source));
    return g_string_free(text, FALSE);
}

char *pl_contract_text(const PlContract *contract)
{
    GString *text = g_string_new(NULL);
    pl_put(text, "", pl_contract_title(contract));
    if (contract->kind == PL_CONTRACT_LAW)
        put_law(text, contract);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}
