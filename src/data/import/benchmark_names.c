#include "data/import/benchmark_names.h"

#include "data/law/text.h"

#include <math.h>
#include <string.h>

enum { LEAST_SIBLINGS = 3 };

#define NUMBER "(\\d+(?:\\.\\d+)?(?:[kKMG]i?B?)?)"
#define PAIR "(?:^|[\\s/,]+)(\\pL[\\w.]*)=([^\\s/,]+)"

struct PlBenchmarkNames {
    GRegex *sure, *likely; /* Each has a key, its value and a bare number as its groups. */
    json_t *rows;          /* [[name, metrics], ...] */
    json_t *siblings;      /* The set of the names that come to each stem. */
};

PlBenchmarkNames *pl_benchmark_names_new(void)
{
    PlBenchmarkNames names = { g_regex_new(PAIR "|/" NUMBER "(?=/|$)", 0, 0, NULL),
                               g_regex_new(PAIR "|[\\s_/:,-]" NUMBER "(?=[\\s_/:,]|$)", 0, 0, NULL),
                               json_array(), json_object() };
    return g_memdup2(&names, sizeof names);
}

void pl_benchmark_names_free(PlBenchmarkNames *names)
{
    g_regex_unref(names->sure);
    g_regex_unref(names->likely);
    json_decref(names->rows);
    json_decref(names->siblings);
    g_free(names);
}

static char *stem_of(const GRegex *parts, const char *name)
{
    return g_regex_replace_literal(parts, name, -1, 0, "", 0, NULL);
}

void pl_benchmark_names_add(PlBenchmarkNames *names, const char *name, json_t *metrics)
{
    json_array_append_new(names->rows, json_pack("[so]", name, metrics));
    g_autofree char *stem = stem_of(names->likely, name), *sibling = stem_of(names->sure, name);
    if (!json_object_get(names->siblings, stem))
        json_object_set_new(names->siblings, stem, json_object());
    json_object_set_new(json_object_get(names->siblings, stem), sibling, json_true());
}

/* As in Go's own benchmarks, 4K and 4KB are 4,096. */
static char *without_multiple(const char *value)
{
    static const char multiples[] = "KMG";
    char *end;
    double number = g_ascii_strtod(value, &end);
    if (end == value || !g_regex_match_simple("^[kKMG]i?B?$", end, 0, 0))
        return g_strdup(value);
    return pl_number_text(
        number * (*end == 'k' ? 1000 : pow(1024, (double)(strchr(multiples, *end) - multiples + 1))),
        PL_ALL_DIGITS);
}

static json_t *features_of(const GRegex *parts, const char *name)
{
    json_t *features = json_object();
    g_autoptr(GMatchInfo) match = NULL;
    guint position = 0;
    for (g_regex_match(parts, name, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        g_autofree char *key = *groups[1] ? g_strdup(groups[1]) : g_strdup_printf("arg%u", position++);
        g_autofree char *value = without_multiple(groups[*groups[1] ? 2 : 3]);
        pl_benchmark_set_feature(features, key, value);
    }
    return features;
}

void pl_benchmark_names_finish(const PlBenchmarkNames *names, PlBenchmarkRows *rows)
{
    size_t i;
    const json_t *row;
    json_array_foreach (names->rows, i, row) {
        const char *name = json_string_value(json_array_get(row, 0));
        g_autofree char *stem = stem_of(names->likely, name);
        const GRegex *parts = json_object_size(json_object_get(names->siblings, stem)) >= LEAST_SIBLINGS
                                  ? names->likely
                                  : names->sure;
        g_autofree char *function = stem_of(parts, name);
        json_auto_t *features = features_of(parts, name);
        pl_benchmark_rows_add(rows, *function ? function : "benchmark", json_incref(json_array_get(row, 1)),
                              features);
    }
}
