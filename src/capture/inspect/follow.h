/* follow.h: the step from a pointer, or from a library type that acts as one, to its target. */
#pragma once

#include "capture/inspect/value.h"

/** What a pointer, a reference, a smart pointer or an iterator leads to. Its type may be only declared. */
gboolean pl_value_follow(PlPlanBuilder *builder, const PlValue *value, PlValue *target);

/** Whether the source uses a pointer of this @type as if it were its target. */
gboolean pl_is_reference(const PlPlanBuilder *builder, Dwarf_Die *type);

/** What a wrapper, such as an optional or an atomic, holds. */
gboolean pl_value_unwrap(PlPlanBuilder *builder, const PlValue *value, PlValue *content);
