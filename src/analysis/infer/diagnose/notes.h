/* notes.h: sentences on what limits a law, each with what to do about it. */
#pragma once

#include "analysis/infer/diagnose/outliers.h"
#include "analysis/infer/prepare/dataset.h"

/** Whether so much is left to chance that fine points of @law are not worth a word. */
gboolean pl_has_unseen_cause(const PlLaw *law);

/** Says so if the modes of any of @fits (PlCaseFit) take turns in long stretches. */
void pl_add_mixture_note(const GArray *fits, PlLaw *law);
void pl_add_notes(const PlDataset *dataset, const PlOutliers *outliers, PlLaw *law);

/** Says that the times were corrected; see core_speed.h. */
void pl_add_speed_note(double speed_range, PlLaw *law);
