#include "data/fleet/row_binary.h"
#include "data/fleet/sql.h"
#include "data/fleet/url.h"

static void test_url_places(void)
{
    static const char *const cases[][3] = {
        { "clickhouse://db/perf", "db:8123", "perf" },
        { "ClickHouses://db.example/a-b_1/", "db.example:8443", "a-b_1" },
        { "clickhouse://[::1]:9/perf?", "[::1]:9", "perf" },
        { "clickhouse://db:1/perf?owner=a@b/c&&x=", "db:1", "perf" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PlFleetUrl) url = pl_fleet_url_parse(cases[i][0], NULL);
        g_assert_nonnull(url);
        g_assert_cmpstr(url->server, ==, cases[i][1]);
        g_assert_cmpstr(url->database, ==, cases[i][2]);
    }
}

static void test_url_times(void)
{
    static const char *const spellings[] = { "2025-01-31",          "20250131",
                                             "2025-01-31%2000:00",  "2025-01-31t00:00z",
                                             "2025-01-31T00:00:00", "2025-01-30T19:00-05:00" };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autofree char *text = g_strconcat("clickhouse://db/perf?since=", spellings[i], NULL);
        g_autoptr(PlFleetUrl) url = pl_fleet_url_parse(text, NULL);
        g_assert_nonnull(url);
        g_assert_cmpint(url->since, ==, 1738281600);
    }
}

static void test_bad_urls_are_not_repeated(void)
{
    static const char *const texts[] = {
        "clickhouse://me:secret@db/perf",       "clickhouse://me:secret/perf",
        "clickhouse://db/perf?Password=secret", "secret",
        "clickhouse://db/perf?secret",          "clickhouse://db/secret/more",
        "clickhouse://db:99999/secret",         "clickhouse:///secret",
        "clickhouse://db/perf?a=secret%00",     "clickhouse://db/perf?a=secret%ff"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(pl_fleet_url_parse(texts[i], &error));
        g_assert_null(strstr(error->message, "secret"));
    }
}

static void test_text_stays_text(void)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    pl_sql_text(sql, "a = ", "é'\\\n");
    g_assert_cmpstr(sql->str, ==, "a = 'é\\x27\\x5C\\x0A'");
}

static void test_an_answer_cut_anywhere_is_damaged(void)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autofree char *long_text = g_strnfill(200, 'x');
    pl_binary_integer(bytes, G_MAXUINT64 - 1, 8);
    pl_binary_texts(bytes, &(GPtrArray){ (gpointer[]){ long_text, "" }, 2 });
    pl_binary_double(bytes, 0.1);
    for (size_t size = 0; size <= bytes->len; size++) {
        g_autofree guint8 *copy = g_memdup2(bytes->str, MAX(size, 1));
        g_autoptr(GStringChunk) chunk = g_string_chunk_new(64);
        PlAnswer answer = { copy, copy + size, chunk, FALSE };
        guint64 integer = pl_answer_integer(&answer);
        g_autoptr(GPtrArray) texts = pl_answer_texts(&answer);
        double number = pl_answer_double(&answer);
        g_assert_cmpint(answer.is_damaged, ==, size < bytes->len);
        if (!answer.is_damaged)
            g_assert_true(integer == G_MAXUINT64 - 1 && texts->len == 2 &&
                          g_str_equal(texts->pdata[0], long_text) && number == 0.1);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/fleet/url-places", test_url_places);
    g_test_add_func("/fleet/url-times", test_url_times);
    g_test_add_func("/fleet/bad-urls", test_bad_urls_are_not_repeated);
    g_test_add_func("/fleet/text", test_text_stays_text);
    g_test_add_func("/fleet/cut-answer", test_an_answer_cut_anywhere_is_damaged);
    return g_test_run();
}
