/* union_use.h: tells from a function's loads which member of a union it takes to be live. */
#pragma once

#include "capture/inspect/value.h"

/** Finds the one member of the union @value whose type fits every load from it. FALSE if the function's own
 * code reads none of it, or if no member fits or several do. */
gboolean pl_union_member_in_use(PlPlanBuilder *builder, const PlValue *value, Dwarf_Die *member);
