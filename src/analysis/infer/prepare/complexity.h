/* complexity.h: which of two features that fit alike a reader would rather see in a law. */
#pragma once

#include "data/profile/calls.h"

/** 0 for an argument. It grows with each dot or wrapper, and for globals. */
double pl_feature_complexity(const PlDescriptor *feature);

/** Sorts PlColumn *, whatever their order was. */
void pl_sort_simplest_first(GPtrArray *columns);
