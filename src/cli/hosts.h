/* hosts.h: names the slow machines among the inputs, and keeps their times out of the laws. */
#pragma once

#include <glib.h>

/** @all (PlCalls *) are the pooled calls of the inputs at @paths. A host that was slow in earlier inputs, as
 * in the old version of a comparison, stays so. */
gboolean pl_cli_judge_hosts(const GPtrArray *all, char *const *paths, GError **error);

/** What the last function has said (char *). */
const GPtrArray *pl_cli_host_notes(void);
