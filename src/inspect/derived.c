#include "inspect/derived.h"

#include "inspect/demangle.h"
#include "x86_64/abi.h"

#include <string.h>

#define VTABLE_PREFIX "vtable for "
enum { MOST_CLASSES = 32, OFFSET_TO_TOP = -16, MOST_ANCESTORS = 256 };

typedef struct {
    Dwarf_Die type;
    const PlSymbol *vtable;
} Class;

static char *class_of_symbol(const PlSymbol *symbol)
{
    if (!symbol || !g_str_has_prefix(symbol->name, "_ZTV"))
        return NULL;
    g_autofree char *name = pl_symbol_source_name(symbol->name, FALSE);
    return g_str_has_prefix(name, VTABLE_PREFIX) ? g_strdup(name + strlen(VTABLE_PREFIX)) : NULL;
}

char *pl_derived_class_at(const PlBinary *binary, uint64_t address)
{
    return class_of_symbol(pl_symbols_at(binary->variables, address));
}

static void add_to_ancestors(PlDebug *debug, GHashTable *by_base, const Class *class, Dwarf_Die *type,
                             unsigned *budget)
{
    PL_EACH_CHILD (part, type) {
        Dwarf_Die base;
        if (dwarf_tag(&part) != DW_TAG_inheritance || !*budget || !pl_type_of(&part, &base))
            continue;
        --*budget;
        gpointer id = GSIZE_TO_POINTER(pl_debug_type_id(debug, &base));
        if (!g_hash_table_contains(by_base, id))
            g_hash_table_insert(by_base, id, g_array_new(FALSE, FALSE, sizeof(Class)));
        GArray *classes = g_hash_table_lookup(by_base, id);
        if (!classes->len || g_array_index(classes, Class, classes->len - 1).vtable != class->vtable)
            g_array_append_val(classes, *class);
        if (pl_type_complete(debug, &base))
            add_to_ancestors(debug, by_base, class, &base, budget);
    }
}

/* Arrays of Class, by the id of a base. */
static GHashTable *hierarchy_of(PlCompiler *compiler)
{
    gboolean is_new;
    GHashTable *by_base =
        pl_debug_cache(compiler->debug, "hierarchy", (GDestroyNotify)g_array_unref, &is_new);
    const GArray *symbols = compiler->binary->variables;
    for (guint i = 0; is_new && i < symbols->len; i++) {
        Class class = { .vtable = &g_array_index(symbols, PlSymbol, i) };
        g_autofree char *name = class_of_symbol(class.vtable);
        unsigned budget = MOST_ANCESTORS;
        if (name && pl_debug_type(compiler->debug, NULL, pl_debug_id_of_name(name), &class.type))
            add_to_ancestors(compiler->debug, by_base, &class, &class.type, &budget);
    }
    return by_base;
}

GArray *pl_derived_objects(PlCompiler *compiler, const PlDatum *base)
{
    GArray *objects = g_array_new(FALSE, FALSE, sizeof(PlDatum));
    Dwarf_Die type = base->type;
    const GArray *classes = g_hash_table_lookup(hierarchy_of(compiler),
                                                GSIZE_TO_POINTER(pl_debug_type_id(compiler->debug, &type)));
    PlDraft vtable;
    if (!classes || !pl_datum_address(compiler, base, 0, &vtable))
        return objects;
    PlDraft in_file = pl_draft_add(compiler, vtable, pl_draft_source(compiler, PL_READ_OBJECT, 0), -1);
    PlDraft top =
        pl_draft_add(compiler, base->address, pl_draft_load(compiler, vtable, OFFSET_TO_TOP, PL_WORD), 1);
    for (guint i = 0; i < MIN(classes->len, MOST_CLASSES); i++) {
        const Class *class = &g_array_index(classes, Class, i);
        PlRead is_class = { .kind = PL_READ_IF_WITHIN,
                            .offset = class->vtable->address + 1,
                            .limit = class->vtable->size };
        PlDatum object = { .type = class->type,
                           .address = pl_draft(compiler, is_class, top, in_file),
                           .offset = base->offset };
        g_array_append_val(objects, object);
    }
    return objects;
}
