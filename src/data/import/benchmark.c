#include "data/import/benchmark.h"

#include "base/error.h"
#include "base/text.h"
#include "data/import/benchmark_rows.h"

#include <errno.h>

static json_t *parse(FILE *file, GError **error)
{
    g_autofree char *text = NULL;
    size_t room = 0;
    ssize_t length = getdelim(&text, &room, '\0', file);
    if (length <= 0) {
        pl_fail(error, "%s", ferror(file) ? g_strerror(errno) : "it is empty; run the benchmark again");
        return NULL;
    }
    /* Google Benchmark writes these words, which JSON lacks, for a counter's statistics. */
    g_autoptr(GRegex) unreal = g_regex_new("(?<=\": )-?(NaN|Infinity)", G_REGEX_RAW, 0, NULL);
    const char *start = text + pl_byte_order_mark_length(text, (size_t)length);
    g_autofree char *strict = g_regex_replace_literal(unreal, start, -1, 0, "null", 0, NULL);
    json_error_t fault;
    json_t *root = json_loads(strict, JSON_DECODE_INT_AS_REAL, &fault);
    if (!root)
        pl_fail(error, "line %d: %s; %s", fault.line, fault.text,
                json_error_code(&fault) == json_error_premature_end_of_input
                    ? "let the benchmark run to its end"
                    : "a file must hold one run's JSON alone, as --benchmark_out or --export-json writes it");
    return root;
}

static gboolean add_rows(PlBenchmarkRows *rows, const json_t *root, char *const *metrics, GError **error)
{
    json_t *benchmarks = json_object_get(root, "benchmarks"), *results = json_object_get(root, "results");
    if (json_is_array(benchmarks))
        return pl_benchmark_rows_from_google(rows, json_object_get(root, "context"), benchmarks, metrics,
                                             error);
    if (json_is_array(results))
        return pl_benchmark_rows_from_hyperfine(rows, results, error);
    return pl_fail(error, "this JSON is neither Google Benchmark's nor hyperfine's; give other measurements "
                          "as a CSV table, and laws as the file that `infer -o` writes");
}

GPtrArray *pl_benchmark_read(FILE *file, const char *path, char *const *metrics, GError **error)
{
    json_auto_t *root = parse(file, error);
    g_autoptr(PlBenchmarkRows) rows = pl_benchmark_rows_new(path);
    if (!root || !add_rows(rows, root, metrics, error))
        return NULL;
    if (json_object_size(rows->functions))
        return pl_benchmark_rows_calls(rows);
    pl_fail(error,
            "no benchmark in it ran without an error; check the filter and the benchmark's own output");
    return NULL;
}
