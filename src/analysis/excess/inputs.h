/* inputs.h: how much of a change in a function's cost its old law puts down to other inputs. */
#pragma once

#include "data/law/law.h"
#include "data/law/totals.h"
#include "data/profile/calls.h"

/** An empty table for PlCompareOptions.input_factors. */
GHashTable *pl_input_factors_new(void);

/** Adds the factor by which @law expects the @new calls to be dearer than the @old ones. If those are NULL,
 * it goes by the function's mean cost in @totals. */
void pl_input_factors_add(GHashTable *factors, const PlLaw *law, const PlCalls *old, const PlTotals *totals,
                          const PlCalls *new);
