/* delays.h: tells a mode of the function from the calls that lost the processor on a busy machine. */
#pragma once

#include "analysis/infer/model/fit.h"

/** Whether mode @k of a mixture is only the other modes' calls, pre-empted. */
gboolean pl_mode_is_delay(const PlFrame *frame, const PlModel *model, const PlView *view, int k);
