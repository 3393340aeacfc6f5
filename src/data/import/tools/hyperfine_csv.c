/* hyperfine's CSV has only statistics: in seconds, or from version 2 on in the unit that a column names. It
 * is read as the JSON of one execution of the median's length. */
#include "base/error.h"
#include "data/import/rows.h"
#include "data/import/tools/tools.h"
#include "data/profile/guess.h"

#include <math.h>
#include <string.h>

#define PARAMETER "parameter"

typedef struct {
    GStrv titles;
    guint command; /* its column */
    json_t *results;
} Reader;

static void find_titles(Reader *reader, PlTextRow row)
{
    for (guint i = 0; i < row.count && !reader->titles; i++) {
        reader->command = i;
        reader->titles = g_ascii_strcasecmp(row.cells[i], "command") ? NULL : g_strdupv(row.cells);
    }
}

/* A spreadsheet may have made 8.0 of the 8 that is in the command. */
static json_t *parameter_value(const char *cell, const char *command)
{
    gboolean has_gained_point =
        !strstr(command, cell) && (g_str_has_suffix(cell, ".0") || g_str_has_suffix(cell, ",0"));
    return json_stringn(cell, strlen(cell) - (has_gained_point ? strlen(".0") : 0));
}

static double number_in(char *cell)
{
    char *end;
    double number = g_ascii_strtod(g_strdelimit(cell, ",", '.'), &end);
    return end > cell && !*end ? number : NAN;
}

static gboolean read_row(PlTextRow row, gpointer data, GError **error)
{
    Reader *reader = data;
    if (!reader->titles) {
        find_titles(reader, row);
        return TRUE;
    }
    if (pl_row_is_skipped(row, reader->titles, g_strv_length(reader->titles)) ||
        g_str_equal(row.cells[0], "Total"))
        return TRUE;
    g_autofree char *command =
        g_utf8_normalize(reader->command < row.count ? row.cells[reader->command] : "", -1, G_NORMALIZE_NFKC);
    json_t *parameters = json_object();
    double median = NAN, unit = 1;
    for (guint i = 0; command && i < row.count && reader->titles[i]; i++) {
        const char *title = reader->titles[i];
        if (!g_ascii_strncasecmp(title, PARAMETER, strlen(PARAMETER)) && title[strlen(PARAMETER)] &&
            *row.cells[i])
            json_object_set_new(parameters, title + strlen(PARAMETER "_"),
                                parameter_value(row.cells[i], command));
        else if (!g_ascii_strcasecmp(title, "median") || !g_ascii_strcasecmp(title, "time_wall_clock_median"))
            median = number_in(row.cells[i]);
        else if (!g_ascii_strcasecmp(title, "time_wall_clock_unit"))
            unit = pl_nanoseconds_in(row.cells[i]) / pl_nanoseconds_in("s");
    }
    json_array_append_new(reader->results, json_pack("{ss? so s[o*]}", "command", command, "parameters",
                                                     parameters, "times", json_real(median * unit)));
    return (median >= 0 && unit > 0 && isfinite(median * unit)) ||
           pl_fail(error, "line %zu has no median time; give the file as hyperfine wrote it", row.line);
}

/* After the @title, or before it if it is the last. */
static char separator_beside(const char *title)
{
    const char *place = title + strcspn(title, PL_SEPARATORS "\n");
    while (!*place || !strchr(PL_SEPARATORS, *place))
        place--;
    return *place;
}

gboolean pl_read_hyperfine_csv(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    json_auto_t *root = results.json = json_pack("{s[]}", "results");
    Reader reader = { .results = json_object_get(root, "results") };
    const char *title = strcasestr(results.text, "stddev");
    g_autoptr(PlRowSplitter) splitter = pl_row_splitter_new(separator_beside(title), read_row, &reader);
    gboolean is_read = pl_row_splitter_feed(splitter, results.text, strlen(results.text), error) &&
                       pl_row_splitter_feed(splitter, NULL, 0, error);
    g_strfreev(reader.titles);
    return is_read && pl_read_hyperfine(rows, results, error);
}
