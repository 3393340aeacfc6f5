#include "capture/inspect/plan_cache.h"

#include "base/cache.h"
#include "capture/inspect/debug.h"
#include "capture/inspect/probeable.h"

#include <string.h>

/* What is quicker to work out than this is not worth a file. */
enum { LEAST_WORK_US = 1000 };

#define DETOURS_TYPE "(ayayas)"
#define PLAN_TYPE "(ayayayayayayaymsmsbbyb)"

typedef struct {
    PlDetour detour; /* without its branches, which follow one another in an array of their own */
    guint32 branch_count, refusal; /* The second counts from 1 among the texts. */
    gboolean count_only;
} StoredDetour;

/* The fields of all features follow one another in an array of their own, and so do the values of their
 * enumerators. The texts are each feature's name, and then those of its enumerators. */
typedef struct {
    double divisor, offset;
    guint32 field_count, enumerator_count, origin;
    guint16 is_enum, is_vtable;
} StoredFeature;

static GVariant *variant_of_array(GArray *array)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, array->data,
                                     (gsize)array->len * g_array_get_element_size(array), 1);
}

static void append_child(GArray *array, GVariant *tuple, gsize position)
{
    g_autoptr(GVariant) bytes = g_variant_get_child_value(tuple, position);
    g_array_append_vals(array, g_variant_get_data(bytes),
                        g_variant_get_size(bytes) / g_array_get_element_size(array));
}

/* A detour depends on the code, on what symbols say of it, and on the other targets. */
static char *key_of_detours(const PlBinary *binary, const GArray *targets)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    for (guint i = 0; i < targets->len; i++) {
        const PlTarget *target = &g_array_index(targets, PlTarget, i);
        uint64_t words[] = { target->code.start, target->code.end, target->cold.start, target->cold.end,
                             (target->owner != NULL) | (target->refusal != NULL) << 1 };
        g_checksum_update(digest, (const guchar *)words, sizeof words);
    }
    return g_strdup_printf("detours %s %u %s", binary->identity, binary->functions->len,
                           g_checksum_get_string(digest));
}

static void store_detours(const char *key, const GArray *targets)
{
    g_autoptr(GArray) detours = g_array_new(FALSE, TRUE, sizeof(StoredDetour));
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(PlBranch));
    g_autoptr(GPtrArray) refusals = g_ptr_array_new();
    g_array_set_size(detours, targets->len);
    for (guint i = 0; i < targets->len; i++) {
        const PlTarget *target = &g_array_index(targets, PlTarget, i);
        StoredDetour *stored = &g_array_index(detours, StoredDetour, i);
        if (target->refusal) {
            if (!g_ptr_array_find(refusals, target->refusal, &stored->refusal)) {
                stored->refusal = refusals->len;
                g_ptr_array_add(refusals, (gpointer)target->refusal);
            }
            stored->refusal++;
            continue;
        }
        stored->detour = target->detour;
        stored->detour.redirected = NULL;
        stored->branch_count = target->detour.redirected->len;
        stored->count_only = target->count_only;
        g_array_append_vals(branches, target->detour.redirected->data, stored->branch_count);
    }
    pl_cache_put(key, g_variant_new("(@ay@ay@as)", variant_of_array(detours), variant_of_array(branches),
                                    g_variant_new_strv((const char *const *)refusals->pdata, refusals->len)));
}

static gboolean load_detours(const char *key, GArray *targets)
{
    g_autoptr(GVariant) entry = pl_cache_get(key, DETOURS_TYPE);
    if (!entry)
        return FALSE;
    g_autoptr(GArray) detours = g_array_new(FALSE, FALSE, sizeof(StoredDetour));
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(PlBranch));
    g_autofree const char **refusals = NULL;
    append_child(detours, entry, 0);
    append_child(branches, entry, 1);
    g_variant_get_child(entry, 2, "^a&s", &refusals);
    for (guint i = 0, branch = 0; i < targets->len; i++) {
        PlTarget *target = &g_array_index(targets, PlTarget, i);
        const StoredDetour *stored = &g_array_index(detours, StoredDetour, i);
        target->refusal = stored->refusal ? g_intern_string(refusals[stored->refusal - 1]) : NULL;
        target->count_only = stored->count_only;
        target->detour = stored->detour;
        target->detour.redirected = g_array_new(FALSE, FALSE, sizeof(PlBranch));
        if (stored->branch_count)
            g_array_append_vals(target->detour.redirected, &g_array_index(branches, PlBranch, branch),
                                stored->branch_count);
        branch += stored->branch_count;
    }
    return TRUE;
}

void pl_plan_cache_detours(PlBinary *binary, GArray *targets)
{
    pl_targets_sort(targets);
    g_autofree char *key = targets->len ? key_of_detours(binary, targets) : NULL;
    if (!key || load_detours(key, targets))
        return;
    gint64 began = g_get_monotonic_time();
    pl_probeable_plan_detours(binary, targets);
    if (g_get_monotonic_time() - began >= LEAST_WORK_US)
        store_detours(key, targets);
}

static void append_text(GArray *texts, const char *text)
{
    g_array_append_vals(texts, text, strlen(text) + 1);
}

static void append_enumerators(GArray *values, GArray *texts, GHashTable *enumerators)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, enumerators);
    for (gpointer value, name; g_hash_table_iter_next(&each, &value, &name);) {
        g_array_append_val(values, value);
        append_text(texts, name);
    }
}

static GVariant *variant_of_plan(const PlFeaturePlan *plan)
{
    g_autoptr(GArray) features = g_array_new(FALSE, FALSE, sizeof(StoredFeature));
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(PlField));
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(gpointer));
    g_autoptr(GArray) texts = g_array_new(FALSE, FALSE, 1);
    for (guint i = 0; i < plan->features->len; i++) {
        const PlFeature *feature = plan->features->pdata[i];
        guint earlier_values = values->len;
        append_text(texts, feature->name);
        g_array_append_vals(fields, feature->fields->data, feature->fields->len);
        if (feature->enumerators)
            append_enumerators(values, texts, feature->enumerators);
        StoredFeature stored = { feature->divisor,       feature->offset,
                                 feature->fields->len,   values->len - earlier_values,
                                 feature->origin,        feature->enumerators != NULL,
                                 feature->is_vtable != 0 };
        g_array_append_val(features, stored);
    }
    return g_variant_new("(@ay@ay@ay@ay@ay@ay@aymsmsbbyb)", variant_of_array(plan->reads),
                         variant_of_array(plan->bounds), variant_of_array(plan->thresholds),
                         variant_of_array(features), variant_of_array(fields), variant_of_array(values),
                         variant_of_array(texts), plan->left_out, plan->location, plan->is_unoptimised,
                         plan->may_be_inlined, plan->result_bits, plan->result_is_signed);
}

/* Moves *@texts past the one that it returns. */
static const char *next_text(const char **texts)
{
    const char *text = *texts;
    *texts += strlen(text) + 1;
    return text;
}

static void load_features(GVariant *entry, gsize position, GPtrArray *features)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(StoredFeature));
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(PlField));
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(gpointer));
    g_autoptr(GArray) texts = g_array_new(FALSE, FALSE, 1);
    append_child(all, entry, position++);
    append_child(fields, entry, position++);
    append_child(values, entry, position++);
    append_child(texts, entry, position);
    const char *text = texts->data;
    for (guint i = 0, field = 0, value = 0; i < all->len; i++) {
        const StoredFeature *stored = &g_array_index(all, StoredFeature, i);
        PlFeature *feature = pl_feature_new(next_text(&text), stored->origin);
        feature->divisor = stored->divisor;
        feature->offset = stored->offset;
        feature->is_vtable = stored->is_vtable;
        feature->enumerators = stored->is_enum ? pl_enumerators_new() : NULL;
        for (guint k = 0; k < stored->field_count; k++)
            g_array_append_val(feature->fields, g_array_index(fields, PlField, field++));
        for (guint k = 0; k < stored->enumerator_count; k++)
            g_hash_table_insert(feature->enumerators, g_array_index(values, gpointer, value++),
                                g_strdup(next_text(&text)));
        g_ptr_array_add(features, feature);
    }
}

static PlFeaturePlan *plan_of(GVariant *entry)
{
    PlFeaturePlan *plan = pl_feature_plan_new();
    g_variant_get(entry, "(*******msmsbbyb)", NULL, NULL, NULL, NULL, NULL, NULL, NULL, &plan->left_out,
                  &plan->location, &plan->is_unoptimised, &plan->may_be_inlined, &plan->result_bits,
                  &plan->result_is_signed);
    append_child(plan->reads, entry, 0);
    append_child(plan->bounds, entry, 1);
    append_child(plan->thresholds, entry, 2);
    load_features(entry, 3, plan->features);
    plan->has_debug_information = TRUE;
    return plan;
}

PlFeaturePlan *pl_plan_cache_features(PlBinary *binary, const PlFunction *function, GArray *wanted,
                                      guint budget)
{
    g_autofree char *key =
        !wanted->len && pl_debug_of(binary)
            ? g_strdup_printf("features %s %lx %u", binary->identity, function->code.start, budget)
            : NULL;
    g_autoptr(GVariant) stored = key ? pl_cache_get(key, PLAN_TYPE) : NULL;
    if (stored)
        return plan_of(stored);
    gint64 began = g_get_monotonic_time();
    PlFeaturePlan *plan = pl_features_compile(binary, function, wanted, budget);
    /* A later plan is quick only for the indexes that an earlier one has paid for. */
    binary->slowest_compile_us = MAX(binary->slowest_compile_us, g_get_monotonic_time() - began);
    if (key && plan->has_debug_information && binary->slowest_compile_us >= LEAST_WORK_US)
        pl_cache_put(key, variant_of_plan(plan));
    return plan;
}
