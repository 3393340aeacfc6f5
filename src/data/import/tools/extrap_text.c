/* Extra-P's text: PARAMETER and POINTS lines, then under each REGION and METRIC a DATA line for every point.
 */
#include "base/error.h"
#include "data/import/tools/extrap.h"
#include "data/import/tools/tools.h"

#include <math.h>
#include <string.h>

typedef struct {
    PlBenchmarkRows *rows;
    json_t *parameters, *coordinates; /* The second has those of all points, one after another. */
    const char *region, *metric;
    size_t next_point;
} Reader;

static size_t point_count(const Reader *reader)
{
    return json_array_size(reader->coordinates) / MAX(json_array_size(reader->parameters), 1);
}

static gboolean append_words(json_t *array, const char *text, gboolean are_numbers, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, are_numbers ? " \t()" : " \t", -1);
    for (char **word = words; *word; word++) {
        char *end;
        double number = g_ascii_strtod(*word, &end);
        if (are_numbers && (*end || !isfinite(number)))
            return pl_fail(error,
                           "'%.40s' is not a number; use a point for decimals, and spaces between numbers",
                           *word);
        if (**word)
            json_array_append_new(array, are_numbers ? json_real(number) : json_string(*word));
    }
    return TRUE;
}

static gboolean add_data(Reader *reader, const char *text, GError **error)
{
    size_t width = json_array_size(reader->parameters), first = width * reader->next_point++;
    if (reader->next_point > point_count(reader) || !width || json_array_size(reader->coordinates) % width)
        return pl_fail(
            error, "there is no point for this DATA line; POINTS needs a number for each parameter of each");
    json_auto_t *point = json_array(), *values = json_array();
    for (size_t i = 0; i < width; i++)
        json_array_append(point, json_array_get(reader->coordinates, first + i));
    json_auto_t *features = pl_extrap_features(reader->parameters, point, error);
    return features && append_words(values, text, TRUE, error) &&
           pl_extrap_add(reader->rows, reader->region, reader->metric, features, values, error);
}

static gboolean end_section(Reader *reader, GError **error)
{
    size_t given = reader->next_point;
    reader->next_point = 0;
    return !given || given == point_count(reader) ||
           pl_fail(error, "'%s' has %zu DATA lines for %zu points; give one for each", reader->region, given,
                   point_count(reader));
}

static gboolean read_line(Reader *reader, char *line, GError **error)
{
    char *rest = line + strcspn(g_strstrip(line), " \t");
    g_autofree char *keyword = g_ascii_strup(line, rest - line);
    g_strchug(rest);
    if (g_str_equal(keyword, "PARAMETER") || g_str_equal(keyword, "POINTS"))
        return append_words(keyword[1] == 'A' ? reader->parameters : reader->coordinates, rest,
                            keyword[1] == 'O', error);
    if (g_str_equal(keyword, "DATA"))
        return add_data(reader, rest, error);
    if (!g_str_equal(keyword, "REGION") && !g_str_equal(keyword, "METRIC"))
        return !*keyword || *keyword == '#' || !json_array_size(reader->parameters) ||
               pl_fail(error, "expected PARAMETER, POINTS, METRIC, REGION or DATA");
    if (!end_section(reader, error))
        return FALSE;
    *(*keyword == 'R' ? &reader->region : &reader->metric) = rest;
    return TRUE;
}

gboolean pl_read_extrap_text(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    json_auto_t *parameters = json_array(), *coordinates = json_array();
    Reader reader = { rows, parameters, coordinates, "", "", 0 };
    g_auto(GStrv) lines = g_regex_split_simple("\\R", results.text, 0, 0);
    for (guint i = 0; lines[i]; i++) {
        if (!read_line(&reader, lines[i], error)) {
            g_prefix_error(error, "line %u: ", i + 1);
            return FALSE;
        }
    }
    return end_section(&reader, error);
}
