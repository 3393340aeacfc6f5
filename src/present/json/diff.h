/* diff.h: the JSON of a diff (PlLawDiff *), as docs/formats.md describes. */
#pragma once

#include "analysis/diff/diff.h"

#include <jansson.h>

json_t *pl_diff_json(const GPtrArray *diffs, const GPtrArray *comparisons);
