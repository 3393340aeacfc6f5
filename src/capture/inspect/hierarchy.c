#include "capture/inspect/hierarchy.h"

#include "capture/inspect/demangle.h"
#include "capture/inspect/types.h"

#include <string.h>

#define VTABLE_PREFIX "vtable for "
enum { MOST_ANCESTORS = 256 };

typedef struct Class Class;

typedef struct {
    Class *class;
    PlPosition position;
} Base;

typedef struct {
    const Class *class;
    const PlSymbol *vtable;
} Descendant;

struct Class {
    Dwarf_Die type;
    gboolean has_fields;
    GArray *bases;       /* Base */
    GArray *descendants; /* Descendant: the classes below it that have a vtable, by its address */
    GArray *subobjects;  /* PlSubobject; NULL until they are asked for */
};

static void class_free(gpointer data)
{
    Class *class = data;
    g_array_unref(class->bases);
    g_array_unref(class->descendants);
    g_clear_pointer(&class->subobjects, g_array_unref);
    g_free(class);
}

static char *class_of_symbol(const PlSymbol *symbol)
{
    if (!symbol || !g_str_has_prefix(symbol->name, "_ZTV"))
        return NULL;
    g_autofree char *name = pl_symbol_source_name(symbol->name, FALSE);
    return g_str_has_prefix(name, VTABLE_PREFIX) ? g_strdup(name + strlen(VTABLE_PREFIX)) : NULL;
}

char *pl_hierarchy_class_at(const PlBinary *binary, uint64_t address)
{
    return class_of_symbol(pl_symbols_at(binary->variables, address));
}

static Class *class_of(PlDebug *debug, GHashTable *classes, uint64_t id, Dwarf_Die type, unsigned depth)
{
    Class *class = g_hash_table_lookup(classes, GSIZE_TO_POINTER(id));
    if (class)
        return class;
    class = g_new0(Class, 1);
    class->bases = g_array_new(FALSE, FALSE, sizeof(Base));
    class->descendants = g_array_new(FALSE, FALSE, sizeof(Descendant));
    g_hash_table_insert(classes, GSIZE_TO_POINTER(id), class);
    if (depth > PL_MOST_NESTING || !pl_type_complete(debug, &type))
        return class;
    class->type = type;
    PL_EACH_CHILD (part, &type) {
        Base base;
        Dwarf_Die base_type;
        if (dwarf_tag(&part) != DW_TAG_inheritance) {
            class->has_fields |= pl_type_is_part(&part);
        } else if (pl_type_of(&part, &base_type) && pl_type_position(&part, &base.position)) {
            base.class = class_of(debug, classes, pl_debug_type_id(debug, &base_type), base_type, depth + 1);
            class->has_fields |= base.position.virtual_slot != 0;
            g_array_append_val(class->bases, base);
        }
    }
    return class;
}

static void add_to_ancestors(const Class *class, Descendant descendant, unsigned *budget)
{
    for (guint i = 0; i < class->bases->len && *budget; i++) {
        --*budget;
        const Class *base = g_array_index(class->bases, Base, i).class;
        if (!base->descendants->len ||
            g_array_index(base->descendants, Descendant, base->descendants->len - 1).vtable !=
                descendant.vtable)
            g_array_append_val(base->descendants, descendant);
        add_to_ancestors(base, descendant, budget);
    }
}

/* Class * by id. */
static GHashTable *classes_of(PlBinary *binary)
{
    gboolean is_new;
    GHashTable *classes = pl_debug_cache(binary->debug, "classes", class_free, &is_new);
    for (guint i = 0; is_new && i < binary->variables->len; i++) {
        const PlSymbol *vtable = &g_array_index(binary->variables, PlSymbol, i);
        g_autofree char *name = class_of_symbol(vtable);
        uint64_t id = name ? pl_debug_id_of_name(name) : 0;
        Dwarf_Die type;
        if (!id || !pl_debug_sole_type(binary->debug, id, &type))
            continue;
        unsigned budget = MOST_ANCESTORS;
        const Class *class = class_of(binary->debug, classes, id, type, 0);
        add_to_ancestors(class, (Descendant){ class, vtable }, &budget);
    }
    return classes;
}

static PlSubobject *subobject_of(GArray *subobjects, const Class *class, uint64_t offset)
{
    for (guint i = 0; i < subobjects->len; i++) {
        PlSubobject *subobject = &g_array_index(subobjects, PlSubobject, i);
        if (subobject->type.addr == class->type.addr && subobject->offset == offset)
            return subobject;
    }
    PlSubobject subobject = { class->type, offset, 0, g_array_new(FALSE, FALSE, sizeof(uint64_t)) };
    g_array_append_val(subobjects, subobject);
    return &g_array_index(subobjects, PlSubobject, subobjects->len - 1);
}

/* An object points past the start of its vtable, and at the end of one with no functions. */
static void add_vtable(GArray *bounds, const PlSymbol *vtable)
{
    uint64_t stretch[] = { vtable->address + 1, vtable->address + 1 + vtable->size };
    if (bounds->len && g_array_index(bounds, uint64_t, bounds->len - 1) >= stretch[0])
        g_array_index(bounds, uint64_t, bounds->len - 1) = stretch[1];
    else
        g_array_append_vals(bounds, stretch, 2);
}

/* A virtual base has no fixed place, so it stays a part of the subobject that inherits it. */
static void add_subobjects(Class *base, const Class *class, uint64_t offset, const PlSymbol *vtable,
                           unsigned *budget)
{
    if (class == base || !*budget)
        return;
    --*budget;
    if (class->has_fields) {
        PlSubobject *subobject = subobject_of(base->subobjects, class, offset);
        subobject->share += 1.0 / base->descendants->len;
        add_vtable(subobject->bounds, vtable);
    }
    for (guint i = 0; i < class->bases->len; i++) {
        const Base *next = &g_array_index(class->bases, Base, i);
        if (!next->position.virtual_slot)
            add_subobjects(base, next->class, offset + next->position.offset, vtable, budget);
    }
}

static int commonest_first(gconstpointer left, gconstpointer right)
{
    const PlSubobject *a = left, *b = right;
    return (a->share < b->share) - (a->share > b->share);
}

static void subobject_clear(gpointer subobject)
{
    g_array_unref(((PlSubobject *)subobject)->bounds);
}

const GArray *pl_hierarchy_subobjects(PlBinary *binary, Dwarf_Die *base)
{
    Class *class =
        class_of(binary->debug, classes_of(binary), pl_debug_type_id(binary->debug, base), *base, 0);
    if (class->subobjects)
        return class->subobjects;
    class->subobjects = g_array_new(FALSE, FALSE, sizeof(PlSubobject));
    g_array_set_clear_func(class->subobjects, subobject_clear);
    for (guint i = 0; i < class->descendants->len; i++) {
        const Descendant *descendant = &g_array_index(class->descendants, Descendant, i);
        unsigned budget = MOST_ANCESTORS;
        add_subobjects(class, descendant->class, 0, descendant->vtable, &budget);
    }
    g_array_sort(class->subobjects, commonest_first);
    return class->subobjects;
}
