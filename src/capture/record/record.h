/* record.h: runs a command under the agent, or attaches that to a process, and writes its profile. */
#pragma once

#include "capture/record/options.h"

/** Sets @status to the command's own if it ran and was recorded, and to 0 if a process was, and otherwise to
 * one of PL_STATUS_*. */
gboolean pl_record(const PlRecordOptions *options, int *status, GError **error);
