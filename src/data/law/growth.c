#include "data/law/growth.h"

#include "data/law/growth_text.h"
#include "data/law/text.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { MOST_FEATURES = 3, WALK_STEPS = 48, MOST_DOUBLINGS = 40, BASE_DIGITS = 3 };
/* Ratios of inputs: the most that is measured, and enough to settle a whole power. */
static const double WIDEST_SPAN = 64, AMPLE_SPAN = 16, FAR_LARGER = 2;
/* A cache can multiply a time by this much with no change in the work done. */
static const double CACHE_FACTOR = 2;
/* An interval of powers that is wider than this chooses none, though it may hold only one that is whole. */
static const double WIDEST_SETTLED = 1.25;
static const double UPPER_LEVEL = 0.975, ROUNDING_SLACK = 1e-6;

/* Slopes are taken against log(x) or, for an exponential, against log(base^x), in which its power is 1. */
static double position_of(const PlCurve *curve, double x)
{
    return curve->order.base ? x * log(curve->order.base) : log(x);
}

static double input_at(const PlCurve *curve, double position)
{
    return curve->order.base ? position / log(curve->order.base) : exp(position);
}

static double width_of(const PlCurve *curve, PlInterval inputs)
{
    return position_of(curve, inputs.high) - position_of(curve, inputs.low);
}

/* A log scale has no 0, so a count starts at 1. */
static PlInterval measurable(const PlCurve *curve, PlInterval seen)
{
    if (!curve->order.base && seen.low <= 0)
        seen.low = seen.high > 1 ? 1 : seen.high / WIDEST_SPAN;
    return seen;
}

static double cost_at(const PlCurve *curve, double x)
{
    return pl_curve_cost(curve, pl_curve_piece_at(curve, x), x);
}

static gboolean term_leads(const PlCurve *curve, double x)
{
    double cost = cost_at(curve, x);
    return cost > 0 && pl_curve_term(curve, pl_curve_piece_at(curve, x)->term, x) >= cost / 2;
}

/* Walks from the end of @seen where the term is greatest, for as long as the term leads. If it never does,
 * the walk goes on regardless, to show the slope that the calls do have. */
static void find_span(const PlCurve *curve, PlInterval seen, PlGrowthEvidence *evidence)
{
    gboolean rises = pl_factor_rises(&curve->order);
    double start = rises ? seen.high : seen.low, end = start;
    double stride = (rises ? -1 : 1) * log(WIDEST_SPAN) / WALK_STEPS;
    gboolean leads = term_leads(curve, start);
    for (int step = 1; step <= WALK_STEPS && evidence->limit == PL_LIMIT_NONE; step++) {
        double wanted = input_at(curve, position_of(curve, start) + step * stride);
        double x = CLAMP(wanted, seen.low, seen.high);
        gboolean goes_on = leads ? term_leads(curve, x) : cost_at(curve, x) > 0;
        end = goes_on ? x : end;
        evidence->limit = !goes_on ? PL_LIMIT_SHORT_LEAD : x != wanted ? PL_LIMIT_RANGE : PL_LIMIT_NONE;
    }
    evidence->span = (PlInterval){ fmin(start, end), fmax(start, end) };
    if (!leads)
        evidence->limit =
            pl_curve_piece_at(curve, start)->component->formula.intercept > cost_at(curve, start) / 2
                ? PL_LIMIT_FIXED_COST
                : PL_LIMIT_MINOR_TERM;
}

/* Half the 95% interval of the rise in log(cost) over @span, for a straight line through the calls in it.
 * They are taken to lie evenly on a log scale, where their variance is a twelfth of the width squared. */
static double noise_in_rise(const PlCurve *curve, PlInterval span)
{
    double calls = 0, scatter = 0;
    for (guint i = 0; i < curve->pieces->len; i++) {
        const PlCurvePiece *piece = pl_curve_piece(curve, i);
        PlInterval seen = measurable(curve, piece->seen),
                   shared = { fmax(seen.low, span.low), fmin(seen.high, span.high) };
        if (!(shared.low < shared.high))
            continue;
        const PlSpread *spread = &piece->component->spread;
        double unit = spread->absolute ? fabs(pl_curve_cost(curve, piece, shared.low)) : 1;
        scatter = fmax(scatter, log1p(spread->width / unit));
        calls += (double)piece->branch->calls * piece->component->probability * width_of(curve, shared) /
                 width_of(curve, seen);
    }
    return calls > 0 ? gsl_cdf_tdist_Pinv(UPPER_LEVEL, fmax(calls - 2, 1)) * scatter * sqrt(12 / calls) : 0;
}

static gboolean is_exact(const PlCurve *curve)
{
    for (guint i = 0; i < curve->pieces->len; i++) {
        if (pl_curve_piece(curve, i)->component->spread.width > 0)
            return FALSE;
    }
    return TRUE;
}

/* The powers that the calls allow, rounded outwards to tenths; NAN if there is no slope to measure. */
static PlInterval measure_power(const PlCurve *curve, double stated, PlGrowthEvidence *evidence)
{
    PlInterval span = evidence->span;
    double rise = log(cost_at(curve, span.high) / cost_at(curve, span.low)), width = width_of(curve, span);
    double noise = noise_in_rise(curve, span);
    double margin = evidence->is_certain ? 0 : noise + (pl_law_is_noisy(curve->law) ? log(CACHE_FACTOR) : 0);
    if (noise > log(CACHE_FACTOR) && evidence->limit == PL_LIMIT_NONE)
        evidence->limit = PL_LIMIT_NOISE;
    double low = floor(10 * (rise - margin) / width + ROUNDING_SLACK) / 10,
           high = ceil(10 * (rise + margin) / width - ROUNDING_SLACK) / 10;
    return isfinite(high - low) ? (PlInterval){ fmin(low, stated), fmax(high, stated) }
                                : (PlInterval){ NAN, NAN };
}

/* An input that would give the term an ample span to lead over, unless its case ends first. */
static double larger_input(const PlCurve *curve, const PlGrowthEvidence *evidence)
{
    gboolean rises = pl_factor_rises(&curve->order);
    if (evidence->limit <= PL_LIMIT_NOISE || (!rises && evidence->limit != PL_LIMIT_RANGE))
        return NAN;
    double top = position_of(curve, evidence->span.high),
           start = evidence->limit >= PL_LIMIT_MINOR_TERM ? top : position_of(curve, evidence->span.low);
    for (int i = 0; i < MOST_DOUBLINGS && !term_leads(curve, input_at(curve, start)); i++)
        start += G_LN2;
    double larger = input_at(curve, fmax(start + log(AMPLE_SPAN), top + G_LN2));
    return term_leads(curve, input_at(curve, start)) && larger < pl_curve_holds(curve).high ? larger : NAN;
}

static PlInterval as_bases(PlInterval powers, double base)
{
    double low = pl_round_digits(pow(base, powers.low), BASE_DIGITS),
           high = pl_round_digits(pow(base, powers.high), BASE_DIGITS);
    return isfinite(high) ? (PlInterval){ fmin(low, base), fmax(high, base) } : (PlInterval){ NAN, NAN };
}

/* Whether the curve ends at a threshold, or another case has far larger inputs and a term of its own for
 * them. The threshold may be on a second feature that grows along with the first. */
static gboolean is_outgrown(const PlCurve *curve)
{
    const char *feature = curve->order.feature;
    double far = FAR_LARGER * fabs(pl_curve_seen(curve).high);
    for (guint i = 0; !curve->order.other && i < curve->law->cases->len; i++) {
        const PlCase *branch = curve->law->cases->pdata[i];
        const PlSeen *seen = pl_seen_find(branch->seen, feature);
        for (guint k = 0; seen && seen->high > far && k < branch->components->len; k++)
            if (pl_formula_names(&((const PlComponent *)branch->components->pdata[k])->formula, feature))
                return TRUE;
    }
    return isfinite(pl_curve_holds(curve).high);
}

static PlGrowth growth_along(const PlCurve *curve)
{
    PlFactor order = curve->order;
    PlInterval seen = measurable(curve, pl_curve_seen(curve));
    PlGrowthEvidence evidence = { .interval = { NAN, NAN },
                                  .is_settled = TRUE,
                                  .is_certain = isnan(seen.high - seen.low) || is_exact(curve),
                                  .larger = NAN };
    double stated = curve->order.base ? 1 : curve->order.power;
    if (!(curve->steepest.term->coefficient > 0)) {
        /* A term that is taken away gives the cost no power of its own. */
        order = (PlFactor){ .feature = curve->order.feature, .other = curve->order.other };
    } else if (isnan(seen.high - seen.low)) {
        evidence.interval = (PlInterval){ stated, stated };
    } else {
        find_span(curve, seen, &evidence);
        evidence.interval = measure_power(curve, stated, &evidence);
        double above = floor(stated) + 1, below = ceil(stated) - 1;
        gboolean is_vague = evidence.interval.high - evidence.interval.low > WIDEST_SETTLED,
                 reaches_above = is_vague || !(evidence.interval.high < above),
                 reaches_below = is_vague || !(evidence.interval.low > below);
        evidence.is_settled =
            evidence.is_certain || (evidence.limit < PL_LIMIT_MINOR_TERM && !reaches_above && !reaches_below);
        /* If it reaches both, the question is most often whether the cost is linear or quadratic. */
        evidence.rival = reaches_above && (!reaches_below || (stated >= 0 && stated < 2)) ? above : below;
        evidence.larger = larger_input(curve, &evidence);
    }
    if (order.base)
        evidence.interval = as_bases(evidence.interval, order.base);
    return (PlGrowth){ order, evidence.interval, evidence.is_settled, pl_growth_text(curve, &evidence),
                       is_outgrown(curve) };
}

static void growth_clear(gpointer data)
{
    g_free(((PlGrowth *)data)->text);
}

GArray *pl_law_growth(const PlLaw *law)
{
    g_autoptr(GArray) curves = pl_law_curves(law, MOST_FEATURES);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(PlGrowth));
    g_array_set_clear_func(all, growth_clear);
    for (guint i = 0; i < curves->len; i++) {
        PlGrowth growth = growth_along(&g_array_index(curves, PlCurve, i));
        g_array_append_val(all, growth);
    }
    return all;
}
