/* context.h: keeps a call's context (PL_ORIGIN_CONTEXT) out of its law, unless its own inputs fall short.
 *
 * A law in inputs predicts a call before it is made, and in any run. The others only describe it. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

/** The features (PlColumn *, borrowed) of @calls that are not of their context. */
GPtrArray *pl_own_features(const PlCalls *calls);

/** A copy of @calls with their own features and those of their context that follow what @law leaves of
 * @metric. NULL if none does. It lacks the calls whose callees were not counted, if one of those is such a
 * count. */
PlCalls *pl_calls_in_context(const PlCalls *calls, const PlColumn *metric, const PlLaw *law);
