/* sampling.h: a bounded choice of calls that stands for many: stratified sampling, with probability
 * proportional to weight. */
#pragma once

#include <glib.h>

typedef struct {
    size_t size;
    size_t *rows;    /**< In call order. */
    double *weights; /**< They sum to the effective sample size, so that a sum of losses reads as evidence. */
    double mass;     /**< That sum. */
} PlRowSample;

/** About @limit of the @count rows for which groups[row] == @group, each drawn in proportion to its weight.
 * The same arguments always give the same sample. */
PlRowSample pl_sample_rows(const double *weights, const guint8 *groups, guint8 group, size_t count,
                           size_t limit);
void pl_row_sample_clear(PlRowSample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlRowSample, pl_row_sample_clear)
