#include "analysis/infer/search/scan.h"

#include "analysis/stats/kernels.h"
#include "data/law/text.h"

#include <float.h>
#include <math.h>

enum { LEAST_SIDE_ROWS = 6, LEAST_SIDE_ROWS_OF_FEW = 3, FEW_ROWS = 40, LEAST_SLOPE_ROWS = 20 };
static const double LEAST_TREND_NATS = 2, STEP_HANDICAP_NATS = 2, LEAST_ERROR_SHARE = 1e-4;
/* Evidence from a feature that moves with time counts for less, so that counters crowd no other out. */
static const double DRIFT_DISCOUNT = 0.5;
/* A simpler feature is tried too if it has this share of the best one's correlation. */
static const double NEARLY_AS_GOOD = 0.9;

typedef struct {
    PlSubset *subset;
    PlSums *rows;
    gboolean by_preference;
    int least_rows;
} BinScan;

static void scan_clear(BinScan *scan)
{
    g_free(scan->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BinScan, scan_clear)

static BinScan scan_of(PlSubset *subset, const double *target, const double *covariate,
                       gboolean by_preference)
{
    size_t n = subset->size;
    BinScan scan = { subset, g_new(PlSums, n), by_preference,
                     n < FEW_ROWS ? LEAST_SIDE_ROWS_OF_FEW : LEAST_SIDE_ROWS };
    double target_mean = by_preference ? 0 : pl_dot(target, subset->weights, n) / subset->mass;
    double covariate_mean = covariate ? pl_dot(covariate, subset->weights, n) / subset->mass : 0;
    for (size_t i = 0; i < n; i++) {
        double w = subset->weights[i], r = target[i] - target_mean,
               h = covariate ? covariate[i] - covariate_mean : 0;
        scan.rows[i] = (PlSums){ { w, w * r, w * r * r, w * h, w * h * h, w * h * r, 1 } };
    }
    return scan;
}

static inline PlSums plus(PlSums a, float sign, PlSums b)
{
    for (int lane = 0; lane < PL_SUM_LANES; lane++)
        a.of[lane] += sign * b.of[lane];
    return a;
}

/* The part of the target's sum of squares that a line accounts for. */
static inline double fitted_squares(const PlSums *sums)
{
    const float *s = sums->of;
    if (s[PL_SUM_W] <= 0)
        return 0;
    double mean = s[PL_SUM_R] / s[PL_SUM_W], squares = mean * s[PL_SUM_R];
    if (s[PL_SUM_HH] <= 0 || s[PL_SUM_ROWS] < LEAST_SLOPE_ROWS)
        return squares;
    double spread = s[PL_SUM_HH] - s[PL_SUM_H] * s[PL_SUM_H] / s[PL_SUM_W],
           cross = s[PL_SUM_HR] - mean * s[PL_SUM_H];
    return spread > 1e-3 * s[PL_SUM_HH] ? squares + cross * cross / spread : squares;
}

/* What parting @left from the rest of @all achieves; negative if a side is too small. */
static inline double merit(const BinScan *scan, PlSums left, const PlSums *all, int least_rows)
{
    PlSums right = plus(*all, -1, left);
    if (MIN(left.of[PL_SUM_ROWS], right.of[PL_SUM_ROWS]) < (float)least_rows)
        return -1;
    if (scan->by_preference)
        return fabsf(left.of[PL_SUM_R] - right.of[PL_SUM_R]) / 2;
    return fitted_squares(&left) + fitted_squares(&right);
}

static double merit_in_nats(const BinScan *scan, double achieved, const PlSums *all)
{
    if (scan->by_preference || achieved < 0)
        return achieved;
    double total = all->of[PL_SUM_RR], least = LEAST_ERROR_SHARE * total + FLT_MIN;
    return all->of[PL_SUM_W] / 2 *
           log(fmax(total - fitted_squares(all), least) / fmax(total - achieved, least));
}

/* One feature's bins, and those of them that hold calls in which it is present. */
typedef struct {
    PlSums bins[PL_FEATURE_BINS], present;
    int used[PL_FEATURE_BINS], count;
    PlBins used_set;
} Histogram;

static void fill_histogram(const BinScan *scan, const PlBinnedFeature *feature, Histogram *histogram)
{
    *histogram = (Histogram){ 0 };
    pl_histogram(histogram->bins, feature->bins, scan->subset->slots, scan->rows, scan->subset->size);
    for (int bin = 0; bin < feature->bin_count; bin++) {
        if (histogram->bins[bin].of[PL_SUM_ROWS] == 0)
            continue;
        histogram->used[histogram->count++] = bin;
        histogram->used_set |= PL_BIN(bin);
        histogram->present = plus(histogram->present, 1, histogram->bins[bin]);
    }
}

static void sort_bins_by_mean(Histogram *histogram)
{
    for (int i = 1; i < histogram->count; i++) {
        int bin = histogram->used[i], place = i;
        const float *own = histogram->bins[bin].of;
        for (; place > 0; place--) {
            const float *other = histogram->bins[histogram->used[place - 1]].of;
            if (other[PL_SUM_R] * own[PL_SUM_W] <= own[PL_SUM_R] * other[PL_SUM_W])
                break;
            histogram->used[place] = histogram->used[place - 1];
        }
        histogram->used[place] = bin;
    }
}

/* The best of the cuts into the first bins and the rest, and of those that set one value apart. */
static double best_present_cut(const BinScan *scan, const PlBinnedFeature *feature,
                               const Histogram *histogram, gboolean try_single_values, PlCutpoint *cut)
{
    gboolean is_label = feature->column->labels != NULL;
    PlSums left = { 0 };
    PlBins left_set = 0;
    double best = -1;
    for (int i = 0; i < histogram->count; i++) {
        int bin = histogram->used[i];
        left = plus(left, 1, histogram->bins[bin]);
        left_set |= is_label ? PL_BIN(bin) : PL_BIN(bin + 1) - 1;
        double achieved = merit(scan, left, &histogram->present, scan->least_rows);
        if (achieved > best) {
            best = achieved;
            cut->left = left_set;
            cut->threshold = feature->tops[bin];
        }
        if (!try_single_values || i == 0 || i == histogram->count - 1)
            continue;
        achieved = merit(scan, histogram->bins[bin], &histogram->present, scan->least_rows);
        if (achieved > best) {
            best = achieved;
            cut->left = PL_BIN(bin);
        }
    }
    cut->right = (is_label ? histogram->used_set : PL_PRESENT_BINS) & ~cut->left;
    if (!feature->discrete)
        cut->left = cut->right = PL_PRESENT_BINS;
    return merit_in_nats(scan, best, &histogram->present);
}

static gboolean is_banned(const PlSubset *subset, int feature)
{
    return subset->banned && subset->banned[feature];
}

static gboolean best_cut(const BinScan *scan, int index, PlCutpoint *cut)
{
    const PlBinnedFeature *feature = &scan->subset->dataset->features[index];
    if (is_banned(scan->subset, index))
        return FALSE;
    Histogram histogram;
    fill_histogram(scan, feature, &histogram);
    if (!histogram.count)
        return FALSE;
    if (feature->column->labels)
        sort_bins_by_mean(&histogram);
    *cut = (PlCutpoint){ .feature = index,
                         .penalty = pl_feature_penalty(scan->subset->dataset, index, scan->subset->mass) };
    double choices = feature->column->labels ? G_LN2 * (histogram.count - 1) : log(histogram.count);
    double nats = best_present_cut(scan, feature, &histogram, feature->has_names, cut);

    const PlSums *missing = &histogram.bins[PL_MISSING_BIN];
    if (missing->of[PL_SUM_ROWS] > 0) {
        /* Nothing else can be asked of a feature until its gaps are set apart, so what it explains where it
         * is present speaks for that cut too. */
        PlSums all = plus(histogram.present, 1, *missing);
        nats = merit_in_nats(scan, merit(scan, *missing, &all, 1), &all) +
               (scan->by_preference ? 0 : fmax(nats - choices, 0));
        cut->left = PL_BIN(PL_MISSING_BIN);
        cut->right = PL_PRESENT_BINS;
    } else {
        cut->penalty += choices;
    }
    cut->gain = nats * (scan->by_preference ? 1 : 1 - DRIFT_DISCOUNT * feature->drift_share) - cut->penalty;
    return nats > 0;
}

static double trend_nats(const BinScan *scan, const PlBinnedFeature *feature)
{
    Histogram histogram;
    fill_histogram(scan, feature, &histogram);
    if (histogram.count < 2 || histogram.bins[PL_MISSING_BIN].of[PL_SUM_ROWS] > 0)
        return 0;
    double mass = histogram.present.of[PL_SUM_W], below = 0, cross = 0, spread = 0;
    for (int i = 0; i < histogram.count; i++) {
        const float *sums = histogram.bins[histogram.used[i]].of;
        double rank = (below + sums[PL_SUM_W] / 2) / mass - 0.5;
        below += sums[PL_SUM_W];
        cross += rank * sums[PL_SUM_R];
        spread += rank * rank * sums[PL_SUM_W];
    }
    PlCutpoint cut = { 0 };
    double step = best_present_cut(scan, feature, &histogram, FALSE, &cut) - STEP_HANDICAP_NATS;
    double line = spread > 0 ? merit_in_nats(scan, cross * cross / spread, &histogram.present) : 0;
    return (fmax(step, line) - pl_category_penalty(feature, mass)) *
           (1 - DRIFT_DISCOUNT * feature->drift_share);
}

int pl_scan_trends(PlSubset *subset, const double *target, int *features, int limit)
{
    const PlDataset *dataset = subset->dataset;
    g_auto(BinScan) scan = scan_of(subset, target, NULL, FALSE);
    g_autofree double *nats = g_new0(double, dataset->feature_count);
    double most = 0;
    for (int i = 0; i < dataset->feature_count; i++) {
        const PlBinnedFeature *feature = &dataset->features[i];
        nats[i] = feature->column->labels || feature->is_code || is_banned(subset, i)
                      ? 0
                      : trend_nats(&scan, feature);
        most = fmax(most, nats[i]);
    }
    double least = fmin(LEAST_TREND_NATS, subset->mass / FEW_ROWS);
    int count = 0;
    for (int i = 0; i < dataset->feature_count && !count && most > least; i++) {
        if (expm1(-2 * nats[i] / subset->mass) <= NEARLY_AS_GOOD * expm1(-2 * most / subset->mass)) {
            features[count++] = i;
            nats[i] = 0;
        }
    }
    while (count && count < limit) {
        int best = 0;
        for (int i = 1; i < dataset->feature_count; i++)
            best = nats[i] > nats[best] ? i : best;
        if (nats[best] <= least)
            break;
        features[count++] = best;
        nats[best] = 0;
    }
    return count;
}

static int by_falling_gain(gconstpointer left, gconstpointer right)
{
    const PlCutpoint *a = left, *b = right;
    return (a->gain < b->gain) - (a->gain > b->gain);
}

GArray *pl_scan_cuts(PlSubset *subset, const double *target, const double *covariate)
{
    g_auto(BinScan) scan = scan_of(subset, target, covariate, FALSE);
    GArray *cuts = g_array_new(FALSE, FALSE, sizeof(PlCutpoint));
    for (int i = 0; i < subset->dataset->feature_count; i++) {
        PlCutpoint cut;
        if (best_cut(&scan, i, &cut))
            g_array_append_val(cuts, cut);
    }
    g_array_sort(cuts, by_falling_gain); /* It is stable, so the simplest of equals stays first. */
    return cuts;
}

/* Tries a threshold between every two neighbouring values, not only between bins. */
static void sharpen(const BinScan *scan, PlCutpoint *cut)
{
    PlSubset *subset = scan->subset;
    if (cut->left != cut->right)
        return;
    const PlBinnedFeature *feature = &subset->dataset->features[cut->feature];
    const double *x = pl_subset_values(subset, cut->feature)->shaped[PL_SHAPE_LINEAR];
    g_autofree guint32 *places = g_new0(guint32, subset->dataset->sample.size);
    PlSums all = { 0 }, left = { 0 };
    for (size_t i = 0; i < subset->size; i++) {
        places[subset->slots[i]] = i + 1;
        all = plus(all, 1, scan->rows[i]);
    }
    double best = -1, last = NAN, below = NAN, above = NAN;
    for (size_t rank = 0; rank < feature->present; rank++) {
        if (!places[feature->order[rank]])
            continue;
        size_t i = places[feature->order[rank]] - 1;
        double achieved = x[i] > last ? merit(scan, left, &all, scan->least_rows) : -1;
        if (achieved > best) {
            best = achieved;
            below = last;
            above = x[i];
        }
        left = plus(left, 1, scan->rows[i]);
        last = x[i];
    }
    if (best >= 0)
        cut->threshold = pl_round_threshold(feature->column, below, above);
}

void pl_scan_sharpen(PlSubset *subset, const double *target, const double *covariate, PlCutpoint *cut)
{
    g_auto(BinScan) scan = scan_of(subset, target, covariate, FALSE);
    sharpen(&scan, cut);
}

gboolean pl_scan_preference(PlSubset *subset, const double *preference, int feature, PlCutpoint *cut)
{
    g_auto(BinScan) scan = scan_of(subset, preference, NULL, TRUE);
    gboolean found = FALSE;
    for (int i = 0; i < subset->dataset->feature_count; i++) {
        PlCutpoint other;
        if ((feature == PL_ANY_FEATURE || feature == i) && best_cut(&scan, i, &other) &&
            (!found || other.gain > cut->gain)) {
            *cut = other;
            found = TRUE;
        }
    }
    if (found)
        sharpen(&scan, cut);
    return found;
}

gboolean pl_scan_sides(PlSubset *subset, const guint8 *sides, int feature, PlCutpoint *cut)
{
    g_autofree double *preference = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++)
        preference[i] = sides[i] ? 1 : -1;
    return pl_scan_preference(subset, preference, feature, cut);
}

gboolean pl_cutpoint_by_presence(const PlCutpoint *cut)
{
    return cut->left == PL_BIN(PL_MISSING_BIN);
}

guint8 *pl_cutpoint_sides(const PlCutpoint *cut, PlSubset *subset)
{
    const PlBinnedFeature *feature = &subset->dataset->features[cut->feature];
    guint8 *sides = g_new(guint8, subset->size);
    for (size_t i = 0; i < subset->size; i++) {
        sides[i] = cut->left == cut->right ? feature->column->values[subset->rows[i]] > cut->threshold
                                           : !(cut->left & PL_BIN(feature->bins[subset->slots[i]]));
    }
    return sides;
}

size_t pl_cutpoint_differences(const PlCutpoint *cut, PlSubset *subset, const guint8 *sides)
{
    g_autofree guint8 *own = pl_cutpoint_sides(cut, subset);
    size_t differing = 0;
    for (size_t i = 0; i < subset->size; i++)
        differing += own[i] != sides[i];
    return differing;
}

double pl_round_threshold(const PlColumn *column, double below, double above)
{
    /* Code that tests x < c draws its line just under c. */
    for (int under = 0; under <= 1 && column->thresholds; under++) {
        for (guint i = 0; i < column->thresholds->len; i++) {
            double hint = g_array_index(column->thresholds, double, i) - under;
            if (below <= hint && hint < above)
                return hint;
        }
    }
    if (below <= 0 && 0 < above)
        return 0;
    double power_of_two = below > 1 ? exp2(ceil(log2(below))) : below;
    if (below > 1 && below <= power_of_two && power_of_two < above && pl_round_digits(below, 1) != below)
        return power_of_two;
    for (int digits = 1; digits < DBL_DIG; digits++) {
        double near_below = pl_round_digits(below, digits),
               middle = pl_round_digits((below + above) / 2, digits);
        if (below <= near_below && near_below < above)
            return near_below;
        if (below <= middle && middle < above)
            return middle;
    }
    return below;
}
