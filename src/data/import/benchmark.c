#include "data/import/benchmark.h"

#include "base/error.h"
#include "base/text.h"
#include "data/import/rows.h"
#include "data/import/tools/tools.h"

#include <string.h>

typedef struct {
    const char *keys[2];   /* JSON is known by these, in its top object or its first... */
    const char *signature; /* ...and text by a line near its start that matches this. */
    PlToolReader *read;
} Tool;

/* The first that fits is the one. */
static const Tool tools[] = {
    { { "benchmarks", "machine_info" }, NULL, pl_read_pytest },
    { { "benchmarks" }, NULL, pl_read_google },
    { { "results" }, NULL, pl_read_hyperfine },
    { { "primaryMetric" }, NULL, pl_read_jmh },
    { { "reason" }, NULL, pl_read_criterion_json },
    { { "measurements", "parameters" }, NULL, pl_read_extrap_json },
    { { "params", "value" }, NULL, pl_read_extrap_lines },
    { { NULL }, "^\\h*<Catch(2TestRun)?\\b", pl_read_catch2 },
    { { NULL }, "^Benchmark\\S*\\h+\\d+\\h+[\\d.]+ \\S+/op", pl_read_go },
    { { NULL }, "^test .* \\.\\.\\. \\S*bench\\S*:", pl_read_cargo },
    { { NULL }, "\\htime:\\h+\\[[\\d.]+ \\S*s ", pl_read_criterion_text },
    { { NULL }, "(?i)^\\h*PARAMETER\\h.*\\R\\s*(PARAMETER\\h|POINTS\\h|#)", pl_read_extrap_text },
    { { NULL },
      "(?i)^(?=.*\\bcommand\\b)(?=.*(\\buser\\b|_clock_))(?=.*median\\b)(?=.*[" PL_SEPARATORS "]).*stddev\\b",
      pl_read_hyperfine_csv },
};

static const char *after_mark(const GString *text)
{
    return text->str + pl_byte_order_mark_length(text->str, text->len);
}

static gboolean matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static const Tool *find_tool(const char *text, const json_t *json)
{
    const json_t *first = json_is_array(json) ? json_array_get(json, 0) : json;
    for (const Tool *tool = tools; tool < tools + G_N_ELEMENTS(tools); tool++) {
        if (json ? *tool->keys && json_object_get(first, tool->keys[0]) &&
                       (!tool->keys[1] || json_object_get(first, tool->keys[1]))
                 : tool->signature && matches(tool->signature, text))
            return tool;
    }
    return NULL;
}

gboolean pl_benchmark_sniff(const GString *start, char *const *metrics)
{
    const Tool *tool = find_tool(after_mark(start), NULL);
    /* A user who names one of its columns wants the table. */
    if (tool && tool->read == pl_read_hyperfine_csv)
        return !metrics || !*metrics || g_strv_contains((const char *const *)metrics, "time");
    return tool || matches("\\A\\s*(\\[\\s*)?\\{", after_mark(start));
}

static json_t *parse_json(const char *text, GError **error)
{
    /* Google Benchmark writes these words, which JSON lacks, for a counter's statistics. */
    g_autoptr(GRegex) unreal = g_regex_new("(?<=\": )-?(NaN|Infinity)", G_REGEX_RAW, 0, NULL);
    g_autofree char *strict = g_regex_replace_literal(unreal, text, -1, 0, "null", 0, NULL);
    json_auto_t *values = json_array();
    int lines = 0;
    json_error_t fault = { 0 };
    for (const char *at = strict; at[strspn(at, " \t\r\n")]; at += fault.position) {
        json_t *value = json_loads(at, JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK, &fault);
        /* Only JSON Lines has several values. */
        if (!value || (json_array_size(values) && !json_object_get(value, "params") &&
                       !json_object_get(value, "reason"))) {
            pl_fail(
                error, "line %d: %s; %s", lines + (value ? 1 : fault.line),
                value ? "more follows the end" : fault.text,
                !value && json_error_code(&fault) == json_error_premature_end_of_input
                    ? "let the benchmark run to its end"
                    : "a file must hold one run's JSON alone, as --benchmark_out or --export-json writes it");
            json_decref(value);
            return NULL;
        }
        json_array_append_new(values, value);
        for (int i = 0; i < fault.position; i++)
            lines += at[i] == '\n';
    }
    if (!json_array_size(values))
        pl_fail(error, "it is empty; run the benchmark again");
    return json_incref(json_array_size(values) > 1 ? values : json_array_get(values, 0));
}

static GPtrArray *calls_of(PlBenchmarkRows *rows, GError **error)
{
    if (json_object_size(rows->functions))
        return pl_benchmark_rows_calls(rows);
    pl_fail(error,
            "no benchmark in it ran without an error; check the filter and the benchmark's own output");
    return NULL;
}

GPtrArray *pl_benchmark_read(const GString *text, const char *path, char *const *metrics, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(after_mark(text), text->str + text->len - after_mark(text));
    const Tool *tool = matches("\\A\\s*[{[]", valid) ? NULL : find_tool(valid, NULL);
    json_auto_t *json = tool ? NULL : parse_json(valid, error);
    if (!tool && !json)
        return NULL;
    if (!tool && !(tool = find_tool(valid, json))) {
        pl_fail(error, "this JSON is not that of Google Benchmark, hyperfine, pytest-benchmark, JMH, "
                       "cargo-criterion or Extra-P; give Criterion's folder, other measurements "
                       "as a CSV table, and laws as the file that `infer -o` writes");
        return NULL;
    }
    g_autoptr(PlBenchmarkRows) rows = pl_benchmark_rows_new(path);
    return tool->read(rows, (PlResults){ valid, json, metrics }, error) ? calls_of(rows, error) : NULL;
}

GPtrArray *pl_benchmark_read_folder(const char *path, GError **error)
{
    g_autoptr(PlBenchmarkRows) rows = pl_benchmark_rows_new(path);
    return pl_read_criterion_folder(rows, path, error) ? calls_of(rows, error) : NULL;
}
