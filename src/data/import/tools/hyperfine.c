/* hyperfine writes each command with its parameters filled in. To name a benchmark, we recover what the user
 * typed: the one template, such as `sort {n}.txt`, that gives all of its commands. */
#include "base/error.h"
#include "base/json.h"
#include "data/import/tools/tools.h"
#include "data/profile/guess.h"

#include <ctype.h>
#include <string.h>

enum { MOST_STEPS = 1 << 20, MOST_DEPTH = 1000, NEWEST_SCHEMA = 2 };

typedef struct {
    json_t *results;
    size_t count;
    GString *template;
    unsigned steps;
} Search;

static const char *command_of(const json_t *result)
{
    return pl_json_text_at(result, json_is_string(json_object_get(result, "name")) ? "name" : "command");
}

static const char *parameter_of(const json_t *result, const char *name)
{
    const json_t *parameters = json_object_get(result, "parameters"),
                 *value = json_object_get(parameters, name);
    return json_is_object(value) ? pl_json_text_at(value, "value") : pl_json_text_at(parameters, name);
}

/* Moves each command's place in @at past its value of the parameter @name, if all have that there. */
static gboolean pass_parameter(const Search *search, const char *name, const char **at)
{
    const json_t *first = json_array_get(search->results, 0);
    const char *start = at[0];
    gboolean varies = FALSE;
    for (size_t i = 0; i < search->count; i++) {
        const char *value = parameter_of(json_array_get(search->results, i), name);
        if (!g_str_has_prefix(at[i], value))
            return FALSE;
        at[i] += strlen(value);
        varies |= !g_str_equal(value, parameter_of(first, name));
    }
    if (varies || start == at[0])
        return varies;
    /* With one value there is nothing to compare, but the 1 in 100 is surely no parameter. */
    int (*joins)(int) = isdigit((guchar)*start) ? isdigit : isalpha;
    return !(start > command_of(first) && joins((guchar)start[-1])) && !joins((guchar)*at[0]);
}

/* Completes the template from the places @at, which it uses up. */
static gboolean complete(Search *search, const char **at, unsigned depth)
{
    size_t count = search->count;
    json_t *parameters = json_object_get(json_array_get(search->results, 0), "parameters"), *value;
    g_autofree const char **ahead = g_memdup2(at, count * sizeof *at);
    while (depth < MOST_DEPTH && search->steps++ < MOST_STEPS) {
        const char *name;
        size_t length = search->template->len;
        json_object_foreach (parameters, name, value) {
            memcpy(ahead, at, count * sizeof *at);
            if (!pass_parameter(search, name, ahead))
                continue;
            g_string_append_printf(search->template, "{%s}", name);
            if (complete(search, ahead, depth + 1))
                return TRUE;
            g_string_truncate(search->template, length);
        }
        char letter = *at[0];
        for (size_t i = 0; i < count; i++)
            if (*at[i]++ != letter)
                return FALSE;
        if (!letter)
            return TRUE;
        g_string_append_c(search->template, letter);
    }
    return FALSE;
}

/* NULL if there is none, as when each value was given a name of its own. */
static char *template_of(json_t *results)
{
    size_t count = json_array_size(results);
    if (!count)
        return NULL;
    Search search = { results, count, g_string_new(NULL), 0 };
    g_autofree const char **at = g_new(const char *, count);
    for (size_t i = 0; i < count; i++)
        at[i] = command_of(json_array_get(results, i));
    gboolean is_found = complete(&search, at, 0);
    return g_string_free(search.template, !is_found);
}

/* Each command is run once with each set of parameters, so the second result with a set is the second
 * command's. One with no parameters, such as the --reference, is on its own. Returns an array of results for
 * each command. */
static json_t *group_by_command(json_t *results)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_t *groups = json_array(), *result;
    json_auto_t *alone = json_array();
    size_t i;
    json_array_foreach (results, i, result) {
        const json_t *parameters = json_object_get(result, "parameters");
        if (!json_object_size(parameters)) {
            json_array_append_new(alone, json_pack("[O]", result));
            continue;
        }
        char *key = json_dumps(parameters, JSON_SORT_KEYS);
        guint group = GPOINTER_TO_UINT(g_hash_table_lookup(seen, key));
        g_hash_table_replace(seen, key, GUINT_TO_POINTER(group + 1));
        if (group == json_array_size(groups))
            json_array_append_new(groups, json_array());
        json_array_append(json_array_get(groups, group), result);
    }
    json_array_extend(groups, alone);
    return groups;
}

/* Schema 2 has an object for each execution, where schema 1 has an array for each measure. */
static size_t count_executions(const json_t *result)
{
    return json_array_size(
        json_object_get(result, json_object_get(result, "measurements") ? "measurements" : "times"));
}

static json_t *measure_of(const json_t *result, size_t execution, const char *in_schema_1,
                          const char *in_schema_2)
{
    json_t *measure =
        json_object_get(json_array_get(json_object_get(result, "measurements"), execution), in_schema_2);
    return json_is_object(measure) ? json_object_get(measure, "value")
           : measure               ? measure
                                   : json_array_get(json_object_get(result, in_schema_1), execution);
}

static gboolean has_failures(json_t *group)
{
    size_t i;
    json_t *result;
    json_array_foreach (group, i, result)
        for (size_t execution = 0; execution < count_executions(result); execution++)
            if (json_number_value(measure_of(result, execution, "exit_codes", "exit_code")))
                return TRUE;
    return FALSE;
}

static void add_result(PlBenchmarkRows *rows, const char *function, const json_t *result,
                       gboolean with_exit_codes)
{
    for (size_t execution = 0; execution < count_executions(result); execution++) {
        json_auto_t *features = json_object();
        const char *name;
        json_t *value, *code = measure_of(result, execution, "exit_codes", "exit_code");
        json_object_foreach (json_object_get(result, "parameters"), name, value)
            pl_benchmark_set_feature(features, name, parameter_of(result, name));
        if (with_exit_codes && json_is_number(code))
            json_object_set(features, "exit_code", code);
        json_t *metrics =
            pl_benchmark_time(pl_json_number(measure_of(result, execution, "times", "time_wall_clock")) *
                              pl_nanoseconds_in("s"));
        pl_benchmark_set_metric(metrics, "instructions",
                                pl_json_number(measure_of(result, execution, "", "instructions")));
        pl_benchmark_rows_add(rows, function, metrics, features);
    }
}

static gboolean has_times(const json_t *result)
{
    for (size_t execution = 0; execution < count_executions(result); execution++)
        if (json_is_string(measure_of(result, execution, "times", "time_wall_clock")))
            return FALSE;
    return json_is_array(json_object_get(result, "times")) ||
           json_is_array(json_object_get(result, "measurements"));
}

gboolean pl_read_hyperfine(PlBenchmarkRows *rows, PlResults file, GError **error)
{
    size_t i, k;
    json_t *results = json_object_get(file.json, "results"), *result, *group;
    if (json_number_value(json_object_get(file.json, "schema_version")) > NEWEST_SCHEMA)
        return pl_fail(error,
                       "it has a later schema than hyperfine's %d; upgrade perflaw, or use --export-csv",
                       NEWEST_SCHEMA);
    json_array_foreach (results, i, result)
        if (!*command_of(result) || !has_times(result))
            return pl_fail(
                error, "result %zu lacks a command or its times; give the file as hyperfine wrote it", i + 1);
    pl_benchmark_rows_describe(rows, "time", pl_guess_metric("time", "ns"));
    json_auto_t *groups = group_by_command(results);
    json_array_foreach (groups, i, group) {
        g_autofree char *template = template_of(group);
        gboolean with_exit_codes = has_failures(group);
        if (with_exit_codes) {
            PlDescriptor exit_code = pl_guess_feature("exit_code");
            exit_code.is_known_at_end = TRUE;
            pl_benchmark_rows_describe(rows, "exit_code", exit_code);
        }
        json_array_foreach (group, k, result)
            add_result(rows, template ? template : command_of(result), result, with_exit_codes);
    }
    return TRUE;
}
