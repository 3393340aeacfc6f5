/* collinear.h: finds the features that are always one multiple of another, or off by one from it.
 *
 * Comparing every pair would be quadratic, so only those whose sampled values hash alike are compared. */
#pragma once

#include "analysis/stats/sampling.h"
#include "data/profile/calls.h"

typedef struct PlCollinearIndex PlCollinearIndex;

/** For columns of @rows numbers that vary within @sample. It borrows the sample and the columns. */
PlCollinearIndex *pl_collinear_index_new(const PlRowSample *sample, size_t rows);
void pl_collinear_index_free(PlCollinearIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCollinearIndex, pl_collinear_index_free)

/** @number must be greater than those added before. */
void pl_collinear_index_add(PlCollinearIndex *index, const PlColumn *column, int number);

/** The number of the first column added with which @column is collinear, or -1. */
int pl_collinear_index_find(const PlCollinearIndex *index, const PlColumn *column);
