/* stepwise.h: the stepwise search for the one formula that fits a subset best. */
#pragma once

#include "analysis/infer/search/neighbours.h"

/** Searches from @start, or from a constant if that is NULL. The subset must have slots, and some calls. */
PlModel pl_search_formula(PlSubset *subset, const PlMode *start);
