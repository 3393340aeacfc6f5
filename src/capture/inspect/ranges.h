/* ranges.h: whether two values are the start and the end of one thing, so that their distance is a size. */
#pragma once

#include "capture/inspect/value.h"

/** Judges two pointers or iterators by their types, their names and the function's code, and two numbers by
 * their names. */
gboolean pl_is_range(PlPlanBuilder *builder, const PlValue *start, const char *start_name, const PlValue *end,
                     const char *end_name);
