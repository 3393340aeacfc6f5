/* sample.h: a bounded choice of calls that stands for many. */
#pragma once

#include <glib.h>

typedef struct {
    size_t size;
    size_t *rows;    /**< In call order. */
    double *weights; /**< They sum to the effective sample size, so that a sum of losses reads as evidence. */
    double mass;     /**< That sum. */
} PlSample;

/** About @limit of the @count rows for which groups[row] == @group, each drawn in proportion to its weight.
 * The same arguments always give the same sample. */
PlSample pl_sample_draw(const double *weights, const guint8 *groups, guint8 group, size_t count,
                        size_t limit);
void pl_sample_clear(PlSample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlSample, pl_sample_clear)
