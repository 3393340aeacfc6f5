/* points.h: the inputs at which two laws are compared. */
#pragma once

#include "data/law/predict.h"

typedef struct {
    const PlLaw *old, *new;
    GPtrArray *features; /**< const char *: those of either law. */
    GHashTable *aliases; /**< A feature of the new law alone, to an equal one of the old law alone. */
    /** Each law has a feature that the other lacks, and nothing says how the two are related. */
    gboolean unrelated;
} PlLawPair;

PlLawPair pl_law_pair(const PlLaw *old, const PlLaw *new);
void pl_law_pair_clear(PlLawPair *pair);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlLawPair, pl_law_pair_clear)

/** Some of @calls, with only the pair's features; NULL if @calls is NULL or lacks one. */
PlCalls *pl_points_of_calls(const PlLawPair *pair, const PlCalls *calls);

/** Inputs spread over the seen ranges of every case of both laws. */
PlCalls *pl_points_of_laws(const PlLawPair *pair);

/** Gives the aliases in @row of @points the values of their equals. */
void pl_points_copy_aliases(const PlLawPair *pair, PlCalls *points, size_t row);
