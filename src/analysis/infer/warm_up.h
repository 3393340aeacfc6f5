/* warm_up.h: the calls that a JIT compiler had not yet brought up to speed.
 *
 * They are those that ended in code that was not fully optimised, if enough others did. A function's callees
 * are compiled in their own time, so they are also the opening calls of each run, for as long as those are
 * dearer than the last ones. Only calls that say whether they were compiled have any warm-up. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

/** Whether enough of @calls ended in optimised code for a law to rest on those alone. */
gboolean pl_has_compiled_calls(const PlCalls *calls);

/** The weights of @calls, with 0 for warm-up; the caller frees them. The opening calls are judged by the
 * shape of @law, whatever its level, and not at all if that is NULL. */
double *pl_steady_weights(const PlCalls *calls, const PlColumn *metric, const PlLaw *law);

/** Says in @law's notes what the calls with no @steady_weights cost, or that none was compiled. */
void pl_add_warm_up_note(const PlCalls *calls, const PlColumn *metric, const double *steady_weights,
                         PlLaw *law);
