/* notes.h: sentences on what limits a law, each with what to do about it. */
#pragma once

#include "analysis/infer/diagnose/outliers.h"
#include "analysis/infer/prepare/dataset.h"

void pl_add_notes(const PlDataset *dataset, const PlOutliers *outliers, PlLaw *law);

/** Says that the times were corrected; see steady.h. */
void pl_add_speed_note(double swing, PlLaw *law);
