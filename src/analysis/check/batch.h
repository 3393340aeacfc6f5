/* batch.h: weighted calls in time order, and the statistics that every test of them uses. */
#pragma once

#include "analysis/stats/proportion.h"
#include "data/profile/calls.h"

typedef struct {
    size_t row;
    double weight, cost;
} PlBatchCall;

typedef struct {
    int case_index;
    gboolean outside;
    size_t count, capacity;
    PlBatchCall *calls;
} PlBatch;

PlBatch *pl_batch_new(int case_index, gboolean outside);
void pl_batch_add(PlBatch *batch, PlBatchCall call);
double pl_batch_weight(const PlBatch *batch);
void pl_batch_free(PlBatch *batch); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlBatch, pl_batch_free)

/** The calls of a batch whose @values lie in low..high or, if @inverted, outside it. */
typedef struct {
    const PlBatch *batch;
    const double *values; /**< One for each call; NULL for the whole batch. */
    double low, high;
    gboolean inverted;
} PlGroup;

static inline gboolean pl_group_has(PlGroup group, size_t call)
{
    return !group.values ||
           (group.values[call] >= group.low && group.values[call] <= group.high) != group.inverted;
}

/** 0 for a call outside the group. */
static inline double pl_group_weight(PlGroup group, size_t call)
{
    return pl_group_has(group, call) ? group.batch->calls[call].weight : 0;
}

typedef struct {
    size_t count;
    double weight;
    double effective; /**< The number of calls of equal weight that would tell as much. */
} PlGroupSize;

PlGroupSize pl_group_size(PlGroup group);

/** A number for each call of a batch, with the calls in its rising order. Those that are NAN come last. */
typedef struct {
    double *values;
    guint32 *order;
    size_t known; /**< How many are not NAN. */
} PlRanking;

/** Takes @values. */
PlRanking *pl_ranking_new(double *values, size_t count);
PlRanking *pl_ranking_of_feature(const PlBatch *batch, const PlColumn *feature);
void pl_ranking_free(PlRanking *ranking); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlRanking, pl_ranking_free)

/** The value with a share @p of @group's weight below it; NAN for no calls. */
double pl_group_quantile(PlGroup group, const PlRanking *ranking, double p);

/** Its standard error, from the values on either side. */
double pl_group_quantile_error(PlGroup group, const PlRanking *ranking, double p);

/** Cuts @batch into neighbouring groups (PlGroup) along @feature: eighths, and finer towards both ends,
 * merged until each has @fewest effective calls. */
GArray *pl_batch_bins(const PlBatch *batch, const PlRanking *feature, double fewest);

/** The range of @feature in which @marked calls most exceed the share @par (Kadane's maximum subarray). */
PlGroup pl_batch_densest(const PlBatch *batch, const PlRanking *feature, const gboolean *marked, double par);

/** Enough stretches to see how much calls cluster in time, and the most there can be. */
enum { PL_STRETCHES = 8, PL_MOST_STRETCHES = 32 };

/** How often something happened in a group, overall and in consecutive stretches of the run. */
typedef struct {
    double share;
    double clustering; /**< Its variance over that of independent calls (the design effect); at least 1. */
    double stretches[PL_MOST_STRETCHES];
} PlShare;

/** Fills in the first @stretch_count stretches. */
PlShare pl_group_share(PlGroup group, const gboolean *marked, int stretch_count);
