/* diff.h: a diff (PlLawDiff *) as `diff` prints it. The caller frees each result. */
#pragma once

#include "analysis/diff/diff.h"

/** The laws side by side, or one above the other where they need more than @width columns. */
char *pl_diff_text(const GPtrArray *diffs, const GPtrArray *comparisons, int width);

/** "20% slower at n = 16, and 3 times faster at n = 9000" */
char *pl_diff_part_words(const PlLawDiff *diff, const PlDiffPart *part);
/** "the new version overtakes the old above n = 230" */
char *pl_crossing_words(const PlCrossing *crossing);
