/* complete_cases.h: the calls that were recorded before their function had features, and so have only its
 * arguments. What they lack was not read, rather than not there, so it must not make a case. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

/** A copy of @calls without those (complete-case analysis); NULL if there are none. */
PlCalls *pl_complete_calls(const PlCalls *calls);

/** Whether @law, of the @complete ones, can also speak for the other @calls, and would learn from them: it
 * names no feature that they lack, and the costliest call is among them. */
gboolean pl_incomplete_calls_would_help(const PlLaw *law, const PlCalls *calls, const PlCalls *complete);
