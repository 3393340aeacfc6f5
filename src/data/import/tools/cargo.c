/* `cargo bench` prints the median of each benchmark, with commas between the thousands. */
#include "data/import/benchmark_names.h"
#include "data/import/tools/tools.h"

gboolean pl_read_cargo(PlBenchmarkRows *rows, PlResults results, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GRegex) line =
        g_regex_new("^test (.+?)\\h+\\.\\.\\. (?:\\e\\S*?m)*bench(?:\\e\\S*?m)*:\\h+([\\d,.]+) ns/iter",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(PlBenchmarkNames) names = pl_benchmark_names_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, results.text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        g_autoptr(GString) number = g_string_new(parts[2]);
        g_string_replace(number, ",", "", 0);
        pl_benchmark_names_add(names, parts[1], pl_benchmark_time(g_ascii_strtod(number->str, NULL)));
    }
    pl_benchmark_names_finish(names, rows);
    return TRUE;
}
