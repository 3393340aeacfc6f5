#include "data/fleet/engine.h"

#include "base/error.h"
#include "base/numbers.h"
#include "data/fleet/libcurl.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <zlib.h>

enum { CONNECT_MS = 10000, DEFAULT_TIME_LIMIT_S = 300, ATTEMPTS = 3, FIRST_PAUSE_US = 250000 };
enum { LONGEST_MESSAGE = 400, LONGEST_ANSWER = 1 << 30 };

/* The engine holds its answer back until the query has ended, so that a late error still sets the status. */
#define READING "wait_end_of_query=1&skip_unavailable_shards=0"
#define WRITING "wait_end_of_query=1&insert_distributed_sync=1"

struct PlEngine {
    const PlFleetUrl *url;
    const PlLibcurl *curl;
    CURL *handle;
    struct curl_slist *headers; /* The first is for inserts alone. */
    GString *answer;
    char cause[CURL_ERROR_SIZE];
    PlEngineOutcome outcome;
    _Atomic gint64 deadline_us;
};

static size_t receive(char *bytes, G_GNUC_UNUSED size_t size, size_t count, void *answer)
{
    return g_string_append_len(answer, bytes, (gssize)count)->len <= LONGEST_ANSWER ? count : 0;
}

static int is_past_deadline(void *engine, G_GNUC_UNUSED curl_off_t to_get, G_GNUC_UNUSED curl_off_t got,
                            G_GNUC_UNUSED curl_off_t to_send, G_GNUC_UNUSED curl_off_t sent)
{
    return g_get_monotonic_time() > ((PlEngine *)engine)->deadline_us;
}

static const char *setting(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static void set_credentials(const PlEngine *engine)
{
    const char *user = setting("CLICKHOUSE_USER"), *password = setting("CLICKHOUSE_PASSWORD");
    if (user || password)
        engine->curl->set(engine->handle, CURLOPT_USERNAME, user ? user : "default");
    if (password) {
        engine->curl->set(engine->handle, CURLOPT_PASSWORD, password);
    } else {
        engine->curl->set(engine->handle, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
        engine->curl->set(engine->handle, CURLOPT_NETRC_FILE, setting("NETRC"));
    }
    const char *authorities = setting("CURL_CA_BUNDLE") ?: setting("SSL_CERT_FILE");
    if (authorities)
        engine->curl->set(engine->handle, CURLOPT_CAINFO, authorities);
}

PlEngine *pl_engine_new(const PlFleetUrl *url, GError **error)
{
    const char *limit = setting("PERFLAW_TIMEOUT");
    double limit_ms = limit ? pl_typed_duration(limit) / 1e6 : DEFAULT_TIME_LIMIT_S * 1e3;
    if (!(limit_ms >= 1)) {
        pl_fail(error, "PERFLAW_TIMEOUT takes a time such as 30s or 10m, not '%s'", limit);
        return NULL;
    }
    const PlLibcurl *curl = pl_libcurl(error);
    if (!curl)
        return NULL;
    PlEngine *engine = g_new(PlEngine, 1);
    *engine = (PlEngine){ .url = url,
                          .curl = curl,
                          .handle = curl->init(),
                          .answer = g_string_new(NULL),
                          .deadline_us = G_MAXINT64 };
    static const char *const headers[] = { "Content-Encoding: deflate",
                                           "Content-Type: application/octet-stream", "Expect:" };
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        engine->headers = curl->append(engine->headers, headers[i]);
    curl->set(engine->handle, CURLOPT_USERAGENT, "perflaw/" PERFLAW_VERSION);
    curl->set(engine->handle, CURLOPT_WRITEFUNCTION, receive);
    curl->set(engine->handle, CURLOPT_WRITEDATA, engine->answer);
    curl->set(engine->handle, CURLOPT_XFERINFOFUNCTION, is_past_deadline);
    curl->set(engine->handle, CURLOPT_XFERINFODATA, engine);
    curl->set(engine->handle, CURLOPT_MAXCONNECTS, 1L);
    curl->set(engine->handle, CURLOPT_NOPROGRESS, 0L);
    curl->set(engine->handle, CURLOPT_ERRORBUFFER, engine->cause);
    /* The recorder's signals are its own. */
    curl->set(engine->handle, CURLOPT_NOSIGNAL, 1L);
    curl->set(engine->handle, CURLOPT_CONNECTTIMEOUT_MS, (long)fmin(CONNECT_MS, limit_ms));
    curl->set(engine->handle, CURLOPT_TIMEOUT_MS, (long)fmin(limit_ms, G_MAXINT));
    set_credentials(engine);
    return engine;
}

void pl_engine_free(PlEngine *engine)
{
    if (!engine)
        return;
    engine->curl->cleanup(engine->handle);
    engine->curl->free_list(engine->headers);
    g_string_free(engine->answer, TRUE);
    g_free(engine);
}

const PlFleetUrl *pl_engine_url(const PlEngine *engine)
{
    return engine->url;
}

PlEngineOutcome pl_engine_outcome(const PlEngine *engine)
{
    return engine->outcome;
}

void pl_engine_give_up_after(PlEngine *engine, int seconds)
{
    engine->deadline_us = g_get_monotonic_time() + (gint64)seconds * G_USEC_PER_SEC;
}

gboolean pl_engine_may_retry(PlEngine *engine, int attempt, GError **error)
{
    if (engine->outcome != PL_ENGINE_UNAVAILABLE || attempt + 1 >= ATTEMPTS ||
        g_get_monotonic_time() > engine->deadline_us)
        return FALSE;
    /* At random, or a fleet that failed together would come back together. */
    g_usleep((gulong)((FIRST_PAUSE_US << 2 * attempt) * g_random_double_range(0.5, 1)));
    g_clear_error(error);
    return TRUE;
}

static gboolean fail_to_reach(PlEngine *engine, CURLcode result, GError **error)
{
    const char *advice = "check that ClickHouse is running, and that this is its HTTP port";
    if (result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE) {
        engine->outcome = PL_ENGINE_REFUSED;
        advice = "to trust an authority of your own, name its certificate in SSL_CERT_FILE";
    } else if (result == CURLE_SSL_CONNECT_ERROR) {
        advice = "for a port without TLS, use clickhouse://";
    } else if (result == CURLE_OPERATION_TIMEDOUT || result == CURLE_ABORTED_BY_CALLBACK) {
        advice = "if it is only slow, set PERFLAW_TIMEOUT, as to 20m";
    }
    return pl_fail(error, "no answer from %s: %s; %s", engine->url->server,
                   *engine->cause ? engine->cause : engine->curl->strerror(result), advice);
}

/* The start of the answer, on one line, without the wrapping of an exception. */
static char *answer_in_brief(const PlEngine *engine)
{
    static const char opening[] = "DB::Exception: ", closing[] = ", e.what() =";
    GString *text = g_string_new(engine->answer->str);
    if (setting("CLICKHOUSE_PASSWORD"))
        g_string_replace(text, setting("CLICKHOUSE_PASSWORD"), "***", 0);
    g_autofree char *whole = g_string_free(text, FALSE);
    char *start = strstr(whole, opening) ? strstr(whole, opening) + strlen(opening) : whole;
    if (strstr(start, closing))
        *strstr(start, closing) = '\0';
    g_strstrip(g_strdelimit(start, "\r\n\t", ' '));
    return g_utf8_make_valid(start, (gssize)MIN(strlen(start), LONGEST_MESSAGE));
}

static gboolean fail_as_answered(PlEngine *engine, long status, GError **error)
{
    const char *server = engine->url->server, *code = strstr(engine->answer->str, "Code: ");
    g_autofree char *message = answer_in_brief(engine);
    engine->outcome = PL_ENGINE_REFUSED;
    switch (code ? g_ascii_strtoll(code + strlen("Code: "), NULL, 10) : -status) {
    case 60: /* UNKNOWN_TABLE */
    case 81: /* UNKNOWN_DATABASE */
        engine->outcome = PL_ENGINE_NO_TABLE;
        return pl_fail(error, "%s lacks perflaw's tables (%s); `perflaw push` creates them", server, message);
    case 192: /* UNKNOWN_USER */
    case 193: /* WRONG_PASSWORD */
    case 194: /* REQUIRED_PASSWORD */
    case 195: /* IP_ADDRESS_NOT_ALLOWED */
    case 516: /* AUTHENTICATION_FAILED */
    case -401:
    case -403:
        return pl_fail(error,
                       "%s did not accept the credentials; set CLICKHOUSE_USER and CLICKHOUSE_PASSWORD, or "
                       "put them in ~/.netrc",
                       server);
    case 32:  /* ATTEMPT_TO_READ_AFTER_EOF */
    case 209: /* SOCKET_TIMEOUT */
    case 210: /* NETWORK_ERROR */
    case 279: /* ALL_CONNECTION_TRIES_FAILED */
        engine->outcome = PL_ENGINE_UNAVAILABLE;
        return pl_fail(error, "%s cannot reach all its shards (%s); start the one that is down", server,
                       message);
    case 202: /* TOO_MANY_SIMULTANEOUS_QUERIES */
    case 252: /* TOO_MANY_PARTS */
    case -429:
    case -502:
    case -503:
    case -504:
        engine->outcome = PL_ENGINE_UNAVAILABLE;
        return pl_fail(error, "%s is not taking requests (%s); try again later", server, message);
    default:
        return code ? pl_fail(error, "%s refused a request: %s", server, message)
                    : pl_fail(
                          error,
                          "%s answered with HTTP status %ld (%s); check that this is ClickHouse's HTTP port",
                          server, status, message);
    }
}

static gboolean post(PlEngine *engine, const char *parameters, const void *body, size_t size,
                     gboolean is_insert, GError **error)
{
    g_autofree char *target = g_strdup_printf("%s://%s/?%s", engine->url->uses_tls ? "https" : "http",
                                              engine->url->server, parameters);
    const PlLibcurl *curl = engine->curl;
    g_string_truncate(engine->answer, 0);
    engine->outcome = PL_ENGINE_UNAVAILABLE;
    curl->set(engine->handle, CURLOPT_URL, target);
    curl->set(engine->handle, CURLOPT_HTTPHEADER, is_insert ? engine->headers : engine->headers->next);
    /* If a connection that was used before closes without an answer, libcurl sends the request again by
     * itself. */
    curl->set(engine->handle, CURLOPT_FRESH_CONNECT, (long)is_insert);
    curl->set(engine->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    curl->set(engine->handle, CURLOPT_POSTFIELDS, body);
    CURLcode result = curl->perform(engine->handle);
    long status = 0;
    curl->get(engine->handle, CURLINFO_RESPONSE_CODE, &status);
    if (status > 200 && (result == CURLE_OK || engine->answer->len))
        return fail_as_answered(engine, status, error);
    if (result != CURLE_OK)
        return fail_to_reach(engine, result, error);
    engine->outcome = PL_ENGINE_ANSWERED;
    return TRUE;
}

static gboolean post_with_retries(PlEngine *engine, const char *parameters, const char *sql, GError **error)
{
    for (int attempt = 0; !post(engine, parameters, sql, strlen(sql), FALSE, error); attempt++)
        if (!pl_engine_may_retry(engine, attempt, error))
            return FALSE;
    return TRUE;
}

static gboolean fail_to_understand(PlEngine *engine, GError **error)
{
    engine->outcome = PL_ENGINE_REFUSED;
    return pl_fail(error,
                   "the answer of %s makes no sense; check that this is ClickHouse's HTTP port, and that "
                   "perflaw made the tables of %s",
                   engine->url->server, engine->url->database);
}

static gboolean select_rows(PlEngine *engine, const char *query, PlTakeAnswer take, gpointer data,
                            GError **error)
{
    g_autofree char *sql = g_strconcat(query, " FORMAT RowBinary", NULL);
    g_autofree char *parameters = g_strconcat(READING "&database=", engine->url->database, NULL);
    if (!post_with_retries(engine, parameters, sql, error))
        return FALSE;
    const guint8 *bytes = (const guint8 *)engine->answer->str;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 12);
    PlAnswer answer = { bytes, bytes + engine->answer->len, texts, FALSE };
    while (answer.next < answer.end && !answer.is_damaged)
        take(&answer, data);
    return !answer.is_damaged || fail_to_understand(engine, error);
}

gboolean pl_engine_select(PlEngine *engine, PlTakeAnswer take, gpointer data, GError **error,
                          const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *query = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return select_rows(engine, query, take, data, error);
}

typedef struct {
    guint64 *values;
    guint count;
} Integers;

static void take_integers(PlAnswer *row, gpointer data)
{
    const Integers *integers = data;
    for (guint i = 0; i < integers->count; i++)
        integers->values[i] = pl_answer_integer(row);
    row->is_damaged |= row->next != row->end;
}

gboolean pl_engine_integers(PlEngine *engine, guint64 *integers, guint count, GError **error,
                            const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *query = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return select_rows(engine, query, take_integers, &(Integers){ integers, count }, error);
}

gboolean pl_engine_execute(PlEngine *engine, const char *sql, GError **error)
{
    return post_with_retries(engine, "wait_end_of_query=1", sql, error);
}

gboolean pl_engine_insert(PlEngine *engine, const char *table, const char *columns, const GString *rows,
                          GError **error)
{
    g_autofree char *sql = g_strdup_printf("INSERT INTO %s (%s) FORMAT RowBinary", table, columns);
    g_autofree char *escaped = g_uri_escape_string(sql, NULL, FALSE);
    g_autofree char *parameters =
        g_strconcat(WRITING "&database=", engine->url->database, "&query=", escaped, NULL);
    uLongf size = compressBound(rows->len);
    g_autofree Bytef *body = g_malloc(size);
    if (compress2(body, &size, (const Bytef *)rows->str, rows->len, Z_BEST_SPEED) != Z_OK)
        return pl_fail(error, "there is no memory to compress the rows of %s", table);
    /* A server that answers anything with 200 must not pass for having stored the rows. */
    return post(engine, parameters, body, size, TRUE, error) &&
           (!engine->answer->len || fail_to_understand(engine, error));
}
