/* Catch2's XML reporter gives the mean of each benchmark, in nanoseconds. */
#include "base/error.h"
#include "data/import/benchmark_names.h"
#include "data/import/tools/tools.h"

#include <string.h>

typedef struct {
    PlBenchmarkNames *names;
    GPtrArray *scopes; /* char *: the names of the open elements, empty for those that have none */
} Reader;

static const char *attribute(const char **names, const char **values, const char *wanted)
{
    for (; *names; names++, values++)
        if (g_str_equal(*names, wanted))
            return *values;
    return "";
}

static void on_start(G_GNUC_UNUSED GMarkupParseContext *context, const char *element, const char **names,
                     const char **values, gpointer data, G_GNUC_UNUSED GError **error)
{
    static const char *const named[] = { "TestCase", "Section", "BenchmarkResults", NULL };
    Reader *reader = data;
    g_ptr_array_add(reader->scopes,
                    g_strdup(g_strv_contains(named, element) ? attribute(names, values, "name") : ""));
    if (!g_str_equal(element, "mean") || !*attribute(names, values, "value"))
        return;
    g_autoptr(GString) name = g_string_new(NULL);
    for (guint i = 0; i < reader->scopes->len; i++)
        if (*(const char *)reader->scopes->pdata[i])
            g_string_append_printf(name, "%s%s", name->len ? "/" : "",
                                   (const char *)reader->scopes->pdata[i]);
    pl_benchmark_names_add(reader->names, name->str,
                           pl_benchmark_time(g_ascii_strtod(attribute(names, values, "value"), NULL)));
}

static void on_end(G_GNUC_UNUSED GMarkupParseContext *context, G_GNUC_UNUSED const char *element,
                   gpointer data, G_GNUC_UNUSED GError **error)
{
    GPtrArray *scopes = ((Reader *)data)->scopes;
    g_ptr_array_set_size(scopes, (gint)scopes->len - 1);
}

gboolean pl_read_catch2(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    static const GMarkupParser parser = { .start_element = on_start, .end_element = on_end };
    g_autoptr(PlBenchmarkNames) names = pl_benchmark_names_new();
    g_autoptr(GPtrArray) scopes = g_ptr_array_new_with_free_func(g_free);
    Reader reader = { names, scopes };
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &reader, NULL);
    g_autoptr(GError) fault = NULL;
    if (!g_markup_parse_context_parse(context, strchr(results.text, '<'), -1, &fault) ||
        !g_markup_parse_context_end_parse(context, &fault))
        return pl_fail(error,
                       "%s; let the tests run to their end, and write the XML apart with `-r xml -o FILE`",
                       fault->message);
    pl_benchmark_names_finish(names, rows);
    return TRUE;
}
