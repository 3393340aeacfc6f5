#include "data/law/curve.h"

#include "data/law/predict.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

static gboolean same_input(const PlFactor *a, const PlFactor *b)
{
    return !a->other == !b->other && pl_factor_names(a, b->feature) && pl_factor_names(b, a->feature) &&
           (!b->other || pl_factor_names(a, b->other));
}

/* The input min(n, m) moves n and m together. */
static gboolean moves_with(const PlFactor *factor, const PlFactor *input)
{
    return pl_factor_names(input, factor->feature) &&
           (!factor->other || pl_factor_names(input, factor->other));
}

gboolean pl_curve_moves(const PlCurve *curve, const PlFactor *factor)
{
    return moves_with(factor, &curve->order);
}

/* Its feature is NULL if @term lacks @input. */
static PlFactor order_of(const PlTerm *term, const PlFactor *input)
{
    PlFactor order = { .other = input->other };
    for (const PlFactor *factor = term->factors; factor < term->factors + term->factor_count; factor++) {
        if (same_input(factor, input))
            order.feature = input->feature;
        if (moves_with(factor, input)) {
            order.power += factor->power;
            order.log += factor->log;
            order.base = fmax(order.base, factor->base);
        }
    }
    return order;
}

/* Any term that adds to the cost outranks one that takes from it. Among equals, the commoner case wins. */
static gboolean outranks(const PlCurvePiece *a, const PlCurvePiece *b)
{
    const double keys[][2] = {
        { a->term->coefficient > 0, b->term->coefficient > 0 },
        { a->order.base, b->order.base },
        { a->order.power, b->order.power },
        { a->order.log, b->order.log },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1];
    }
    return a->branch->share > b->branch->share;
}

static PlInterval seen_range(const PlLaw *law, const PlCase *branch, const char *feature)
{
    const PlSeen *seen = pl_case_seen(law, branch, feature);
    return seen ? (PlInterval){ seen->low, seen->high } : (PlInterval){ NAN, NAN };
}

static gboolean same_power(const PlCurvePiece *a, const PlCurvePiece *b)
{
    return a->term && b->term && (a->term->coefficient > 0) == (b->term->coefficient > 0) &&
           a->order.power == b->order.power && a->order.base == b->order.base;
}

/* A logarithm would take ages to catch up, and in a time a small one may be a cache's doing. So of n and
 * n*log2(n), the greater at the @largest input stands for both. */
static gboolean leads_formula(const PlLaw *law, const PlCurvePiece *a, const PlCurvePiece *b, double largest)
{
    if (!pl_law_is_noisy(law) || !same_power(a, b) || a->term->factor_count + b->term->factor_count > 2 ||
        !(largest > 1))
        return outranks(a, b);
    return fabs(a->term->coefficient) * pow(log2(largest), a->order.log - b->order.log) >
           fabs(b->term->coefficient);
}

/* Its term is NULL if no formula of @branch has @input. */
static PlCurvePiece piece_of(const PlLaw *law, const PlCase *branch, const PlFactor *input)
{
    PlInterval first = seen_range(law, branch, input->feature),
               second = input->other ? seen_range(law, branch, input->other) : first;
    PlInterval seen = { fmin(first.low, second.low), fmin(first.high, second.high) };
    PlCurvePiece best = { .branch = branch, .seen = seen };
    for (guint i = 0; i < branch->components->len; i++) {
        const PlComponent *component = branch->components->pdata[i];
        for (guint j = 0; j < component->formula.terms->len; j++) {
            const PlTerm *term = &g_array_index(component->formula.terms, PlTerm, j);
            PlCurvePiece piece = { branch, component, term, order_of(term, input), { -INFINITY, INFINITY },
                                   seen };
            if (piece.order.feature &&
                (!best.term || component->probability > best.component->probability ||
                 (component == best.component && leads_formula(law, &piece, &best, seen.high))))
                best = piece;
        }
    }
    return best;
}

gboolean pl_curve_is_threshold(const PlCurve *curve, const PlCondition *condition)
{
    return (condition->op == PL_OP_LE || condition->op == PL_OP_GT) && !curve->order.other &&
           g_str_equal(condition->feature, curve->order.feature);
}

static double threshold_of(const PlCondition *condition)
{
    return g_array_index(condition->values, PlFeatureValue, 0).number;
}

static gboolean has_condition(const PlCase *branch, const PlCondition *wanted)
{
    for (guint i = 0; i < branch->when->len; i++) {
        const PlCondition *own = &g_array_index(branch->when, PlCondition, i);
        gboolean same = own->op == wanted->op && g_str_equal(own->feature, wanted->feature) &&
                        own->values->len == wanted->values->len;
        for (guint j = 0; same && j < own->values->len; j++)
            same = pl_condition_lists(wanted, g_array_index(own->values, PlFeatureValue, j));
        if (same)
            return TRUE;
    }
    return FALSE;
}

/* The case for a call that is like those of the steepest case, but whose input is @x; or NULL. */
static const PlCase *case_at(const PlCurve *curve, double x)
{
    for (guint i = 0; i < curve->law->cases->len; i++) {
        const PlCase *branch = curve->law->cases->pdata[i];
        gboolean holds = TRUE;
        for (guint j = 0; holds && j < branch->when->len; j++) {
            const PlCondition *condition = &g_array_index(branch->when, PlCondition, j);
            holds = pl_curve_is_threshold(curve, condition)
                        ? (x <= threshold_of(condition)) == (condition->op == PL_OP_LE)
                        : has_condition(curve->steepest.branch, condition);
        }
        if (holds)
            return branch;
    }
    return NULL;
}

/* In rising order, and then infinity. */
static GArray *thresholds_of(const PlCurve *curve)
{
    GArray *thresholds = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < curve->law->cases->len; i++) {
        const GArray *when = ((const PlCase *)curve->law->cases->pdata[i])->when;
        for (guint j = 0; j < when->len; j++) {
            const PlCondition *condition = &g_array_index(when, PlCondition, j);
            if (pl_curve_is_threshold(curve, condition))
                g_array_append_vals(thresholds, &(double){ threshold_of(condition) }, 1);
        }
    }
    g_array_append_vals(thresholds, &(double){ INFINITY }, 1);
    gsl_sort(&g_array_index(thresholds, double, 0), 1, thresholds->len);
    return thresholds;
}

/* Goes up through the cases, and keeps the run of those with one power that has the steepest in it. */
static void find_pieces(PlCurve *curve)
{
    g_autoptr(GArray) thresholds = thresholds_of(curve);
    const double *ends = &g_array_index(thresholds, double, 0);
    gboolean has_steepest = FALSE;
    for (guint first = 0, next = 0; first < thresholds->len; first = next) {
        const PlCase *branch = case_at(curve, ends[first]);
        while (next < thresholds->len && case_at(curve, ends[next]) == branch)
            next++;
        PlCurvePiece piece = branch ? piece_of(curve->law, branch, &curve->order) : (PlCurvePiece){ 0 };
        piece.holds = (PlInterval){ first ? ends[first - 1] : -INFINITY, ends[next - 1] };
        if (!isnan(piece.seen.low))
            piece.seen = (PlInterval){ fmax(piece.seen.low, piece.holds.low),
                                       fmin(piece.seen.high, piece.holds.high) };
        if (same_power(&piece, &curve->steepest) && !(piece.seen.low > piece.seen.high)) {
            g_array_append_val(curve->pieces, piece);
            has_steepest |= branch == curve->steepest.branch;
        } else if (has_steepest) {
            return;
        } else {
            g_array_set_size(curve->pieces, 0);
        }
    }
    /* A case written by hand may never hold. */
    if (!has_steepest)
        g_array_append_val(g_array_set_size(curve->pieces, 0), curve->steepest);
}

/* Keeps @curves in order, with one for each input. */
static void offer(GArray *curves, const PlLaw *law, PlCurvePiece piece, guint most)
{
    guint place = 0;
    for (guint i = 0; i < curves->len; i++) {
        const PlCurvePiece *held = &g_array_index(curves, PlCurve, i).steepest;
        gboolean is_steeper = outranks(&piece, held);
        place += !is_steeper;
        if (!same_input(&held->order, &piece.order))
            continue;
        if (!is_steeper)
            return;
        g_array_remove_index(curves, i);
        break;
    }
    g_array_insert_vals(curves, place, &(PlCurve){ law, piece, NULL, piece.order }, 1);
    g_array_set_size(curves, MIN(curves->len, most));
}

static void offer_inputs(GArray *curves, const PlLaw *law, const PlCase *branch, const GArray *terms,
                         guint most)
{
    for (guint i = 0; i < terms->len; i++) {
        const PlTerm *term = &g_array_index(terms, PlTerm, i);
        for (guint j = 0; j < term->factor_count; j++) {
            PlCurvePiece piece = piece_of(law, branch, &term->factors[j]);
            if (piece.term)
                offer(curves, law, piece, most);
        }
    }
}

static void curve_clear(gpointer data)
{
    g_array_unref(((PlCurve *)data)->pieces);
}

GArray *pl_law_curves(const PlLaw *law, guint most)
{
    GArray *curves = g_array_new(FALSE, FALSE, sizeof(PlCurve));
    for (guint i = 0; i < law->cases->len; i++) {
        const PlCase *branch = law->cases->pdata[i];
        for (guint j = 0; j < branch->components->len; j++)
            offer_inputs(curves, law, branch,
                         ((const PlComponent *)branch->components->pdata[j])->formula.terms, most);
    }
    for (guint i = 0; i < curves->len; i++) {
        PlCurve *curve = &g_array_index(curves, PlCurve, i);
        curve->pieces = g_array_new(FALSE, FALSE, sizeof(PlCurvePiece));
        find_pieces(curve);
        for (guint j = 0; j < curve->pieces->len; j++)
            curve->order.log = MIN(curve->order.log, pl_curve_piece(curve, j)->order.log);
    }
    g_array_set_clear_func(curves, curve_clear);
    return curves;
}

const PlCurvePiece *pl_curve_piece_at(const PlCurve *curve, double x)
{
    guint index = 0;
    while (index + 1 < curve->pieces->len && x > pl_curve_piece(curve, index)->holds.high)
        index++;
    return pl_curve_piece(curve, index);
}

PlInterval pl_curve_holds(const PlCurve *curve)
{
    return (PlInterval){ pl_curve_piece(curve, 0)->holds.low,
                         pl_curve_piece_at(curve, INFINITY)->holds.high };
}

PlInterval pl_curve_seen(const PlCurve *curve)
{
    return (PlInterval){ pl_curve_piece(curve, 0)->seen.low, pl_curve_piece_at(curve, INFINITY)->seen.high };
}

typedef struct {
    const PlCurve *curve;
    double x;
} Point;

/* The middle is on a log scale where there is one. Without a range, 2 keeps every factor positive. */
static double value_at(const char *feature, const void *data)
{
    const Point *point = data;
    const PlCurve *curve = point->curve;
    if (pl_factor_names(&curve->order, feature))
        return point->x;
    PlInterval seen = seen_range(curve->law, curve->steepest.branch, feature);
    return isnan(seen.low) ? 2 : seen.low > 0 ? sqrt(seen.low) * sqrt(seen.high) : (seen.low + seen.high) / 2;
}

double pl_curve_term(const PlCurve *curve, const PlTerm *term, double x)
{
    return pl_term_value_by(term, value_at, &(Point){ curve, x });
}

double pl_curve_cost(const PlCurve *curve, const PlCurvePiece *piece, double x)
{
    const PlFormula *formula = &piece->component->formula;
    double cost = formula->intercept;
    for (guint i = 0; i < formula->terms->len; i++)
        cost += pl_curve_term(curve, &g_array_index(formula->terms, PlTerm, i), x);
    return cost;
}

double pl_curve_fixed_cost(const PlCurve *curve, const PlCurvePiece *piece)
{
    const PlFormula *formula = &piece->component->formula;
    double cost = formula->intercept;
    for (guint i = 0; i < formula->terms->len; i++) {
        /* A term that needs the input has no value without it. */
        double value = pl_curve_term(curve, &g_array_index(formula->terms, PlTerm, i), NAN);
        cost += isnan(value) ? 0 : value;
    }
    return cost;
}

gboolean pl_curve_is_general(const PlCurve *curve)
{
    if (curve->pieces->len > 1)
        return curve->pieces->len == curve->law->cases->len;
    for (guint i = 0; i < curve->law->cases->len; i++) {
        PlCurvePiece piece = piece_of(curve->law, curve->law->cases->pdata[i], &curve->order);
        if (!same_power(&piece, &curve->steepest) || piece.order.log != curve->order.log)
            return FALSE;
    }
    return TRUE;
}
