/* Criterion's samples, as it stores them or as cargo-criterion prints them, and the estimates that it prints.
 */
#include "base/error.h"
#include "base/json.h"
#include "data/import/benchmark_names.h"
#include "data/import/tools/tools.h"

#include <string.h>

enum { MOST_DEPTH = 6 };

/* Each sample is the time of some number of iterations. */
static gboolean add_samples(PlBenchmarkNames *names, const char *name, const json_t *counts,
                            const json_t *times, GError **error)
{
    if (!*name || !json_array_size(counts) || json_array_size(counts) != json_array_size(times))
        return pl_fail(
            error, "the benchmark '%s' lacks a name or its samples; give the results as Criterion wrote them",
            name);
    for (size_t i = 0; i < json_array_size(counts); i++)
        pl_benchmark_names_add(names, name,
                               pl_benchmark_time(pl_json_number(json_array_get(times, i)) /
                                                 pl_json_number(json_array_get(counts, i))));
    return TRUE;
}

gboolean pl_read_criterion_json(PlBenchmarkRows *rows, PlResults results, GError **error)
{
    g_autoptr(PlBenchmarkNames) names = pl_benchmark_names_new();
    for (size_t i = 0; i < MAX(json_array_size(results.json), 1); i++) {
        const json_t *message = json_is_array(results.json) ? json_array_get(results.json, i) : results.json;
        if (!g_str_equal(pl_json_text_at(message, "reason"), "benchmark-complete"))
            continue;
        if (!g_str_equal(pl_json_text_at(message, "unit"), "ns"))
            return pl_fail(error,
                           "the benchmark '%s' is not measured in ns; give other measures as a CSV table",
                           pl_json_text_at(message, "id"));
        if (!add_samples(names, pl_json_text_at(message, "id"), json_object_get(message, "iteration_count"),
                         json_object_get(message, "measured_values"), error))
            return FALSE;
    }
    pl_benchmark_names_finish(names, rows);
    return TRUE;
}

/* A long name stands on a line of its own. The middle figure is the estimate. */
gboolean pl_read_criterion_text(PlBenchmarkRows *rows, PlResults results, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GRegex) line =
        g_regex_new("^(\\S.*?)\\s+time:\\h+\\[[\\d.]+ \\S+s ([\\d.]+) (\\S*s) ", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(PlBenchmarkNames) names = pl_benchmark_names_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, results.text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        pl_benchmark_names_add(
            names, parts[1], pl_benchmark_time(g_ascii_strtod(parts[2], NULL) * pl_nanoseconds_in(parts[3])));
    }
    pl_benchmark_names_finish(names, rows);
    return TRUE;
}

static int by_name(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static json_t *load_latest(const char *folder, const char *file)
{
    g_autofree char *path = g_build_filename(folder, "new", file, NULL);
    return json_load_file(path, JSON_DECODE_INT_AS_REAL, NULL);
}

static gboolean read_folder(PlBenchmarkNames *names, const char *path, int depth, GError **error)
{
    json_auto_t *benchmark = load_latest(path, "benchmark.json"), *sample = load_latest(path, "sample.json");
    if (benchmark && !add_samples(names, pl_json_text_at(benchmark, "full_id"),
                                  json_object_get(sample, "iters"), json_object_get(sample, "times"), error))
        return FALSE;
    g_autoptr(GDir) folder = depth < MOST_DEPTH ? g_dir_open(path, 0, NULL) : NULL;
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    for (const char *entry; folder && (entry = g_dir_read_name(folder));)
        g_ptr_array_add(entries, g_build_filename(path, entry, NULL));
    g_ptr_array_sort(entries, by_name);
    for (guint i = 0; i < entries->len; i++)
        if (g_file_test(entries->pdata[i], G_FILE_TEST_IS_DIR) &&
            !g_file_test(entries->pdata[i], G_FILE_TEST_IS_SYMLINK) &&
            !read_folder(names, entries->pdata[i], depth + 1, error))
            return FALSE;
    return TRUE;
}

gboolean pl_read_criterion_folder(PlBenchmarkRows *rows, const char *path, GError **error)
{
    g_autoptr(PlBenchmarkNames) names = pl_benchmark_names_new();
    if (!read_folder(names, path, 0, error))
        return FALSE;
    pl_benchmark_names_finish(names, rows);
    return json_object_size(rows->functions) ||
           pl_fail(error, "it is a folder, and has none of Criterion's results; name the files in it");
}
