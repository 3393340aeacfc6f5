/* url.h: clickhouse://HOST:PORT/DATABASE?LABEL=VALUE&since=1h, which names an engine and some of its
 * profiles. A URL with credentials is refused, so any that was parsed may be shown. */
#pragma once

#include "data/profile/run.h"

typedef struct {
    char *text;     /**< As it was typed. */
    char *server;   /**< "HOST:PORT" */
    char *database; /**< Letters, digits, _ and -. */
    gboolean uses_tls;
    GArray *labels, *excluded; /**< PlPair, from KEY=VALUE and KEY!=VALUE. A key may come more than once. */
    gint64 since, until;       /**< In seconds from 1970; -1 if not given. */
} PlFleetUrl;

/** Whether @operand has the form of a URL, of any scheme, and names no file. */
gboolean pl_is_url(const char *operand);

/** No message repeats @text, which may hold a password. */
PlFleetUrl *pl_fleet_url_parse(const char *text, GError **error);
void pl_fleet_url_free(PlFleetUrl *url); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlFleetUrl, pl_fleet_url_free)
