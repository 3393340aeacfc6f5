#include "capture/inspect/vtables.h"

static void vtable_clear(gpointer vtable)
{
    g_free(((PlVtable *)vtable)->name);
}

static void vtables_free(gpointer data)
{
    PlVtables *vtables = data;
    g_array_unref(vtables->all);
    g_array_unref(vtables->bounds);
    g_free(vtables);
}

static int by_address(gconstpointer left, gconstpointer right)
{
    const PlVtable *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* A compiler folds vtables that have the same contents. */
static void join_folded(GArray *all)
{
    for (guint i = all->len; i-- > 1;) {
        PlVtable *later = &g_array_index(all, PlVtable, i), *kept = later - 1;
        if (kept->address != later->address)
            continue;
        if (!g_str_equal(kept->name, later->name)) {
            g_autofree char *name = kept->name;
            *kept = (PlVtable){ .address = kept->address, .name = g_strconcat(name, "|", later->name, NULL) };
        }
        g_array_remove_index(all, i);
    }
}

const PlVtables *pl_vtables_of(PlDebug *debug, Dwarf_Die *base, PlVtableTest test)
{
    gboolean is_new;
    GHashTable *known = pl_debug_cache(debug, "vtables", vtables_free, &is_new);
    PlVtables *vtables = g_hash_table_lookup(known, base->addr);
    if (vtables)
        return vtables;
    vtables = g_new(PlVtables, 1);
    *vtables = (PlVtables){ g_array_new(FALSE, FALSE, sizeof(PlVtable)),
                            g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
    g_array_set_clear_func(vtables->all, vtable_clear);
    g_hash_table_insert(known, base->addr, vtables);
    const GArray *variables = pl_debug_static_variables(debug);
    for (guint i = 0; i < variables->len; i++) {
        PlStaticVariable variable = g_array_index(variables, PlStaticVariable, i);
        PlVtable vtable = { .address = variable.address };
        if (dwarf_diename(&variable.die) && test(&variable.die, base, &vtable))
            g_array_append_val(vtables->all, vtable);
    }
    g_array_sort(vtables->all, by_address);
    join_folded(vtables->all);
    for (guint i = 0; i < vtables->all->len; i++) {
        uint64_t address = g_array_index(vtables->all, PlVtable, i).address;
        g_array_append_vals(vtables->bounds, (uint64_t[]){ address, address + 1 }, 2);
    }
    return vtables;
}

static PlDraft in_file(PlPlanBuilder *builder, PlDraft pointer)
{
    return pl_draft_add(builder, pointer, pl_draft_source(builder, PL_READ_OBJECT, 0), -1);
}

gboolean pl_vtables_add_label(PlPlanBuilder *builder, const PlVtables *vtables, PlDraft pointer,
                              PlOrigin origin, const char *name)
{
    if (!vtables->all->len)
        return FALSE;
    g_autoptr(GHashTable) names = pl_enumerators_new();
    for (guint i = 0; i < vtables->all->len; i++) {
        const PlVtable *vtable = &g_array_index(vtables->all, PlVtable, i);
        pl_enumerators_add(names, vtable->address, vtable->name);
    }
    PlDraft address = in_file(builder, pointer);
    PlField field =
        pl_field_of(pl_draft_if_among(builder, address, address, vtables->bounds), PL_UNSIGNED, 1);
    return pl_builder_accept_label(builder, name, origin | PL_ORIGIN_TYPE, field, names);
}

void pl_vtable_guard(PlPlanBuilder *builder, PlValue *value, const PlVtable *vtable, PlDraft pointer)
{
    PlRead is_it = { .kind = PL_READ_IF_WITHIN, .offset = vtable->address, .limit = 1 };
    pl_value_guard(builder, value, is_it, in_file(builder, pointer));
}
