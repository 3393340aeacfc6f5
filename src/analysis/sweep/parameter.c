#include "analysis/sweep/parameter.h"

#include "base/error.h"
#include "base/names.h"
#include "base/numbers.h"

#include <glob.h>
#include <math.h>
#include <string.h>

enum { FIRST_OF_RANGE = 6, FIRST_OF_OPEN_RANGE = 3 };

static void parameter_free(gpointer data)
{
    PlParameter *parameter = data;
    g_free(parameter->name);
    g_ptr_array_unref(parameter->values);
    g_free(parameter);
}

static char *number_text(double value, const char *format)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_formatd(text, sizeof text, format, value));
}

guint pl_parameter_add_value(PlParameter *parameter, double value)
{
    g_autofree char *text =
        parameter->is_whole ? number_text(round(value), "%.0f") : number_text(value, "%.4g");
    guint index = parameter->values->len;
    if (!g_ptr_array_find_with_equal_func(parameter->values, text, g_str_equal, &index))
        g_ptr_array_add(parameter->values, g_steal_pointer(&text));
    return index;
}

static gboolean start_range(PlParameter *parameter, const char *text, GError **error)
{
    static const double LARGEST = 1e15;
    double low = parameter->low, high = parameter->high;
    parameter->is_range = TRUE;
    parameter->is_whole = low == floor(low) && high == floor(high);
    if (!(low < high) || fmax(low, isinf(high) ? 0 : high) > LARGEST)
        return pl_fail(
            error, "--each %s: a range goes from a number up to a larger one, as in 1k..64k or 1k..", text);
    pl_parameter_add_value(parameter, low);
    /* A scale of ratios has no 0. */
    low = parameter->low = low ? low : parameter->is_whole ? 1 : high / 100;
    int count = isinf(high) ? FIRST_OF_OPEN_RANGE : FIRST_OF_RANGE;
    for (int i = 0; i < count; i++)
        pl_parameter_add_value(parameter, low * pow(isinf(high) ? 2 : pow(high / low, 1.0 / (count - 1)), i));
    return TRUE;
}

static gboolean add_item(PlParameter *parameter, const char *item, GError **error)
{
    glob_t files;
    if (!strpbrk(item, "*?[") && *item != '~') {
        g_ptr_array_add(parameter->values, g_strdup(item));
        return TRUE;
    }
    int failure = glob(item, GLOB_TILDE, NULL, &files);
    for (size_t i = 0; !failure && i < files.gl_pathc; i++)
        g_ptr_array_add(parameter->values, g_strdup(files.gl_pathv[i]));
    globfree(&files);
    return !failure || pl_fail(error, "--each %s: no file matches '%s'", parameter->name, item);
}

static gboolean parse_list(PlParameter *parameter, const char *text, GError **error)
{
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    gboolean are_numbers = TRUE;
    for (char **item = items; *item; item++) {
        if (*g_strstrip(*item) && !add_item(parameter, *item, error))
            return FALSE;
        are_numbers &= !**item || !isnan(pl_typed_number(*item));
    }
    /* Few programs read 4k. Other numbers stay as typed, since 1.10 or 007 may be a name. */
    for (guint i = 0; are_numbers && i < parameter->values->len; i++) {
        char *value = parameter->values->pdata[i];
        if (!g_ascii_isdigit(value[strlen(value) - 1]) && !g_file_test(value, G_FILE_TEST_EXISTS)) {
            parameter->values->pdata[i] = number_text(pl_typed_number(value), "%.15g");
            g_free(value);
        }
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < parameter->values->len;)
        if (g_hash_table_contains(seen, parameter->values->pdata[i]))
            g_ptr_array_remove_index(parameter->values, i);
        else
            g_hash_table_add(seen, parameter->values->pdata[i++]);
    return parameter->values->len ||
           pl_fail(
               error,
               "--each %s has no values; give a list (1,2,8), a range (1k..64k or 1k..) or a glob of files",
               parameter->name);
}

static gboolean parse(PlParameter *parameter, const char *text, GError **error)
{
    static PlNameRegex name = { .source = "^[a-z_]\\w*$" },
                       range = { .source = "^\\s*-?\\d[^/,]*\\.\\.[^/,]*$" };
    const char *equals = strchr(text, '=');
    parameter->name = g_strstrip(g_strndup(text, equals ? (size_t)(equals - text) : 0));
    if (!equals || !pl_name_fits(parameter->name, &name))
        return pl_fail(
            error, "--each takes NAME=VALUES, such as n=1,2,8 or n=1k..64k or 'file=*.json', not '%s'", text);
    if (!pl_name_fits(equals + 1, &range))
        return parse_list(parameter, equals + 1, error);
    g_auto(GStrv) ends = g_strsplit(equals + 1, "..", 2);
    parameter->low = pl_typed_number(g_strstrip(ends[0]));
    parameter->high = *g_strstrip(ends[1]) ? pl_typed_number(ends[1]) : INFINITY;
    return start_range(parameter, text, error);
}

GPtrArray *pl_parameters_parse(char *const *texts, char *const *command, GError **error)
{
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(parameter_free);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *words = g_strjoinv("\n", (char **)command);
    for (; *texts; texts++) {
        PlParameter *parameter = g_new0(PlParameter, 1);
        parameter->values = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(parameters, parameter);
        if (!parse(parameter, *texts, error))
            return NULL;
        g_autofree char *mark = g_strconcat("{", parameter->name, "}", NULL);
        if (!g_hash_table_add(names, parameter->name))
            pl_fail(error, "--each %s is given twice; put all its values in one list", parameter->name);
        else if (!strstr(words, mark))
            pl_fail(error, "the command has no %s for --each to replace; write it where the value goes",
                    mark);
        else
            continue;
        return NULL;
    }
    return g_steal_pointer(&parameters);
}

char *pl_parameters_substitute(const GPtrArray *parameters, const guint *point, const char *word)
{
    GString *text = g_string_new(NULL);
    while (*word) {
        size_t used = 0;
        for (guint i = 0; *word == '{' && !used && i < parameters->len; i++) {
            const PlParameter *parameter = parameters->pdata[i];
            size_t length = strlen(parameter->name);
            if (g_str_has_prefix(word + 1, parameter->name) && word[1 + length] == '}') {
                g_string_append(text, parameter->values->pdata[point[i]]);
                used = length + 2;
            }
        }
        g_string_append_len(text, word, !used);
        word += MAX(used, 1);
    }
    return g_string_free(text, FALSE);
}
