/* excess.h: a comparison of totals as JSON. */
#pragma once

#include "analysis/excess/excess.h"

#include <jansson.h>

json_t *pl_excess_json(PlExcess excess);
/** The whole job's excess, and that of each function that clearly changed. */
json_t *pl_comparison_json(const PlComparison *comparison);
