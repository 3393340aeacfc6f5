/* hosts.h: names the slow machines among the inputs, and keeps their times out of laws and comparisons. */
#pragma once

#include "analysis/hosts/slow_hosts.h"
#include "data/profile/profile.h"

/** @all (PlCalls *) are the pooled calls of the inputs at @paths, and lose those of slow hosts. If the hosts
 * are too few to compare, as a canary's are, the verdicts on the inputs before them stand. */
gboolean pl_cli_judge_hosts(GPtrArray *all, char *const *paths, GError **error);

/** What that function has said (char *). */
const GPtrArray *pl_cli_host_notes(void);

/** Opens the profile at @path, without the hosts that were judged slow there. If it has only such a host, it
 * is opened whole, and @only_host is set. */
PlProfile *pl_cli_open_usual_hosts(const char *path, const PlSlowHost **only_host, GError **error);
