#include "capture/inspect/plan_cache.h"

#include "base/cache.h"
#include "capture/inspect/debug.h"
#include "capture/inspect/probeable.h"

#include <string.h>

/* What is quicker to work out than this is not worth a file. */
enum { LEAST_DETOURS_US = 5000, LEAST_COMPILE_US = 1000 };

#define DETOURS_TYPE "(ayayas)"
#define FEATURE_TYPE "(^ay@aydd@ma(tay)bu)"
#define PLAN_TYPE "(ayayaya(ayayddma(tay)bu)msmsbbyb)"

typedef struct {
    PlDetour detour; /* without its branches, which follow one another in an array of their own */
    guint32 branch_count, refusal; /* The second counts from 1 among the texts. */
    gboolean count_only;
} StoredDetour;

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
    if (g_get_monotonic_time() - began >= LEAST_DETOURS_US)
        store_detours(key, targets);
}

static GVariant *variant_of_enumerators(GHashTable *enumerators)
{
    if (!enumerators)
        return g_variant_new_maybe(G_VARIANT_TYPE("a(tay)"), NULL);
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(tay)"));
    GHashTableIter each;
    g_hash_table_iter_init(&each, enumerators);
    for (gpointer value, name; g_hash_table_iter_next(&each, &value, &name);)
        g_variant_builder_add(&list, "(t^ay)", (guint64)GPOINTER_TO_SIZE(value), name);
    return g_variant_new_maybe(NULL, g_variant_builder_end(&list));
}

static GVariant *variant_of_plan(const PlFeaturePlan *plan)
{
    GVariantBuilder features = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayayddma(tay)bu)"));
    for (guint i = 0; i < plan->features->len; i++) {
        const PlFeature *feature = plan->features->pdata[i];
        g_variant_builder_add(&features, FEATURE_TYPE, feature->name, variant_of_array(feature->fields),
                              feature->divisor, feature->offset, variant_of_enumerators(feature->enumerators),
                              feature->is_vtable, (guint32)feature->origin);
    }
    return g_variant_new(
        "(@ay@ay@ay@*msmsbbyb)", variant_of_array(plan->reads), variant_of_array(plan->bounds),
        variant_of_array(plan->thresholds), g_variant_builder_end(&features), plan->left_out, plan->location,
        plan->is_unoptimised, plan->may_be_inlined, plan->result_bits, plan->result_is_signed);
}

static GHashTable *enumerators_of(GVariant *maybe)
{
    g_autoptr(GVariant) list = g_variant_get_maybe(maybe);
    GHashTable *enumerators = list ? pl_enumerators_new() : NULL;
    for (gsize i = 0; list && i < g_variant_n_children(list); i++) {
        guint64 value;
        char *name;
        g_variant_get_child(list, i, "(t^ay)", &value, &name);
        g_hash_table_insert(enumerators, GSIZE_TO_POINTER(value), name);
    }
    return enumerators;
}

static PlFeature *feature_of(GVariant *stored)
{
    PlFeature *feature = pl_feature_new(NULL, 0);
    g_autoptr(GVariant) enumerators = NULL;
    guint32 origin;
    g_variant_get(stored, FEATURE_TYPE, &feature->name, NULL, &feature->divisor, &feature->offset,
                  &enumerators, &feature->is_vtable, &origin);
    feature->origin = origin;
    append_child(feature->fields, stored, 1);
    feature->enumerators = enumerators_of(enumerators);
    return feature;
}

static PlFeaturePlan *plan_of(GVariant *stored)
{
    PlFeaturePlan *plan = pl_feature_plan_new();
    g_autoptr(GVariant) features = NULL;
    g_variant_get(stored, "(@ay@ay@ay@*msmsbbyb)", NULL, NULL, NULL, &features, &plan->left_out,
                  &plan->location, &plan->is_unoptimised, &plan->may_be_inlined, &plan->result_bits,
                  &plan->result_is_signed);
    append_child(plan->reads, stored, 0);
    append_child(plan->bounds, stored, 1);
    append_child(plan->thresholds, stored, 2);
    for (gsize i = 0; i < g_variant_n_children(features); i++) {
        g_autoptr(GVariant) feature = g_variant_get_child_value(features, i);
        g_ptr_array_add(plan->features, feature_of(feature));
    }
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
    if (key && plan->has_debug_information && g_get_monotonic_time() - began >= LEAST_COMPILE_US)
        pl_cache_put(key, variant_of_plan(plan));
    return plan;
}
