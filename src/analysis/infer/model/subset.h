/* frame.h: some of a study's calls, such as those of one node of the tree, in contiguous arrays.
 * Features and their powers are gathered on first use and kept. */
#pragma once

#include "analysis/infer/model/model.h"

enum { PL_MANY_LEVELS = 8 };

typedef struct {
    double low, high;
    gboolean complete; /**< It is a number, and is present in every call. */
    gboolean two_valued;
    gboolean narrow;    /**< It is positive, and spans only a small factor. */
    gboolean shapeless; /**< Its values could not show a curve. */
    int levels;         /**< Clearly different values, counted up to PL_MANY_LEVELS. */
    double *shaped[PL_SHAPES];
} PlValues;

typedef struct {
    const PlStudy *study;
    size_t size;
    size_t *rows;   /**< In call order. */
    guint16 *slots; /**< NULL if the calls are not from the study's sample, and so have no bins. */
    double *costs;
    double *levels; /**< The costs on the study's scale. */
    double *weights;
    double mass; /**< The sum of the weights. */
    double least_sigma;
    PlValues **values; /**< By feature. */
} PlFrame;

/** The study's own sample. */
PlFrame *pl_frame_of_study(const PlStudy *study);
/** Any other calls. */
PlFrame *pl_frame_of_sample(const PlStudy *study, const PlSample *sample);
/** The calls of @frame for which groups[i] == @group. */
PlFrame *pl_frame_part(const PlFrame *frame, const guint8 *groups, guint8 group);
/** The calls of two frames that have slots and share no call. */
PlFrame *pl_frame_union(const PlFrame *a, const PlFrame *b);
void pl_frame_free(PlFrame *frame); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlFrame, pl_frame_free)

const PlValues *pl_frame_values(PlFrame *frame, int feature);
/** Whether a formula for these calls can have that factor. */
gboolean pl_frame_allows(PlFrame *frame, PlPower power);
gboolean pl_frame_allows_mode(PlFrame *frame, const PlMode *mode);
/** Whether every feature of @model is present in every call. */
gboolean pl_frame_can_evaluate(PlFrame *frame, const PlModel *model);

/** The value of @term in each call. It points into the frame or, for a product, to @scratch. */
const double *pl_frame_term(PlFrame *frame, const PlProduct *term, double *scratch);
/** Sets @medians to the value of @mode's formula in each call. */
void pl_frame_predict(PlFrame *frame, const PlMode *mode, double *medians);
