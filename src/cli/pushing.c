#include "cli/pushing.h"

#include "base/error.h"
#include "base/numbers.h"
#include "cli/cli.h"
#include "data/fleet/tables.h"

#include <math.h>

enum { DEFAULT_TTL_DAYS = 30 };

gboolean pl_cli_parse_ttl(const char *text, guint *days, GError **error)
{
    double count = !text ? DEFAULT_TTL_DAYS
                   : g_ascii_strcasecmp(text, "forever") == 0
                       ? INFINITY
                       : pl_typed_duration(text) / 1e9 / PL_SECONDS_PER_DAY;
    if (!(count >= 1))
        return pl_fail(error, "--ttl takes a day or more, such as 7d or 90d, or `forever`, not '%s'", text);
    *days = (guint)fmin(ceil(count), G_MAXUINT);
    return TRUE;
}

PlFleetUrl *pl_cli_parse_push_url(const char *text, GError **error)
{
    g_autoptr(PlFleetUrl) url = pl_fleet_url_parse(text, error);
    return url && pl_fleet_check_push_url(url, error) ? g_steal_pointer(&url) : NULL;
}

gboolean pl_cli_drop_expired(PlEngine *engine)
{
    g_autoptr(GError) error = NULL;
    if (!pl_fleet_drop_expired(engine, &error))
        pl_cli_say("expired profiles stay in the engine, unread: %s", error->message);
    return !error;
}
