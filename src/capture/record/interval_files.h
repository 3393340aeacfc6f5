/* interval_files.h: the files of a rotated recording. Its open interval is at the path that the user gave,
 * such as calls.perflaw, and each closed one lies beside that, as calls-20250131T235900Z.perflaw. */
#pragma once

#include "capture/record/rotation_options.h"

/** An unused absolute path for the interval that began at @start. */
char *pl_intervals_name(const char *path, GDateTime *start);

/** The absolute paths of the closed intervals, oldest first. Those of earlier recordings count too. */
GPtrArray *pl_intervals_list(const char *path);

/** Removes those past the limit, but never @newest, whose name may sort early if the clock was set back. */
void pl_intervals_prune(const char *path, const char *newest, const PlRotationOptions *options);
