/* Findings, and the calls and inputs that illustrate them. */
#include "analysis/check/parts.h"

#include <math.h>

/* Inputs are named as the place of the slow calls if they hold this share of them, at this multiple of the
 * rate elsewhere, with evidence that trying every range of every feature does not give by chance. */
static const double MOST = 0.8, CONCENTRATION = 4, CONVINCING_SCORE = 6;
/* The very slowest calls are pre-empted ones more often than good examples. */
static const double example_levels[] = { 0.2, 0.5, 0.8 };

static void inputs_clear(gpointer data)
{
    PlInputs *inputs = data;
    g_free(inputs->feature);
    g_free(inputs->label);
}

static void example_clear(gpointer data)
{
    g_array_unref(((PlExample *)data)->features);
}

PlFinding *pl_trial_add(PlTrial *trial, PlFindingKind kind, PlEffect effect, int case_index)
{
    PlFinding *finding = g_new(PlFinding, 1);
    *finding = (PlFinding){ .kind = kind, .effect = effect, .case_index = case_index, .component = -1 };
    finding->where.low = finding->where.high = finding->score = finding->exponent = NAN;
    finding->ratio = finding->base_ratio = finding->share = finding->expected_share = NAN;
    finding->examples = g_array_new(FALSE, FALSE, sizeof(PlExample));
    g_array_set_clear_func(finding->examples, example_clear);
    g_ptr_array_add(trial->verdict->findings, finding);
    return finding;
}

void pl_finding_free(PlFinding *finding)
{
    inputs_clear(&finding->where);
    g_free(finding->suggestion);
    g_array_unref(finding->examples);
    g_free(finding);
}

void pl_finding_set_range(PlFinding *finding, const char *feature, double low, double high)
{
    inputs_clear(&finding->where);
    finding->where = (PlInputs){ g_strdup(feature), NULL, low, high };
}

static PlInputs inputs_of(const PlColumn *column, double low, double high)
{
    if (column->labels && !isnan(low))
        return (PlInputs){ g_strdup(column->name), g_strdup(column->labels->pdata[(guint)low]), NAN, NAN };
    return (PlInputs){ g_strdup(column->name), NULL, low, high };
}

static void add_example(PlFinding *finding, const PlTrial *trial, PlCall call, double expected)
{
    PlExample example = { call.row, trial->metric->values[call.row], expected * trial->speed,
                          g_array_new(FALSE, FALSE, sizeof(PlInputs)) };
    g_array_set_clear_func(example.features, inputs_clear);
    for (guint i = 0; i < trial->calls->features->len; i++) {
        const PlColumn *column = trial->calls->features->pdata[i];
        if (!g_ptr_array_find(trial->columns, column, NULL) &&
            g_strcmp0(column->name, finding->where.feature) != 0)
            continue;
        PlInputs value = inputs_of(column, column->values[call.row], column->values[call.row]);
        g_array_append_val(example.features, value);
    }
    g_array_append_val(finding->examples, example);
}

void pl_finding_add_examples(PlFinding *finding, const PlTrial *trial, const PlBatch *batch,
                             const gboolean *marked, const double *expected)
{
    double *excess = g_new(double, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        excess[i] = marked[i] ? asinh(batch->calls[i].cost) - asinh(expected[i]) : NAN;
    g_autoptr(PlRanking) ranking = pl_ranking_new(excess, batch->count);
    double total = pl_group_size((PlGroup){ batch, excess, -INFINITY, INFINITY, FALSE }).weight, below = 0;
    for (size_t rank = 0, next = 0; rank < ranking->known && next < G_N_ELEMENTS(example_levels); rank++) {
        size_t call = ranking->order[rank];
        below += batch->calls[call].weight;
        if (below >= example_levels[next] * total) {
            add_example(finding, trial, batch->calls[call], expected[call]);
            next++;
        }
    }
}

/* The label that most of the marked calls have. */
static PlGroup commonest_label(const PlBatch *batch, const PlRanking *feature, guint labels,
                               const gboolean *marked)
{
    g_autofree double *weights = g_new0(double, labels + 1);
    guint best = 0;
    for (size_t rank = 0; rank < feature->known; rank++) {
        size_t call = feature->order[rank];
        guint label = (guint)feature->values[call];
        weights[label] += marked[call] ? batch->calls[call].weight : 0;
        best = weights[label] > weights[best] ? label : best;
    }
    return (PlGroup){ batch, feature->values, best, best, FALSE };
}

void pl_finding_locate(PlFinding *finding, const PlTrial *trial, const PlBatch *batch, const gboolean *marked)
{
    PlGroup all = { .batch = batch };
    double overall = pl_group_share(all, marked, 1).share, total = pl_group_size(all).weight;
    double best = CONVINCING_SCORE;
    for (guint i = 0; i < trial->calls->features->len; i++) {
        const PlColumn *column = trial->calls->features->pdata[i];
        g_autoptr(PlRanking) feature = pl_ranking_of_feature(batch, column);
        PlGroup place = column->labels ? commonest_label(batch, feature, column->labels->len, marked)
                                       : pl_batch_densest(batch, feature, marked, overall);
        PlGroup rest = place;
        rest.inverted = TRUE;
        PlGroupSize size = pl_group_size(place), rest_size = pl_group_size(rest);
        if (!size.count || !rest_size.count)
            continue;
        double inside = pl_group_share(place, marked, 1).share,
               outside = pl_group_share(rest, marked, 1).share;
        double score = pl_share_score(inside, size.effective, outside, rest_size.effective);
        if (score > best && inside * size.weight >= MOST * overall * total &&
            inside >= CONCENTRATION * outside) {
            best = score;
            inputs_clear(&finding->where);
            finding->where = inputs_of(column, place.low, place.high);
        }
    }
}
