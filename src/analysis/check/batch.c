#include "analysis/check/batch.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

static const double bin_ends[] = { 1 / 64., 1 / 32., 1 / 16., 1 / 8.,   2 / 8.,   3 / 8.,  4 / 8.,
                                   5 / 8.,  6 / 8.,  7 / 8.,  15 / 16., 31 / 32., 63 / 64. };
static const double LEAST_SHARE = 1e-12;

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
    PlGroupSize size = { 0 };
    double squares = 0;
    for (size_t i = 0; i < group.batch->count; i++) {
        double weight = pl_group_has(group, i) ? group.batch->calls[i].weight : 0;
        size.count += weight > 0;
        size.weight += weight;
        squares += weight * weight;
    }
    size.effective = size.count ? size.weight * size.weight / squares : 0;
    return size;
}

static int compare_by_value(const void *left, const void *right, void *data)
{
    size_t i = *(const size_t *)left, j = *(const size_t *)right;
    const double *values = data;
    return values[i] != values[j] ? (values[i] > values[j]) - (values[i] < values[j]) : (i > j) - (i < j);
}

PlRanking *pl_ranking_new(double *values, size_t count)
{
    PlRanking *ranking = g_new0(PlRanking, 1);
    ranking->values = values;
    ranking->order = g_new(size_t, count + 1);
    for (size_t i = 0, last = count; i < count; i++)
        ranking->order[isnan(values[i]) ? --last : ranking->known++] = i;
    qsort_r(ranking->order, ranking->known, sizeof(size_t), compare_by_value, values);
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
    double remaining = p * pl_group_size(group).weight, value = NAN;
    for (size_t rank = 0; rank < ranking->known && (remaining > 0 || isnan(value)); rank++) {
        size_t call = ranking->order[rank];
        if (pl_group_has(group, call)) {
            remaining -= group.batch->calls[call].weight;
            value = ranking->values[call];
        }
    }
    return value;
}

double pl_group_quantile_error(PlGroup group, const PlRanking *ranking, double p)
{
    double reach = 2 * sqrt(p * (1 - p) / pl_group_size(group).effective);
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
    double below = 0, weight = 0, squares = 0;
    size_t first = 0, next_end = 0;
    for (size_t rank = 0; rank < feature->known; rank++) {
        double each = batch->calls[feature->order[rank]].weight;
        below += each;
        weight += each;
        squares += each * each;
        gboolean enough = weight * weight >= fewest * squares, last = rank + 1 == feature->known;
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
        weight = squares = 0;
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
    if (stretch_count > 1 && independent > LEAST_SHARE)
        result.clustering = fmax(1, scatter * stretch_count / (stretch_count - 1) / independent);
    return result;
}

/* The Kullback-Leibler divergence of one coin from another. */
static double divergence(double share, double expected)
{
    share = CLAMP(share, LEAST_SHARE, 1 - LEAST_SHARE);
    expected = CLAMP(expected, LEAST_SHARE, 1 - LEAST_SHARE);
    return fmax(0, share * log(share / expected) + (1 - share) * log((1 - share) / (1 - expected)));
}

double pl_share_score(double share, double count, double expected, double expected_count)
{
    double deviance = count * divergence(share, expected);
    if (isfinite(expected_count)) {
        double pooled = (share * count + expected * expected_count) / (count + expected_count);
        deviance = count * divergence(share, pooled) + expected_count * divergence(expected, pooled);
    }
    return copysign(sqrt(2 * deviance), share - expected);
}

double pl_critical_score(double alpha)
{
    return gsl_cdf_ugaussian_Qinv(alpha);
}
