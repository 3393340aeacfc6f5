#include "analysis/infer/prepare/complexity.h"

#include "base/names.h"

#include <string.h>

static const double GLOBAL_COMPLEXITY = 4, SYSTEM_COMPLEXITY = 8, WRAPPER_COMPLEXITY = 0.5;

static struct {
    PlNameRegex regex;
    double complexity;
} hints[] = {
    /* Room is less likely to be the cause than size is. */
    { { .source = "alloc|capacity|max|limit|mask|reserved" }, 1.25 },
    /* Most fields are state that follows from these. */
    { { .source = "\\.(params?|config|cfg|settings|options|opts)\\." }, -1 },
    { { .source = "\\.[^.]*(count|size|len|length|elements|records|rows|threads|type|mode|kind)\\)?$" },
      -0.25 },
};

double pl_feature_complexity(const char *feature)
{
    double complexity = g_str_has_prefix(feature, "::") || strstr(feature, "(::") ? GLOBAL_COMPLEXITY
                        : g_str_has_prefix(feature, "sys.")                       ? SYSTEM_COMPLEXITY
                                                                                  : 0;
    for (const char *c = feature; *c; c++)
        complexity += strchr(".[,", *c) ? 1 : strchr("(*", *c) ? WRAPPER_COMPLEXITY : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        complexity += pl_name_fits(feature, &hints[i].regex) ? hints[i].complexity : 0;
    return complexity;
}

typedef struct {
    PlColumn *column;
    double complexity;
} Ranked;

static int simplest_first(gconstpointer left, gconstpointer right)
{
    const Ranked *a = left, *b = right;
    double difference = a->complexity - b->complexity;
    if (difference == 0)
        difference = (double)strlen(a->column->name) - (double)strlen(b->column->name);
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(a->column->name, b->column->name);
}

void pl_sort_simplest_first(GPtrArray *columns)
{
    g_autoptr(GArray) ranking = g_array_sized_new(FALSE, FALSE, sizeof(Ranked), columns->len);
    for (guint i = 0; i < columns->len; i++) {
        Ranked ranked = { columns->pdata[i], pl_feature_complexity(((PlColumn *)columns->pdata[i])->name) };
        g_array_append_val(ranking, ranked);
    }
    g_array_sort(ranking, simplest_first);
    for (guint i = 0; i < columns->len; i++)
        columns->pdata[i] = g_array_index(ranking, Ranked, i).column;
}
