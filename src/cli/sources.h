/* sources.h: opens an operand that is a profile, or a URL that stands for many. */
#pragma once

#include "data/fleet/merge.h"

/** For the description of a command that reads URLs. */
#define PL_URL_DESCRIPTION                                                                                   \
    "A URL such as clickhouse://HOST:PORT/DATABASE?version=1.4&since=1h stands for profiles that `perflaw "  \
    "push` "                                                                                                 \
    "has stored, selected by label and time."

/** Says what the command needs of a fleet, before it opens any. By default that is the calls of every
 * function. */
void pl_cli_want_from_fleets(PlMergeOptions options);
/** The patterns of those options. */
char *const *pl_cli_wanted_functions(void);

/** Whether @operand is a URL, or a file that starts like a profile. */
gboolean pl_cli_is_profile(const char *operand);

/** A URL is read once, so that all the parts of a command see the same profiles. */
PlProfile *pl_cli_open_profile(const char *operand, GError **error);

/** The selection of a URL that has been opened, or NULL. */
const PlSelection *pl_cli_selection(const char *operand);
