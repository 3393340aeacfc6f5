/* rivals.h: the input at which one more measurement would best tell a law from its rivals. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

/** A value of @feature within @range, which is above 0. @law was inferred from @runs. */
double pl_most_telling_value(const PlLaw *law, const PlCalls *runs, const char *feature, PlInterval range);
