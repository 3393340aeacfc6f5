/* pushing.h: the options and steps that `push` and `record --push` share. */
#pragma once

#include "data/fleet/push.h"

#define PL_TTL_OPTION(text)                                                                                  \
    {                                                                                                        \
        "ttl", 0, 0, G_OPTION_ARG_STRING, text, "How long the engine keeps what is pushed (default: 30d)",   \
            "TIME"                                                                                           \
    }
#define PL_NO_ARGUMENTS_OPTION(flag)                                                                         \
    {                                                                                                        \
        "no-arguments", 0, 0, G_OPTION_ARG_NONE, flag,                                                       \
            "Leave the programs' arguments out of what is pushed", NULL                                      \
    }

/** Reads the value of --ttl, which may be NULL. */
gboolean pl_cli_parse_ttl(const char *text, guint *days, GError **error);

/** Parses a URL to push to. */
PlFleetUrl *pl_cli_parse_push_url(const char *text, GError **error);

/** Prints any failure, which is no reason not to push. */
gboolean pl_cli_drop_expired(PlEngine *engine);
