#include "data/law/growth_text.h"

#include "base/text.h"
#include "data/law/text.h"

#include <math.h>

enum { ROUGH_DIGITS = 2, SPAN_DIGITS = 3 };
/* Costs within this ratio are given as one. */
static const double ALIKE = 1.1;

static char *order_text(PlFactor order)
{
    PlTerm term = { 0 };
    if (order.power || order.log)
        term.factors[term.factor_count++] =
            (PlFactor){ order.feature, order.power, order.log, order.other, 0 };
    if (order.base)
        term.factors[term.factor_count++] = (PlFactor){ order.feature, 0, 0, order.other, order.base };
    return pl_shape_text(&term);
}

static gboolean is_whole_power(PlFactor order, int power)
{
    return order.power == power && !order.log && !order.base;
}

static char *order_name(PlFactor order)
{
    static const char *const names[] = { "constant", "linear", "quadratic", "cubic" };
    for (int power = 0; power < (int)G_N_ELEMENTS(names); power++) {
        if (is_whole_power(order, power))
            return g_strdup(names[power]);
    }
    return order_text(order);
}

static void put_order(GString *text, PlFactor order)
{
    static const char *const phrases[] = { "grows linearly with ", "grows with the square of ",
                                           "grows with the cube of " };
    for (int power = 1; power <= (int)G_N_ELEMENTS(phrases); power++) {
        if (is_whole_power(order, power)) {
            pl_put(text, phrases[power - 1], pl_input_text(&order));
            return;
        }
    }
    if (order.base == 2 && !order.power && !order.log)
        pl_put(text, "doubles with each ", pl_input_text(&order));
    else
        pl_put(text, pl_factor_rises(&order) ? "grows as " : "falls as ", order_text(order));
}

static void put_interval(GString *text, PlFactor order, const PlGrowthEvidence *evidence)
{
    if (isnan(evidence->interval.low))
        return;
    pl_put(text, order.base ? " (base " : " (power ", pl_number_text(evidence->interval.low, PL_ALL_DIGITS));
    pl_put(text, " to ", pl_number_text(evidence->interval.high, PL_ALL_DIGITS));
    g_string_append_c(text, ')');
}

/* " to tell linear from quadratic" */
static void put_question(GString *text, PlFactor order, double rival)
{
    if (order.base) {
        pl_put(text, " to confirm ", order_text(order));
        return;
    }
    PlFactor other = { order.feature, rival, 0, order.other, 0 };
    pl_put(text, " to tell ", order_name(rival > order.power ? order : other));
    pl_put(text, " from ", order_name(rival > order.power ? other : order));
}

static char *input_text(double x)
{
    return pl_number_text(x >= 10 ? round(x) : x, x == trunc(x) ? PL_ALL_DIGITS : SPAN_DIGITS);
}

static void put_span(GString *text, const char *before, PlInterval span)
{
    g_string_append(text, before);
    pl_put(text, " (", input_text(span.low));
    pl_put(text, "..", input_text(span.high));
    g_string_append_c(text, ')');
}

static void put_minor_term(GString *text, PlFactor order, PlGrowthLimit limit)
{
    if (limit == PL_LIMIT_FIXED_COST) {
        g_string_append(text, "a fixed cost is still most of the largest call");
        return;
    }
    pl_put(text, "the term in ", order_text(order));
    g_string_append(text, " is under half of the largest call");
}

static void put_doubt(GString *text, PlFactor order, const PlGrowthEvidence *evidence)
{
    g_autofree char *input = pl_input_text(&order);
    switch (evidence->limit) {
    case PL_LIMIT_FIXED_COST:
    case PL_LIMIT_MINOR_TERM:
        put_minor_term(text, order, evidence->limit);
        g_string_append_printf(text, ", so growth with %s is not settled", input);
        return;
    case PL_LIMIT_RANGE:
        put_span(g_string_append(text, input), " spans too little", evidence->span);
        break;
    case PL_LIMIT_SHORT_LEAD:
        pl_put(text, "the term in ", order_text(order));
        put_span(text, " leads over too short a span", evidence->span);
        break;
    default:
        g_string_append_printf(text, "growth with %s", input);
        put_interval(text, order, evidence);
        g_string_append(text,
                        evidence->limit == PL_LIMIT_NOISE ? " rests on too few calls" : " is too unsure");
    }
    put_question(text, order, evidence->rival);
}

/* The calls that the curve stands for, unless that is all of them. */
static void put_scope(GString *text, const PlCurve *curve)
{
    const PlCurvePiece *steepest = &curve->steepest;
    if (steepest->branch->components->len > 1) {
        pl_put(text, " in ", pl_percent_text(steepest->component->probability, ROUGH_DIGITS));
        g_string_append(text, " of calls");
    }
    if (pl_curve_is_general(curve))
        return;
    g_autoptr(GArray) others = g_array_new(FALSE, FALSE, sizeof(PlCondition));
    for (guint i = 0; i < steepest->branch->when->len; i++) {
        const PlCondition *condition = &g_array_index(steepest->branch->when, PlCondition, i);
        if (!pl_curve_is_threshold(curve, condition))
            g_array_append_vals(others, condition, 1);
    }
    g_autoptr(GString) when = g_string_new(NULL);
    pl_put(when, "", pl_conditions_text(others));
    PlInterval holds = pl_curve_holds(curve);
    for (int is_high = 0; is_high <= 1; is_high++) {
        double end = is_high ? holds.high : holds.low;
        if (isinf(end))
            continue;
        g_string_append_printf(when, "%s%s", when->len ? " and " : "", curve->order.feature);
        pl_put(when, is_high ? " <= " : " > ", pl_number_text(end, PL_ALL_DIGITS));
    }
    g_string_append_printf(text, " %s%s", when->len ? "when " : "where no other case holds", when->str);
}

/* The curve's term with no coefficient, and with only the logarithms that all its pieces have. */
static PlTerm unit_of_work(const PlCurve *curve)
{
    PlTerm unit = *curve->steepest.term;
    unit.coefficient = 1;
    for (guint i = 0; i < unit.factor_count; i++) {
        if (pl_curve_moves(curve, &unit.factors[i]))
            unit.factors[i].log = MIN(unit.factors[i].log, curve->order.log);
    }
    return unit;
}

/* "; each n costs 45ns up to about 12000, and then 70ns rising to 120ns". The first piece has the true fixed
 * cost: a later one's constant only helps its curve to fit. */
static void put_steps(GString *text, const PlCurve *curve)
{
    PlTerm unit = unit_of_work(curve);
    double fixed = pl_curve_fixed_cost(curve, pl_curve_piece(curve, 0));
    g_autoptr(GString) steps = g_string_new(NULL);
    pl_put(steps, "; each ", pl_shape_text(&unit));
    for (guint i = 0; i < curve->pieces->len; i++) {
        const PlCurvePiece *piece = pl_curve_piece(curve, i);
        gboolean is_last = i + 1 == curve->pieces->len;
        double start = i ? fmax(piece->seen.low, piece->holds.low) : piece->holds.high;
        double end = is_last ? fmax(piece->seen.high, start) : piece->holds.high;
        double first = (pl_curve_cost(curve, piece, start) - fixed) / pl_curve_term(curve, &unit, start),
               last = (pl_curve_cost(curve, piece, end) - fixed) / pl_curve_term(curve, &unit, end);
        if (!(first > 0 && last > 0 && isfinite(first + last)))
            return;
        pl_put(steps,
               !i        ? " costs "
               : is_last ? ", and then "
                         : ", then ",
               pl_quantity_text(first, curve->law->unit, ROUGH_DIGITS));
        if (fmax(first, last) > ALIKE * fmin(first, last))
            pl_put(steps, last > first ? " rising to " : " falling to ",
                   pl_quantity_text(last, curve->law->unit, ROUGH_DIGITS));
        if (!is_last)
            pl_put(steps, " up to about ", pl_number_text(end, ROUGH_DIGITS));
    }
    g_string_append(text, steps->str);
}

char *pl_growth_text(const PlCurve *curve, const PlGrowthEvidence *evidence)
{
    GString *text = g_string_new(NULL);
    gboolean adds = curve->steepest.term->coefficient > 0;
    if (!adds) {
        pl_put(text, pl_factor_rises(&curve->order) ? "falls as " : "levels off as ",
               pl_input_text(&curve->order));
        g_string_append(text, " rises");
    } else if (evidence->is_settled) {
        put_order(text, curve->order);
        if (!evidence->is_certain)
            put_interval(text, curve->order, evidence);
    } else {
        put_doubt(text, curve->order, evidence);
    }
    put_scope(text, curve);
    if (evidence->is_settled && evidence->limit >= PL_LIMIT_MINOR_TERM)
        put_minor_term(g_string_append(text, ", but "), curve->order, evidence->limit);
    if (!evidence->is_settled && isfinite(evidence->larger)) {
        pl_put(text, "; record ", pl_input_text(&curve->order));
        pl_put(text, " up to ", pl_number_text(evidence->larger, ROUGH_DIGITS));
    }
    if (adds && curve->pieces->len > 1 && curve->order.power > 0)
        put_steps(text, curve);
    return g_string_free(text, FALSE);
}
