/* hyperfine's CSV has only statistics, in seconds. It is read as the JSON of one execution of the median's
 * length. */
#include "base/error.h"
#include "data/import/rows.h"
#include "data/import/tools/tools.h"

#include <string.h>

#define PARAMETER_PREFIX "parameter_"

typedef struct {
    GStrv titles;
    json_t *results;
} Reader;

static gboolean read_row(PlTextRow row, gpointer data, GError **error)
{
    Reader *reader = data;
    if (!reader->titles) {
        reader->titles = g_ascii_strcasecmp(row.cells[0], "command") ? NULL : g_strdupv(row.cells);
        return TRUE;
    }
    if (pl_row_is_skipped(row, reader->titles, g_strv_length(reader->titles)) ||
        g_str_equal(row.cells[0], "Total"))
        return TRUE;
    json_t *parameters = json_object(), *times = json_array();
    json_array_append_new(reader->results, json_pack("{ss so so}", "command", row.cells[0], "parameters",
                                                     parameters, "times", times));
    for (guint i = 1; i < row.count && reader->titles[i]; i++) {
        char *end;
        if (!g_ascii_strncasecmp(reader->titles[i], PARAMETER_PREFIX, strlen(PARAMETER_PREFIX)) &&
            *row.cells[i])
            json_object_set_new(parameters, reader->titles[i] + strlen(PARAMETER_PREFIX),
                                json_string(row.cells[i]));
        else if (!g_ascii_strcasecmp(reader->titles[i], "median") &&
                 g_ascii_strtod(g_strdelimit(row.cells[i], ",", '.'), &end) >= 0 && !*end &&
                 end > row.cells[i])
            json_array_append_new(times, json_real(g_ascii_strtod(row.cells[i], NULL)));
    }
    return json_array_size(times) ||
           pl_fail(error, "line %zu has no median in seconds; give the file as hyperfine wrote it", row.line);
}

gboolean pl_read_hyperfine_csv(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    json_auto_t *root = results.json = json_pack("{s[]}", "results");
    Reader reader = { NULL, json_object_get(root, "results") };
    const char *after_title = strcasestr(results.text, "stddev") + strlen("stddev");
    g_autoptr(PlRowSplitter) splitter =
        pl_row_splitter_new(after_title[strspn(after_title, "\" ")], read_row, &reader);
    gboolean is_read = pl_row_splitter_feed(splitter, results.text, strlen(results.text), error) &&
                       pl_row_splitter_feed(splitter, NULL, 0, error);
    g_strfreev(reader.titles);
    return is_read && pl_read_hyperfine(rows, results, error);
}
