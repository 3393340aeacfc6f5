/* sweep_advice.h: the command that would show how a program's cost grows, worked out from one of its runs. */
#pragma once

#include "data/profile/run.h"

/** A sentence, a line feed and a command that starts with two spaces. The caller frees it. */
char *pl_sweep_advice(const PlRun *run);
