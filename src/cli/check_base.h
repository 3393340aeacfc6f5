/* check_base.h: `check --base`. Runs two builds in turn, so that the machine's drift touches both alike. */
#pragma once

#include "analysis/check/check.h"
#include "cli/check_program.h"

/** Compares @program with the same command under the program @base, until the verdict is clear. The result
 * borrows from
 * @old and @new, which start empty. If a run fails, it says why and returns NULL. */
PlCheck *pl_cli_check_against_base(PlLoadedVersion *old, PlLoadedVersion *new, const char *base,
                                   PlCheckedProgram program, guint32 metrics, PlCheckOptions options);
