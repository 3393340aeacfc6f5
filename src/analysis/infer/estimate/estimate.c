#include "analysis/infer/estimate/estimate.h"

#include "analysis/infer/estimate/components.h"
#include "data/law/evaluate.h"
#include "data/law/text.h"

#include <math.h>

/* Past this many calls a case, more would sharpen coefficients far beyond what another run repeats. */
enum {
    ESTIMATE_CALLS = 10000,
    NO_CASE = G_MAXUINT8,
    FIGURE_DIGITS = 2,
    LEAST_HELDOUT_CALLS = 3,
    MOST_SEEN_LABELS = 64
};

typedef struct {
    const PlDataset *dataset;
    PlLaw *law;
    guint8 *cases; /* By row. */
    PlCaseFigures sums;
    GArray *fits;
} Assembly;

/* A feature that was always present in the sample may be missing elsewhere. Makes that a condition. */
static gboolean require_features(const PlDataset *dataset, const PlModel *model, size_t row, PlCase *branch)
{
    int features[PL_MAX_USED];
    for (int i = pl_model_features(model, features); i--;) {
        const PlColumn *column = dataset->features[features[i]].column;
        if (isnan(column->values[row])) {
            pl_case_add_condition(branch, column->name, PL_OP_PRESENT);
            return FALSE;
        }
    }
    return TRUE;
}

/* Finds each row's case. Rows of a kind that the sample lacked get a last case, with no conditions. */
static void route_rows(Assembly *assembly, const GPtrArray *leaves)
{
    const PlDataset *dataset = assembly->dataset;
    PlLaw *law = assembly->law;
    g_autoptr(GPtrArray) columns = pl_law_columns(law, dataset->calls);
    gboolean has_gaps[PL_MAX_CASES] = { 0 };
    for (guint i = 0; i < leaves->len; i++) {
        int features[PL_MAX_USED];
        for (int j = pl_model_features(&((PlLeaf *)leaves->pdata[i])->model, features); j--;)
            has_gaps[i] |= dataset->features[features[j]].has_gaps;
    }
    for (size_t row = 0; row < dataset->calls->rows; row++) {
        assembly->cases[row] = NO_CASE;
        if (!pl_dataset_has_row(dataset, row))
            continue;
        int index = pl_law_find_case(law, (PlRow){ columns, row });
        if (index >= 0 && has_gaps[MIN(index, PL_MAX_CASES - 1)] && (guint)index < leaves->len &&
            !require_features(dataset, &((PlLeaf *)leaves->pdata[index])->model, row,
                              law->cases->pdata[index])) {
            g_ptr_array_unref(columns);
            columns = pl_law_columns(law, dataset->calls);
            index = -1;
        }
        if (index < 0 && law->cases->len == leaves->len)
            pl_law_add_case(law);
        assembly->cases[row] = index < 0 ? leaves->len : (guint)index;
    }
}

static void add_scaled(PlCaseFigures *sums, double share, const PlCaseFigures *figures)
{
    sums->heldout_error += share * figures->heldout_error;
    sums->drift += share * figures->drift * figures->drift;
    sums->mean_log_cost += share * figures->mean_log_cost;
    sums->mean_square_log_cost += share * figures->mean_square_log_cost;
    sums->unexplained += share * figures->unexplained;
}

static void estimate_case(Assembly *assembly, guint index, const PlLeaf *leaf)
{
    const PlDataset *dataset = assembly->dataset;
    const PlCalls *calls = dataset->calls;
    PlCase *branch = assembly->law->cases->pdata[index];
    g_auto(PlRowSample) sample =
        pl_sample_rows(dataset->weights, assembly->cases, index, calls->rows, ESTIMATE_CALLS);
    PlSubset *subset = pl_subset_of_sample(dataset, &sample);
    g_autofree double *true_weights = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++)
        true_weights[i] =
            subset->weights[i] * calls->weights[subset->rows[i]] / dataset->weights[subset->rows[i]];

    PlModel model = leaf ? leaf->model : pl_fit_constant(subset);
    PlCaseFigures figures = pl_estimate_case(subset, true_weights, &model, branch);
    add_scaled(&assembly->sums, branch->share, &figures);
    PlCaseFit fit = { branch, subset, model };
    g_array_append_val(assembly->fits, fit);
}

static void fit_clear(gpointer fit)
{
    pl_subset_free(((PlCaseFit *)fit)->subset);
}

static void count_calls(Assembly *assembly)
{
    PlLaw *law = assembly->law;
    const PlCalls *calls = assembly->dataset->calls;
    double weights[PL_MAX_CASES + 1] = { 0 }, total = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        if (assembly->cases[row] == NO_CASE)
            continue;
        ((PlCase *)law->cases->pdata[assembly->cases[row]])->calls++;
        law->calls++;
        weights[assembly->cases[row]] += calls->weights[row];
        total += calls->weights[row];
    }
    for (guint i = 0; i < law->cases->len; i++)
        ((PlCase *)law->cases->pdata[i])->share = weights[i] / total;
    law->total_calls = MAX(calls->total_calls, law->calls);
}

/* Adds the values that @column took in case @index, or in any if that is NO_CASE. */
static void add_seen(const Assembly *assembly, const PlColumn *column, guint8 index, GArray *seen)
{
    double low = INFINITY, high = -INFINITY;
    g_autofree guint8 *occurs = g_new0(guint8, column->labels ? column->labels->len : 0);
    for (size_t row = 0; row < assembly->dataset->calls->rows; row++) {
        double x = column->values[row];
        if ((index == NO_CASE ? assembly->cases[row] == NO_CASE : assembly->cases[row] != index) || isnan(x))
            continue;
        low = MIN(low, x);
        high = MAX(high, x);
        if (occurs)
            occurs[(guint)x] = TRUE;
    }
    if (!column->labels && low <= high)
        pl_seen_add_range(seen, column->name, low, high);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; occurs && i < column->labels->len; i++) {
        if (occurs[i])
            g_ptr_array_add(labels, column->labels->pdata[i]);
    }
    pl_sort_labels(labels);
    for (guint i = 0; i < labels->len && labels->len <= MOST_SEEN_LABELS; i++)
        pl_seen_add_label(seen, column->name, labels->pdata[i]);
}

static void add_ranges(Assembly *assembly)
{
    PlLaw *law = assembly->law;
    g_autoptr(GPtrArray) columns = pl_law_columns(law, assembly->dataset->calls);
    for (guint i = 0; i < columns->len; i++) {
        add_seen(assembly, columns->pdata[i], NO_CASE, law->seen);
        for (guint index = 0; index < law->cases->len; index++)
            add_seen(assembly, columns->pdata[i], index, ((PlCase *)law->cases->pdata[index])->seen);
    }
}

static double round_share(double share)
{
    return round(1000 * share) / 1000;
}

static void add_figures(Assembly *assembly)
{
    PlLaw *law = assembly->law;
    const PlCaseFigures *sums = &assembly->sums;
    double variance = sums->mean_square_log_cost - sums->mean_log_cost * sums->mean_log_cost;
    law->explained =
        law->seen->len && variance > 0 ? round_share(fmax(0, 1 - sums->unexplained / variance)) : 0;
    law->heldout_error =
        law->calls < LEAST_HELDOUT_CALLS ? NAN : pl_round_digits(sums->heldout_error, FIGURE_DIGITS);
    law->drift = round_share(sqrt(sums->drift));
    for (guint i = 0; i < law->cases->len; i++) {
        PlCase *branch = law->cases->pdata[i];
        branch->share = pl_round_digits(branch->share, FIGURE_DIGITS + 1);
    }
}

PlLaw *pl_estimate_law(const PlDataset *dataset, const GPtrArray *leaves, GArray **fits)
{
    const PlCalls *calls = dataset->calls;
    g_autofree guint8 *cases = g_new(guint8, calls->rows);
    PlLaw *law = pl_law_new(calls->function, dataset->metric->name, &dataset->metric->descriptor);
    law->location = g_strdup(calls->location);
    *fits = g_array_new(FALSE, FALSE, sizeof(PlCaseFit));
    g_array_set_clear_func(*fits, fit_clear);
    Assembly assembly = { .dataset = dataset, .law = law, .cases = cases, .fits = *fits };
    for (guint i = 0; i < leaves->len; i++)
        pl_domain_describe(dataset, &((PlLeaf *)leaves->pdata[i])->domain, pl_law_add_case(law));
    route_rows(&assembly, leaves);
    count_calls(&assembly);
    for (guint i = 0; i < law->cases->len; i++) {
        if (((PlCase *)law->cases->pdata[i])->calls)
            estimate_case(&assembly, i, i < leaves->len ? leaves->pdata[i] : NULL);
    }
    add_ranges(&assembly);
    add_figures(&assembly);
    return law;
}
