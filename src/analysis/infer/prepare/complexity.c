#include "analysis/infer/prepare/complexity.h"

#include <string.h>

static const double WRAPPER_COMPLEXITY = 0.5;

static const struct {
    PlOrigin origin;
    double complexity;
} origins[] = {
    { PL_ORIGIN_GLOBAL, 4 },       { PL_ORIGIN_MACHINE, 8 }, { PL_ORIGIN_CONTEXT, 1 },
    { PL_ORIGIN_FOOTPRINT, -0.5 }, /* It measures the input, as a result does not. */
    { PL_ORIGIN_UNION, 3 },        /* Unless a tag said so, the member may not be the live one. */
};

static const struct {
    PlNameHint hint;
    double complexity;
} hints[] = {
    { PL_HINT_CAPACITY, 1.25 }, /* Room is less likely to be the cause than size is. */
    { PL_HINT_SETTING, -1 },    /* Most fields are state that follows from these. */
    { PL_HINT_SIZE, -0.25 },
};

double pl_feature_complexity(const PlDescriptor *feature)
{
    double complexity = feature->steps + WRAPPER_COMPLEXITY * feature->wrappers + feature->is_known_at_end;
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++)
        complexity += feature->origin & origins[i].origin ? origins[i].complexity : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        complexity += feature->hints & hints[i].hint ? hints[i].complexity : 0;
    return complexity;
}

static int simplest_first(gconstpointer left, gconstpointer right)
{
    const PlColumn *a = *(PlColumn *const *)left, *b = *(PlColumn *const *)right;
    double difference = pl_feature_complexity(&a->descriptor) - pl_feature_complexity(&b->descriptor);
    if (difference == 0)
        difference = (double)strlen(a->name) - (double)strlen(b->name);
    return difference != 0 ? (difference > 0) - (difference < 0) : strcmp(a->name, b->name);
}

void pl_sort_simplest_first(GPtrArray *columns)
{
    g_ptr_array_sort(columns, simplest_first);
}
