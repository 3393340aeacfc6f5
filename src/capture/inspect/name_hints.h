/* name_hints.h: guesses from a field's name, and from what the code does with it, whether a cost depends on
 * it.
 */
#pragma once

#include "capture/inspect/value.h"

/** From 1 for the likeliest field to 12. */
guint pl_name_hints_cost(const PlPlanBuilder *builder, const char *name, PlValue *field);

/** Whether a field is the inside of a mutex, a stream or the like, which explains nothing. */
gboolean pl_name_hints_is_internal(const char *name);
