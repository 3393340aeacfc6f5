/* strays.h: the calls that are far off a law.
 *
 * Most are interruptions. But a rare case, or the few large inputs of a run of small ones, may barely show in
 * a sample of all calls; a second search that stresses the strays finds those. */
#pragma once

#include "analysis/infer/prepare/dataset.h"
#include "data/law/law.h"

typedef struct {
    guint8 *flags; /**< By row. */
    size_t rows;
    double call_share; /**< By weight. */
    double cost_share; /**< Their cost over the law's, as a share of all cost. */
} PlStrays;

PlStrays pl_find_strays(const PlStudy *study, const PlLaw *law);
void pl_strays_clear(PlStrays *strays);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlStrays, pl_strays_clear)

/** Weights under which a sample like the study's would hold enough strays to learn from. NULL if there are
 * too few, or if the study's own held enough. The caller frees them. */
double *pl_stress_strays(const PlStudy *study, const PlStrays *strays);

/** Whether one cut sets most of the strays in @study's sample apart from the other calls. */
gboolean pl_strays_have_pattern(const PlStudy *study, const PlStrays *strays);

/** Whether a law that has the strays @after accounts for enough of those @before. */
gboolean pl_strays_fell(const PlStrays *before, const PlStrays *after);
