#include "analysis/check/reason.h"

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

PlReason *pl_add_reason(PlContractTest *test, PlReasonKind kind, PlEffect effect, int case_index)
{
    PlReason *reason = g_new(PlReason, 1);
    *reason = (PlReason){ .kind = kind, .effect = effect, .case_index = case_index, .component = -1 };
    reason->where.low = reason->where.high = reason->score = reason->exponent = NAN;
    reason->ratio = reason->base_ratio = reason->share = reason->expected_share = NAN;
    reason->examples = g_array_new(FALSE, FALSE, sizeof(PlExample));
    g_array_set_clear_func(reason->examples, example_clear);
    g_ptr_array_add(test->verdict->reasons, reason);
    return reason;
}

void pl_reason_free(PlReason *reason)
{
    inputs_clear(&reason->where);
    g_free(reason->suggestion);
    g_array_unref(reason->examples);
    g_free(reason);
}

void pl_reason_set_range(PlReason *reason, const char *feature, double low, double high)
{
    inputs_clear(&reason->where);
    reason->where = (PlInputs){ g_strdup(feature), NULL, low, high };
}

static PlInputs inputs_of(const PlColumn *column, double low, double high)
{
    if (column->labels && !isnan(low))
        return (PlInputs){ g_strdup(column->name), g_strdup(column->labels->pdata[(guint)low]), NAN, NAN };
    return (PlInputs){ g_strdup(column->name), NULL, low, high };
}

static void add_example(PlReason *reason, const PlContractTest *test, PlBatchCall call, double expected)
{
    PlExample example = { call.row, test->metric->values[call.row], expected * test->speed,
                          g_array_new(FALSE, FALSE, sizeof(PlInputs)) };
    g_array_set_clear_func(example.features, inputs_clear);
    for (guint i = 0; i < test->calls->features->len; i++) {
        const PlColumn *column = test->calls->features->pdata[i];
        if (!g_ptr_array_find(test->columns, column, NULL) &&
            g_strcmp0(column->name, reason->where.feature) != 0)
            continue;
        PlInputs value = inputs_of(column, column->values[call.row], column->values[call.row]);
        g_array_append_val(example.features, value);
    }
    g_array_append_val(reason->examples, example);
}

void pl_reason_add_examples(PlReason *reason, const PlContractTest *test, const PlBatch *batch,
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
            add_example(reason, test, batch->calls[call], expected[call]);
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

void pl_reason_locate(PlReason *reason, const PlContractTest *test, const PlBatch *batch,
                      const gboolean *marked)
{
    PlGroup all = { .batch = batch };
    double overall = pl_group_share(all, marked, 1).share, total = pl_group_size(all).weight;
    double best = CONVINCING_SCORE;
    for (guint i = 0; i < test->calls->features->len; i++) {
        const PlColumn *column = test->calls->features->pdata[i];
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
            inputs_clear(&reason->where);
            reason->where = inputs_of(column, place.low, place.high);
        }
    }
}

gboolean pl_verdict_has_effect(const PlVerdict *verdict, guint first, PlEffect effect)
{
    for (guint i = first; i < verdict->reasons->len; i++) {
        if (((const PlReason *)verdict->reasons->pdata[i])->effect == effect)
            return TRUE;
    }
    return FALSE;
}
