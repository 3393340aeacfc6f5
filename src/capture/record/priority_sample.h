/* priority_sample.h: chooses which of one function's measured calls the profile keeps.
 *
 * It keeps a priority sample (Duffield, Lund and Thorup, 2007), in which a call that was measured for many
 * counts for that many, and beside it the outliers: the first calls, the slowest, and each column's extremes
 * and labels.
 */
#pragma once

#include "data/profile/writer.h"

typedef struct PlPrioritySample PlPrioritySample;

/** @limit bounds the calls kept; G_MAXUINT64 keeps all, and holds none in memory. */
PlPrioritySample *pl_priority_sample_new(PlStoredFunction *function, guint64 limit, PlWriter *writer);
void pl_priority_sample_free(PlPrioritySample *kept);

typedef struct {
    PlCallStart start;
    guint32 weight;
    double ns;
    const double *values; /**< One for each of the function's columns. */
    gboolean must_keep;
} PlOffer;

void pl_priority_sample_offer(PlPrioritySample *kept, const PlOffer *offer);

/** Forgets the calls so far, and keeps up to @limit from now on. */
void pl_priority_sample_restart(PlPrioritySample *kept, guint64 limit);

/** Forgets the calls so far, as they are in another file than the writer's. */
void pl_priority_sample_empty(PlPrioritySample *kept);

/** Writes the calls that have changed. */
void pl_priority_sample_flush(PlPrioritySample *kept);
