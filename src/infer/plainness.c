#include "infer/plainness.h"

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

static int plainest_first(gconstpointer left, gconstpointer right)
{
    const PlColumn *a = *(PlColumn *const *)left, *b = *(PlColumn *const *)right;
    double difference = pl_obscurity(a->name) - pl_obscurity(b->name);
    if (difference == 0)
        difference = (double)strlen(a->name) - (double)strlen(b->name);
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(a->name, b->name);
}

void pl_sort_plainest_first(GPtrArray *columns)
{
    g_ptr_array_sort(columns, plainest_first);
}
