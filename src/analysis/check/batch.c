#include "analysis/check/batch.h"

#include "analysis/stats/quantile.h"
#include "analysis/stats/weights.h"

#include <math.h>

static const double bin_ends[] = { 1 / 64., 1 / 32., 1 / 16., 1 / 8.,   2 / 8.,   3 / 8.,  4 / 8.,
                                   5 / 8.,  6 / 8.,  7 / 8.,  15 / 16., 31 / 32., 63 / 64. };
static const double LEAST_VARIANCE = 1e-12;

PlBatch *pl_batch_new(int case_index, gboolean outside)
{
    PlBatch *batch = g_new0(PlBatch, 1);
    batch->case_index = case_index;
    batch->outside = outside;
    return batch;
}

void pl_batch_add(PlBatch *batch, PlBatchCall call)
{
    if (batch->count == batch->capacity) {
        batch->capacity = 2 * batch->capacity + 1;
        batch->calls = g_renew(PlBatchCall, batch->calls, batch->capacity);
    }
    batch->calls[batch->count++] = call;
}

double pl_batch_weight(const PlBatch *batch)
{
    return pl_group_size((PlGroup){ .batch = batch }).weight;
}

void pl_batch_free(PlBatch *batch)
{
    if (batch)
        g_free(batch->calls);
    g_free(batch);
}

PlGroupSize pl_group_size(PlGroup group)
{
    PlWeightSums sums = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < group.batch->count; i++) {
        double weight = pl_group_weight(group, i);
        count += weight > 0;
        pl_weight_add(&sums, weight);
    }
    return (PlGroupSize){ count, sums.sum, pl_effective_size(sums) };
}

PlRanking *pl_ranking_new(double *values, size_t count)
{
    PlRanking *ranking = g_new0(PlRanking, 1);
    ranking->values = values;
    ranking->order = pl_sort_order(values, count);
    for (size_t i = 0; i < count; i++)
        ranking->known += !isnan(values[i]);
    return ranking;
}

PlRanking *pl_ranking_of_feature(const PlBatch *batch, const PlColumn *feature)
{
    double *values = g_new(double, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        values[i] = feature->values[batch->calls[i].row];
    return pl_ranking_new(values, batch->count);
}

void pl_ranking_free(PlRanking *ranking)
{
    if (!ranking)
        return;
    g_free(ranking->values);
    g_free(ranking->order);
    g_free(ranking);
}

double pl_group_quantile(PlGroup group, const PlRanking *ranking, double p)
{
    g_autofree double *weights = g_new(double, group.batch->count);
    double total = 0;
    for (size_t i = 0; i < group.batch->count; i++)
        total += weights[i] = pl_group_weight(group, i);
    return pl_value_at_weight(ranking->values, weights, ranking->order, ranking->known, -p * total, 0);
}

double pl_group_quantile_error(PlGroup group, const PlRanking *ranking, double p)
{
    double reach = 2 * pl_share_error(p, pl_group_size(group).effective);
    return (pl_group_quantile(group, ranking, p + reach) - pl_group_quantile(group, ranking, p - reach)) / 4;
}

static double value_at(const PlRanking *ranking, size_t rank)
{
    return ranking->values[ranking->order[rank]];
}

static gboolean ends_tie(const PlRanking *ranking, size_t rank)
{
    return rank + 1 == ranking->known || value_at(ranking, rank + 1) != value_at(ranking, rank);
}

GArray *pl_batch_bins(const PlBatch *batch, const PlRanking *feature, double fewest)
{
    GArray *bins = g_array_new(FALSE, FALSE, sizeof(PlGroup));
    double total = pl_group_size((PlGroup){ batch, feature->values, -INFINITY, INFINITY, FALSE }).weight;
    double below = 0;
    PlWeightSums sums = { 0 };
    size_t first = 0, next_end = 0;
    for (size_t rank = 0; rank < feature->known; rank++) {
        double each = batch->calls[feature->order[rank]].weight;
        below += each;
        pl_weight_add(&sums, each);
        gboolean enough = sums.sum * sums.sum >= fewest * sums.squares, last = rank + 1 == feature->known;
        gboolean due = next_end < G_N_ELEMENTS(bin_ends) && below >= bin_ends[next_end] * total;
        if (!last && !(due && enough && ends_tie(feature, rank)))
            continue;
        PlGroup bin = { batch, feature->values, value_at(feature, first), value_at(feature, rank), FALSE };
        if (enough || !bins->len)
            g_array_append_val(bins, bin);
        else
            g_array_index(bins, PlGroup, bins->len - 1).high = bin.high;
        while (next_end < G_N_ELEMENTS(bin_ends) && below >= bin_ends[next_end] * total)
            next_end++;
        first = rank + 1;
        sums = (PlWeightSums){ 0 };
    }
    return bins;
}

PlGroup pl_batch_densest(const PlBatch *batch, const PlRanking *feature, const gboolean *marked, double par)
{
    PlGroup best = { batch, feature->values, NAN, NAN, FALSE };
    double excess = 0, most = 0;
    size_t first = 0;
    for (size_t rank = 0; rank < feature->known; rank++) {
        size_t call = feature->order[rank];
        excess += batch->calls[call].weight * ((marked[call] ? 1 : 0) - par);
        if (!ends_tie(feature, rank))
            continue;
        if (excess > most) {
            most = excess;
            best.low = value_at(feature, first);
            best.high = value_at(feature, rank);
        } else if (excess <= 0) {
            excess = 0;
            first = rank + 1;
        }
    }
    return best;
}

PlShare pl_group_share(PlGroup group, const gboolean *marked, int stretch_count)
{
    PlGroupSize size = pl_group_size(group);
    double weights[PL_MOST_STRETCHES] = { 0 }, hits[PL_MOST_STRETCHES] = { 0 }, before = 0;
    PlShare result = { .clustering = 1 };
    for (size_t i = 0; i < group.batch->count; i++) {
        if (!pl_group_has(group, i))
            continue;
        double weight = group.batch->calls[i].weight;
        int stretch = MIN((int)(stretch_count * (before + weight / 2) / size.weight), stretch_count - 1);
        before += weight;
        weights[stretch] += weight;
        hits[stretch] += marked[i] ? weight : 0;
    }
    for (int i = 0; i < stretch_count; i++)
        result.share += hits[i];
    result.share = size.count ? fmin(result.share / size.weight, 1) : 0;
    double scatter = 0;
    for (int i = 0; i < stretch_count; i++) {
        result.stretches[i] = weights[i] > 0 ? hits[i] / weights[i] : result.share;
        scatter += pow((hits[i] - result.share * weights[i]) / size.weight, 2);
    }
    double independent = result.share * (1 - result.share) / size.effective;
    if (stretch_count > 1 && independent > LEAST_VARIANCE)
        result.clustering = fmax(1, scatter * stretch_count / (stretch_count - 1) / independent);
    return result;
}
