/* run_features.h: the sizes that a run is given: its numeric arguments, its files and its standard input. */
#pragma once

#include "data/profile/run.h"

/** Sets the features of @run, which process @pid is about to begin. */
void pl_run_features_read(PlRun *run, guint32 pid);

void pl_run_set_feature(PlRun *run, const char *name, double value);

/** The inode of the pipe that process @pid has as its @descriptor, or 0. */
guint64 pl_pipe_of(guint32 pid, int descriptor);
