#include "capture/inspect/compile.h"

#include "capture/inspect/casts.h"
#include "capture/inspect/dialects.h"
#include "capture/inspect/feature_kinds.h"
#include "capture/inspect/fortran_names.h"
#include "capture/inspect/globals.h"
#include "capture/inspect/parameters.h"
#include "capture/inspect/path.h"
#include "capture/inspect/ranges.h"
#include "capture/inspect/search.h"
#include "capture/inspect/source.h"
#include "capture/x86_64/abi.h"
#include "data/profile/guess.h"

enum { MOST_CALLEES = 24, MOST_CALLEE_BYTES = 1 << 15, MOST_THRESHOLDS = 64, MOST_PAIRED = 3 };

static void scan_code(PlPlanBuilder *builder, const PlFunction *function)
{
    const PlImage *image = &builder->binary->image;
    PlCodeScan *scan = builder->scan;
    pl_code_scan_add(scan, image, function->code);
    pl_code_scan_add(scan, image, function->cold);
    g_array_append_vals(scan->tail_callees, scan->callees->data, scan->callees->len);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < scan->tail_callees->len && g_hash_table_size(seen) < MOST_CALLEES; i++) {
        const PlSymbol *callee =
            pl_symbols_at(builder->binary->functions, g_array_index(scan->tail_callees, uint64_t, i));
        if (callee && g_hash_table_add(seen, (gpointer)callee))
            pl_code_scan_add(
                builder->callee_scan, image,
                (PlRange){ callee->address, callee->address + MIN(callee->size, MOST_CALLEE_BYTES) });
    }

    g_hash_table_remove_all(seen);
    for (guint i = 0; i < scan->compared->len && builder->plan->thresholds->len < MOST_THRESHOLDS; i++) {
        double constant = g_array_index(scan->compared, double, i);
        if (g_hash_table_add(seen, GSIZE_TO_POINTER((int64_t)constant)))
            g_array_append_val(builder->plan->thresholds, constant);
    }
}

static void add_wanted(PlPlanBuilder *builder, const PlFunction *function, const GArray *parameters,
                       GArray *wanted)
{
    for (guint i = 0; wanted && i < wanted->len; i++) {
        PlWantedFeature *feature = &g_array_index(wanted, PlWantedFeature, i);
        g_autoptr(GError) error = NULL;
        if (parameters && pl_path_add(builder, parameters, feature->text, &error))
            feature->has_fitted = TRUE;
        else if (!feature->complaint)
            feature->complaint = g_strdup_printf("in %s, %s", function->name,
                                                 error ? error->message : "there is no debug information");
    }
}

static void add_distance(PlPlanBuilder *builder, const PlRoot *start, const PlRoot *end)
{
    g_autofree char *name = g_strdup_printf("distance(%s,%s)", start->name, end->name);
    pl_add_distance_feature(builder, &start->value, &end->value, name);
}

/* Integers pair with their neighbour. Pointers may have others between them, as in (first, middle, last). */
static void add_distances(PlPlanBuilder *builder, const GArray *parameters)
{
    for (guint i = 0; i < parameters->len; i++) {
        PlRoot *first = &g_array_index(parameters, PlRoot, i);
        if (g_str_equal(first->name, "this"))
            continue;
        gboolean is_number = pl_type_kind(&first->value.type) == PL_KIND_NUMBER;
        for (guint k = i + 1; k <= i + (is_number ? 1 : MOST_PAIRED) && k < parameters->len; k++) {
            const PlRoot *second = &g_array_index(parameters, PlRoot, k);
            if (is_number || pl_is_range(builder, &first->value, first->name, &second->value, second->name))
                add_distance(builder, first, second);
            else if (pl_is_range(builder, &second->value, second->name, &first->value, first->name))
                add_distance(builder, second, first);
        }
    }
}

static void describe_result(PlFeaturePlan *plan, Dwarf_Die *function)
{
    Dwarf_Die type;
    if (!pl_type_of(function, &type) || pl_type_kind(&type) != PL_KIND_NUMBER ||
        pl_type_size(&type) > PL_WORD)
        return;
    unsigned encoding = pl_type_encoding(&type);
    plan->result_is_signed = encoding == DW_ATE_signed;
    if (plan->result_is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_boolean)
        plan->result_bits = pl_type_size(&type) * CHAR_BIT;
}

PlFeaturePlan *pl_features_compile(PlBinary *binary, const PlFunction *function, GArray *wanted, guint budget)
{
    PlPlanBuilder builder;
    pl_builder_init(&builder, binary, function->code);
    PlFeaturePlan *plan = builder.plan;
    scan_code(&builder, function);
    plan->has_debug_information =
        builder.debug && pl_debug_function(builder.debug, builder.code.start, &builder.function);
    pl_builder_accept_field(&builder, PL_THREADS, PL_ORIGIN_MACHINE,
                            pl_field_of(pl_draft_source(&builder, PL_READ_THREADS, 0), PL_UNSIGNED, 1));
    if (plan->has_debug_information) {
        builder.dialect = pl_dialect_of(&builder.function);
        plan->location = pl_source_location(&builder.function);
        plan->is_unoptimised = pl_source_is_unoptimised(&builder.function);
        plan->may_be_inlined = dwarf_hasattr(&builder.function, DW_AT_abstract_origin);
        /* A clone may have dropped a result that no caller wants. LLVM changes a function in place. */
        if (!function->is_clone &&
            pl_die_number(&builder.function, DW_AT_calling_convention, 0) != DW_CC_nocall)
            describe_result(plan, &builder.function);
        g_autoptr(GArray) parameters = pl_parameters_find(&builder, function->is_clone);
        g_autoptr(GArray) globals = pl_globals_find(&builder), casts = pl_roots_new();
        add_wanted(&builder, function, parameters, wanted);
        add_distances(&builder, parameters);
        if (builder.dialect->is_like_c)
            pl_casts_find(&builder, parameters, casts);
        g_array_append_vals(parameters, casts->data, casts->len);
        g_array_set_clear_func(casts, NULL);
        pl_search_features(&builder, parameters, globals, budget);
    } else {
        add_wanted(&builder, function, NULL, wanted);
        pl_parameters_add_registers(&builder, 0, PL_ARGUMENT_REGISTERS);
        if (function->symbol && pl_fortran_may_name(function->symbol->name))
            pl_parameters_add_references(&builder);
    }
    builder.plan = NULL;
    pl_builder_clear(&builder);
    return plan;
}
