#include "capture/inspect/feature.h"

#include <math.h>
#include <string.h>

PlFeature *pl_feature_new(const char *name, PlOrigin origin)
{
    PlFeature *feature = g_new0(PlFeature, 1);
    feature->name = g_strdup(name);
    feature->origin = origin;
    feature->fields = g_array_new(FALSE, FALSE, sizeof(PlField));
    feature->divisor = 1;
    return feature;
}

void pl_feature_free(PlFeature *feature)
{
    g_free(feature->name);
    g_array_unref(feature->fields);
    g_clear_pointer(&feature->enumerators, g_hash_table_unref);
    g_free(feature);
}

GHashTable *pl_enumerators_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void pl_enumerators_add(GHashTable *enumerators, uint64_t value, const char *name)
{
    if (!g_hash_table_contains(enumerators, GSIZE_TO_POINTER(value)))
        g_hash_table_insert(enumerators, GSIZE_TO_POINTER(value), g_utf8_make_valid(name, -1));
}

static double real_value(const PlField *field, uint64_t bits, uint64_t high)
{
    union {
        uint64_t words[2];
        float single;
        double wide;
        long double extended;
    } pun = { { bits, high } };
    return field->encoding == PL_EXTENDED ? (double)pun.extended : field->bits == 32 ? pun.single : pun.wide;
}

static uint64_t bits_of(const PlField *field, const uint64_t *values)
{
    unsigned unused = 64 - field->bits;
    uint64_t word = values[field->read] >> field->first_bit << unused;
    return field->encoding == PL_SIGNED ? (uint64_t)((int64_t)word >> unused) : word >> unused;
}

uint64_t pl_feature_key(const PlFeature *feature, const uint64_t *values)
{
    return bits_of(&g_array_index(feature->fields, PlField, 0), values);
}

/* Linux puts stacks, libraries and the heaps of position-independent programs far above any size. */
static double unless_address(int64_t word)
{
    return fabs((double)word) < 0x1p40 ? (double)word : NAN;
}

double pl_feature_value(const PlFeature *feature, const uint64_t *values)
{
    double sum = 0;
    for (guint i = 0; i < feature->fields->len; i++) {
        const PlField *field = &g_array_index(feature->fields, PlField, i);
        uint64_t bits = bits_of(field, values), high = values[field->high_read];
        if (values[field->read] == PL_MISSING || high == PL_MISSING)
            return NAN;
        double value = field->encoding == PL_SIGNED     ? (double)(int64_t)bits
                       : field->encoding == PL_UNSIGNED ? (double)bits
                       : field->encoding == PL_UNTYPED  ? unless_address((int64_t)bits)
                                                        : real_value(field, bits, high);
        sum += field->factor * value;
    }
    if (feature->divisor != 1)
        sum /= feature->divisor;
    return isfinite(sum) ? sum + feature->offset : NAN;
}

PlInteger pl_feature_as_integer(const PlFeature *feature)
{
    const PlField *field = feature->fields->len == 1 ? &g_array_index(feature->fields, PlField, 0) : NULL;
    if (!field || field->encoding > PL_SIGNED || field->factor != 1 || feature->divisor != 1 ||
        feature->offset != 0 || feature->enumerators || feature->is_vtable)
        return (PlInteger){ 0 };
    return (PlInteger){ field->read, field->first_bit, field->bits, field->encoding == PL_SIGNED };
}

PlFeaturePlan *pl_feature_plan_new(void)
{
    PlFeaturePlan *plan = g_new0(PlFeaturePlan, 1);
    plan->reads = g_array_new(FALSE, FALSE, sizeof(PlRead));
    plan->bounds = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    plan->features = g_ptr_array_new_with_free_func((GDestroyNotify)pl_feature_free);
    plan->thresholds = g_array_new(FALSE, FALSE, sizeof(double));
    return plan;
}

void pl_feature_plan_free(PlFeaturePlan *plan)
{
    g_array_unref(plan->reads);
    g_array_unref(plan->bounds);
    g_ptr_array_unref(plan->features);
    g_array_unref(plan->thresholds);
    g_free(plan->left_out);
    g_free(plan->location);
    g_free(plan);
}
