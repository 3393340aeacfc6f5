/* record.h: runs a command under the agent and writes its profile. */
#pragma once

#include "capture/record/options.h"

/** Sets @status to the command's own if it ran and was recorded, and otherwise to one of PL_STATUS_*. */
gboolean pl_record(const PlRecordOptions *options, int *status, GError **error);
