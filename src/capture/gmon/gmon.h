/* gmon.h: reads the gmon.out that a program built with -pg leaves, as <sys/gmon_out.h> describes it. */
#pragma once

#include "data/profile/gprof_counts.h"

gboolean pl_gmon_sniff(const char *path);

/** @program is the binary that wrote the file at @path. */
PlGprofCounts *pl_gmon_load(const char *path, const char *program, GError **error);
