/* `go test -bench` prints a name, a count of iterations, and pairs of a value and its unit. */
#include "data/import/benchmark_names.h"
#include "data/import/tools/tools.h"

#include <math.h>
#include <string.h>

/* NULL for a rate, which is worked out from the time, and for a measure that the user did not ask for. */
static char *metric_of(const char *unit, char *const *wanted)
{
    if (g_str_equal(unit, "ns/op") || g_str_equal(unit, "B/op"))
        return g_strdup(*unit == 'n' ? "time" : "alloc");
    g_autofree char *name =
        g_strndup(unit, strlen(unit) - (g_str_has_suffix(unit, "/op") ? strlen("/op") : 0));
    return wanted && g_strv_contains((const char *const *)wanted, name) ? g_steal_pointer(&name) : NULL;
}

static json_t *read_metrics(const char *pairs, char *const *wanted)
{
    json_t *metrics = json_object();
    g_auto(GStrv) words = g_regex_split_simple("\\s+", pairs, 0, 0);
    for (char **word = words; word[0] && word[1]; word += 2) {
        g_autofree char *metric = metric_of(word[1], wanted);
        if (metric)
            pl_benchmark_set_metric(metrics, metric, g_ascii_strtod(word[0], NULL));
    }
    return metrics;
}

gboolean pl_read_go(PlBenchmarkRows *rows, PlResults results, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GRegex) line =
        g_regex_new("^(?:pkg: (\\S+)|(Benchmark\\S*?)(?:-(\\d+))?\\h+\\d+\\h+([\\d.].*?))\\h*$",
                    G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, NULL);
    g_autoptr(PlBenchmarkNames) names = pl_benchmark_names_new();
    g_autoptr(GHashTable) packages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree char *package = g_strdup("");
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, results.text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (*parts[1]) {
            g_free(package);
            package = g_strdup(parts[1]);
            continue;
        }
        /* A benchmark that an earlier package has too is another function. */
        g_autofree char *outermost = g_strndup(parts[2], strcspn(parts[2], "/"));
        if (!g_hash_table_contains(packages, outermost))
            g_hash_table_insert(packages, g_strdup(outermost), g_strdup(package));
        gboolean is_first = g_str_equal(g_hash_table_lookup(packages, outermost), package);
        g_autofree char *name = g_strdup_printf("%s%s%s/procs=%s", is_first ? "" : package,
                                                is_first ? "" : ".", parts[2], *parts[3] ? parts[3] : "1");
        pl_benchmark_names_add(names, name, read_metrics(parts[4], results.metrics));
    }
    pl_benchmark_names_finish(names, rows);
    return TRUE;
}
