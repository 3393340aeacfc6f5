#include "data/fleet/url.h"

#include "base/error.h"
#include "base/numbers.h"

#include <math.h>
#include <string.h>

#define FORM "clickhouse://HOST:PORT/DATABASE"
#define CREDENTIALS_ADVICE                                                                                   \
    "a URL takes no credentials, since messages and reports show it; set CLICKHOUSE_USER and "               \
    "CLICKHOUSE_PASSWORD, or use ~/.netrc"

enum { HTTP_PORT = 8123, HTTPS_PORT = 8443, LONGEST_URL = 16384 };

gboolean pl_is_url(const char *operand)
{
    return g_regex_match_simple("^[a-z][a-z0-9+.-]*://", operand, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
           !g_file_test(operand, G_FILE_TEST_EXISTS);
}

/* GLib wants both the time of day and its seconds. */
static GDateTime *parse_date(const char *text)
{
    g_autoptr(GRegex) minutes = g_regex_new("[T ]\\d\\d:\\d\\d(?!:)", 0, 0, NULL);
    g_autofree char *upper = g_ascii_strup(text, -1);
    g_autofree char *whole = strpbrk(upper, "T ") ? g_regex_replace(minutes, upper, -1, 0, "\\0:00", 0, NULL)
                                                  : g_strconcat(upper, "T00:00:00", NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    return g_date_time_new_from_iso8601(whole, utc);
}

static gboolean parse_time(const char *key, const char *text, gint64 *time, GError **error)
{
    double now = (double)g_get_real_time() / G_USEC_PER_SEC, seconds = NAN;
    g_autoptr(GDateTime) date = parse_date(text);
    if (date)
        seconds = (double)g_date_time_to_unix(date);
    else if (g_ascii_strcasecmp(text, "now") == 0)
        seconds = now + 1;
    else if (isnan(pl_typed_number(text)) || g_str_has_suffix(text, "m") || g_str_has_suffix(text, "M"))
        seconds = now - pl_typed_duration(text + (*text == '-')) / 1e9;
    if (isnan(seconds))
        return pl_fail(error,
                       "%s takes an age such as 30m, 1h or 7d, or a time in UTC such as 2025-01-31 or "
                       "2025-01-31T14:00, not '%s'",
                       key, text);
    *time = (gint64)CLAMP(seconds, 0, G_MAXUINT32);
    return TRUE;
}

static gboolean parse_parameter(PlFleetUrl *url, const char *parameter, GError **error)
{
    const char *equals = strchr(parameter, '=');
    gboolean excludes = equals && equals > parameter && equals[-1] == '!';
    g_autofree char *key = equals ? g_uri_unescape_segment(parameter, equals - excludes, NULL) : NULL;
    g_autofree char *value = equals ? g_uri_unescape_string(equals + 1, NULL) : NULL;
    if (!key || !*key || !value || !g_utf8_validate(key, -1, NULL) || !g_utf8_validate(value, -1, NULL))
        return pl_fail(error, "after its ?, a URL takes LABEL=VALUE pairs in UTF-8, joined by &; in a value, "
                              "write %%26 for & and %%25 for %%");
    gboolean is_since = g_ascii_strcasecmp(key, "since") == 0;
    if (is_since || g_ascii_strcasecmp(key, "until") == 0)
        return excludes ? pl_fail(error, "%s takes =, not !=", key)
                        : parse_time(key, value, is_since ? &url->since : &url->until, error);
    PlPair pair = { g_steal_pointer(&key), g_steal_pointer(&value) };
    g_array_append_val(excludes ? url->excluded : url->labels, pair);
    return TRUE;
}

static gboolean parse_place(PlFleetUrl *url, const char *text, GError **error)
{
    g_autofree char *scheme = NULL, *host = NULL, *path = NULL;
    int port = -1;
    if (!g_uri_split(text, G_URI_FLAGS_NONE, &scheme, NULL, &host, &port, &path, NULL, NULL, NULL) || !host ||
        !g_regex_match_simple("^[\\w.:-]+\\z", host, G_REGEX_RAW, 0))
        return pl_fail(error, "a URL has the form " FORM);
    url->uses_tls = g_strcmp0(scheme, "clickhouses") == 0;
    if (!url->uses_tls && g_strcmp0(scheme, "clickhouse") != 0)
        return pl_fail(error, "perflaw reads no %s:// URL; use " FORM ", or clickhouses:// for TLS", scheme);
    if (!g_regex_match_simple("^/[A-Za-z0-9_-]+/?\\z", path, G_REGEX_RAW, 0))
        return pl_fail(error, "the URL must name a database, in letters, digits, _ and -: " FORM);
    url->database = g_strndup(path + 1, strcspn(path + 1, "/"));
    url->server = g_strdup_printf(strchr(host, ':') ? "[%s]:%d" : "%s:%d", host,
                                  port >= 0       ? port
                                  : url->uses_tls ? HTTPS_PORT
                                                  : HTTP_PORT);
    return TRUE;
}

PlFleetUrl *pl_fleet_url_parse(const char *text, GError **error)
{
    g_autoptr(PlFleetUrl) url = g_new(PlFleetUrl, 1);
    *url = (PlFleetUrl){
        .text = g_strdup(text), .labels = pl_pairs_new(), .excluded = pl_pairs_new(), .since = -1, .until = -1
    };
    g_autofree char *place = g_strndup(text, strcspn(text, "?"));
    /* Only a label's value may have an @. */
    if (g_regex_match_simple("^[^=]*@|^[^?]*@|[?&]password!?=", text, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
        pl_fail(error, CREDENTIALS_ADVICE);
        return NULL;
    }
    if (strlen(text) > LONGEST_URL) {
        pl_fail(error, "a URL may have at most %d bytes; select by fewer labels", LONGEST_URL);
        return NULL;
    }
    if (!parse_place(url, place, error))
        return NULL;
    g_auto(GStrv) parameters = g_strsplit(text + strlen(place) + (strchr(text, '?') != NULL), "&", -1);
    for (char **parameter = parameters; *parameter; parameter++)
        if (**parameter && !parse_parameter(url, *parameter, error))
            return NULL;
    if (url->until >= 0 && url->since >= url->until) {
        pl_fail(error, "since must come before until, as in since=2h&until=1h");
        return NULL;
    }
    return g_steal_pointer(&url);
}

void pl_fleet_url_free(PlFleetUrl *url)
{
    if (!url)
        return;
    g_free(url->text);
    g_free(url->server);
    g_free(url->database);
    g_array_unref(url->labels);
    g_array_unref(url->excluded);
    g_free(url);
}
