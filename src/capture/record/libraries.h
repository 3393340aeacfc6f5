/* libraries.h: which libraries a recording with no -f probes unasked.
 *
 * Code can be patched safely only before it runs, when nobody knows yet where the time will go. So this takes
 * those that could hold the program's own work, as far as a budget allows. */
#pragma once

#include "capture/record/recording.h"

/** The functions (PlFunction *) to probe in @binary, which has just been loaded. */
GPtrArray *pl_libraries_choose_functions(PlRecording *recording, PlBinary *binary);

/** What kind of code @binary has. That is PL_CODE_OWN for all if functions were named. */
PlCodeKind pl_libraries_kind(const PlRecording *recording, PlBinary *binary);
