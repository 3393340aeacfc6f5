/* preemption.h: tells a mode of the function from the calls that lost the processor on a busy machine. */
#pragma once

#include "analysis/infer/model/fit.h"

/** Whether mode @k of a mixture is only the other modes' calls, pre-empted. */
gboolean pl_mode_is_preemption(const PlSubset *subset, const PlModel *model, const PlPosterior *posterior,
                               int k);
