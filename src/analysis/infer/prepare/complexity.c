#include "analysis/infer/prepare/complexity.h"

#include "base/names.h"

#include <string.h>

static const double GLOBAL_OBSCURITY = 4, SYSTEM_OBSCURITY = 8, WRAPPER_OBSCURITY = 0.5;

static struct {
    PlNameRegex regex;
    double obscurity;
} hints[] = {
    /* Room is less likely to be the cause than size is. */
    { { .source = "alloc|capacity|max|limit|mask|reserved" }, 1.25 },
    /* Most fields are state that follows from these. */
    { { .source = "\\.(params?|config|cfg|settings|options|opts)\\." }, -1 },
    { { .source = "\\.[^.]*(count|size|len|length|elements|records|rows|threads|type|mode|kind)\\)?$" },
      -0.25 },
};

double pl_obscurity(const char *feature)
{
    double obscurity = g_str_has_prefix(feature, "::") || strstr(feature, "(::") ? GLOBAL_OBSCURITY
                       : g_str_has_prefix(feature, "sys.")                       ? SYSTEM_OBSCURITY
                                                                                 : 0;
    for (const char *c = feature; *c; c++)
        obscurity += strchr(".[,", *c) ? 1 : strchr("(*", *c) ? WRAPPER_OBSCURITY : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        obscurity += pl_name_fits(feature, &hints[i].regex) ? hints[i].obscurity : 0;
    return obscurity;
}

typedef struct {
    PlColumn *column;
    double obscurity;
} Ranked;

static int plainest_first(gconstpointer left, gconstpointer right)
{
    const Ranked *a = left, *b = right;
    double difference = a->obscurity - b->obscurity;
    if (difference == 0)
        difference = (double)strlen(a->column->name) - (double)strlen(b->column->name);
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(a->column->name, b->column->name);
}

void pl_sort_plainest_first(GPtrArray *columns)
{
    g_autoptr(GArray) ranking = g_array_sized_new(FALSE, FALSE, sizeof(Ranked), columns->len);
    for (guint i = 0; i < columns->len; i++) {
        Ranked ranked = { columns->pdata[i], pl_obscurity(((PlColumn *)columns->pdata[i])->name) };
        g_array_append_val(ranking, ranked);
    }
    g_array_sort(ranking, plainest_first);
    for (guint i = 0; i < columns->len; i++)
        columns->pdata[i] = g_array_index(ranking, Ranked, i).column;
}
