#include "analysis/infer/diagnose/rivals.h"

#include "analysis/infer/estimate/coefficients.h"
#include "analysis/infer/search/neighbours.h"
#include "data/law/evaluate.h"
#include "data/law/text.h"

#include <math.h>
#include <string.h>

enum { MOST_RIVALS = 3, RIVAL_CANDIDATES = 8, MOST_DOUBLINGS = 6, MOST_TIE_CALLS = 2000, TIE_SHAPES = 11 };
/* A rival ties if it loses by less than this: odds of 20 to 1. */
static const double TIE_NATS = 3;
/* Calls settle a tie where the rivals differ by this much, and by two sigmas. */
static const double TELLING_GAP = 0.2;
static const double LEAST_CUT_AGREEMENT = 0.99;

/* The calls of mode @k, thinned evenly to at most MOST_TIE_CALLS. */
static PlSubset *calls_of_mode(PlSubset *subset, const PlModel *model, int k)
{
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, model);
    g_autofree guint8 *chosen = g_new(guint8, subset->size);
    size_t stride = 1 + (size_t)((double)subset->size * model->modes[k].probability) / MOST_TIE_CALLS,
           count = 0;
    for (size_t i = 0; i < subset->size; i++)
        chosen[i] = pl_posterior_mode(posterior, model, i) == k && count++ % stride == 0;
    return pl_subset_part(subset, chosen, TRUE);
}

/* Fits @variant into @out, and returns by how many nats it is less likely than @chosen. */
static double handicap(PlSubset *subset, const PlModel *chosen, PlMode variant, PlModel *out)
{
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, chosen);
    variant.through_zero = FALSE;
    if (!pl_subset_allows_mode(subset, &variant) ||
        !pl_guess_coefficients(subset, posterior, chosen->modes[0].sigma, &variant))
        return INFINITY;
    *out = pl_fit_formula(subset, &variant);
    for (int i = 0; i <= variant.count; i++) {
        if (out->modes[0].coefficients[i] < 0 && chosen->modes[0].coefficients[i] >= 0)
            return INFINITY;
    }
    return out->score - out->penalty - (chosen->score - chosen->penalty);
}

/* The least value of @feature past those seen at which two modes clearly differ, or NAN. */
static double parting_point(PlSubset *subset, const PlMode *a, const PlMode *b, int feature)
{
    const PlSubsetColumn *values = pl_subset_values(subset, feature);
    const PlBinnedFeature *binned = &subset->dataset->features[feature];
    if (2 * values->high < binned->tops[binned->bin_count - 1]) /* Larger calls are of another case. */
        return NAN;
    for (int doublings = 1; doublings <= MOST_DOUBLINGS; doublings++) {
        double x = pl_round_digits(ldexp(values->high, doublings), 1);
        double ratio =
            pl_subset_median_at(subset, a, feature, x) / pl_subset_median_at(subset, b, feature, x);
        if (!(fabs(log(ratio)) < fmax(TELLING_GAP, 2 * a->sigma)))
            return x;
    }
    return NAN;
}

static void add_best_tie(PlSubset *subset, const PlModel *chosen, int term, int index, PlComponent *component)
{
    const PlMode *mode = &chosen->modes[0];
    PlPower power = mode->terms[term].powers[index];
    PlModel best = { 0 }, rival = { 0 };
    double least = TIE_NATS, own_power = pl_product_power(&mode->terms[term], power.feature);
    for (int shape = 0; shape < TIE_SHAPES; shape++) {
        PlMode variant = *mode;
        variant.terms[term].powers[index] = (PlPower){ .feature = power.feature, .shape = shape };
        gboolean is_near = shape != power.shape && fabs(pl_shapes[shape].power - own_power) <= 1;
        double nats = is_near ? handicap(subset, chosen, variant, &rival) : INFINITY;
        best = nats < least ? rival : best;
        least = fmin(least, nats);
    }
    double settled_at = best.count ? parting_point(subset, mode, &best.modes[0], power.feature) : NAN;
    if (!(settled_at > 0))
        return;
    PlInterval intervals[1 + PL_MAX_TERMS] = { 0 };
    pl_round_coefficients(subset, &best.modes[0], intervals);
    PlTie *tie =
        pl_component_add_tie(component, subset->dataset->features[power.feature].column->name, settled_at);
    pl_mode_to_formula(subset->dataset, &best.modes[0], &tie->rival);
}

static void add_ties(PlSubset *subset, const PlModel *model, PlCase *branch)
{
    for (int k = 0; k < model->count; k++) {
        g_autoptr(PlSubset) part = model->modes[k].count ? calls_of_mode(subset, model, k) : NULL;
        if (!part || part->size < 2)
            continue;
        PlModel chosen = pl_fit_formula(part, &model->modes[k]);
        for (int term = 0; term < chosen.modes[0].count; term++) {
            for (int index = 0; index < chosen.modes[0].terms[term].count; index++)
                add_best_tie(part, &chosen, term, index, branch->components->pdata[k]);
        }
    }
}

void pl_find_ties(const GArray *fits)
{
    for (guint i = 0; i < fits->len; i++) {
        const PlCaseFit *fit = &g_array_index(fits, PlCaseFit, i);
        add_ties(fit->subset, &fit->model, fit->branch);
    }
}

static PlMode with_feature(PlMode mode, int feature, int replacement)
{
    for (int i = 0; i < mode.count; i++) {
        for (int j = 0; j < mode.terms[i].count; j++) {
            PlPower *factor = &mode.terms[i].powers[j];
            if (factor->feature == feature)
                factor->feature = replacement;
            else if (factor->shape == PL_SHAPE_MIN && factor->other == feature)
                factor->other = replacement;
        }
    }
    return mode;
}

/* Whether @rival would do as well in every formula that has @feature. */
static gboolean serves_as_well(const GPtrArray *leaves, int feature, int rival)
{
    for (guint i = 0; i < leaves->len; i++) {
        PlLeaf *leaf = leaves->pdata[i];
        for (int k = 0; k < leaf->model.count; k++) {
            PlModel chosen = pl_model_of(&leaf->model.modes[k]), variant;
            if (!pl_model_uses(&chosen, feature))
                continue;
            g_autoptr(PlSubset) part = calls_of_mode(leaf->subset, &leaf->model, k);
            if (part->size < 2 || pl_model_uses(&leaf->model, rival))
                return FALSE;
            chosen = pl_fit_formula(part, &chosen.modes[0]);
            if (handicap(part, &chosen, with_feature(chosen.modes[0], feature, rival), &variant) >= TIE_NATS)
                return FALSE;
        }
    }
    return TRUE;
}

/* That distance(a,b) could stand in for b is algebra, and no news. */
static gboolean is_derived(const PlColumn *rival, const PlColumn *feature)
{
    const char *const *ends = rival->descriptor.ends;
    return g_strcmp0(ends[0], feature->name) == 0 || g_strcmp0(ends[1], feature->name) == 0;
}

/* One field, reached by two paths; or a sweep's value, and the argument that holds it. */
static gboolean is_alias(const PlColumn *rival, const PlColumn *feature, gboolean is_equal)
{
    return feature->descriptor.is_per_run
               ? is_equal && rival->descriptor.is_per_run
               : feature->descriptor.member && rival->descriptor.member == feature->descriptor.member;
}

static void add_collinear(const PlDataset *dataset, const PlBinnedFeature *feature, guint limit, PlLaw *law)
{
    for (gboolean wants_equal = TRUE; wants_equal >= FALSE; wants_equal--) {
        for (guint i = 0; i < feature->collinear->len && law->lookalikes->len < limit; i++) {
            const PlColumn *own = feature->column, *rival = feature->collinear->pdata[i];
            gboolean is_equal =
                memcmp(own->values, rival->values, dataset->calls->rows * sizeof(double)) == 0;
            if (is_equal == wants_equal && !is_alias(rival, own, is_equal) && !is_derived(rival, own))
                pl_law_add_lookalike(law, own->name, rival->name, is_equal);
        }
    }
}

static void add_formula_rivals(const GPtrArray *leaves, PlLeaf *leaf, int feature, guint limit, PlLaw *law)
{
    PlSubset *subset = leaf->subset;
    g_autofree double *ranks = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++)
        ranks[i] = subset->dataset->features[feature].bins[subset->slots[i]];
    int rivals[RIVAL_CANDIDATES], count = pl_scan_trends(subset, ranks, rivals, RIVAL_CANDIDATES);
    for (int i = 0; i < count && law->lookalikes->len < limit; i++) {
        const PlColumn *own = subset->dataset->features[feature].column,
                       *rival = subset->dataset->features[rivals[i]].column;
        if (rival != own && !is_derived(rival, own) && serves_as_well(leaves, feature, rivals[i]))
            pl_law_add_lookalike(law, own->name, rival->name, FALSE);
    }
}

/* Features that divide the calls just as @rule does. */
static void add_condition_rivals(const PlDataset *dataset, const PlRule *rule, guint limit, PlLaw *law)
{
    g_autoptr(PlSubset) subset = pl_subset_of_dataset(dataset);
    const PlBinnedFeature *feature = &dataset->features[rule->feature];
    g_autofree double *inside = g_new0(double, subset->size);
    double count = 0;
    g_autofree guint8 *members = pl_domain_members(&(PlDomain){ 1, { *rule } }, subset);
    for (size_t i = 0; i < subset->size; i++)
        count += inside[i] = members[i];
    g_autoptr(GArray) cuts = pl_scan_cuts(subset, inside, NULL);
    for (guint c = 0; c < MIN(cuts->len, RIVAL_CANDIDATES) && law->lookalikes->len < limit; c++) {
        PlCutpoint *cut = &g_array_index(cuts, PlCutpoint, c);
        /* Fields behind one pointer all go missing together, which surprises nobody. */
        if (cut->feature == rule->feature || pl_cutpoint_by_presence(cut))
            continue;
        pl_scan_sharpen(subset, inside, NULL, cut);
        double differing = (double)pl_cutpoint_differences(cut, subset, members), n = (double)subset->size;
        if (fmin(differing, n - differing) <= (1 - LEAST_CUT_AGREEMENT) * fmin(count, n - count))
            pl_law_add_lookalike(law, feature->column->name, dataset->features[cut->feature].column->name,
                                 FALSE);
    }
}

void pl_find_lookalikes(const PlDataset *dataset, const GPtrArray *leaves, PlLaw *law)
{
    for (int feature = 0; feature < dataset->feature_count; feature++) {
        PlLeaf *user = NULL;
        const PlRule *rule = NULL;
        for (guint i = 0; i < leaves->len; i++) {
            PlLeaf *leaf = leaves->pdata[i];
            if (pl_model_uses(&leaf->model, feature) && (!user || leaf->subset->mass > user->subset->mass))
                user = leaf;
            rule = rule ? rule : pl_domain_rule(&leaf->domain, feature);
        }
        guint limit = law->lookalikes->len + MOST_RIVALS;
        if (user || (rule && !dataset->features[feature].has_gaps))
            add_collinear(dataset, &dataset->features[feature], limit, law);
        if (user)
            add_formula_rivals(leaves, user, feature, limit, law);
        else if (rule)
            add_condition_rivals(dataset, rule, limit, law);
    }
}
