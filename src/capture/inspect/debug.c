#include "capture/inspect/debug.h"

#include "capture/languages/rows.h"

#include <string.h>

#define FNV_START 0xcbf29ce484222325ULL

typedef struct {
    uint64_t id;
    PlLibrary library;
    const char *outermost; /* namespace */
} Scope;

/* Tables of Dwarf_Die *. */
typedef struct {
    GHashTable *types;     /* by id */
    GHashTable *ambiguous; /* the set of ids that types of different sizes share */
    GHashTable *variables_at, *variables_named;
    GArray *statics;       /* PlStaticVariable; only in the index of all units */
    GHashTable *functions; /* by address; only in the index of one unit */
    GHashTable *scopes;    /* Scope * by a type's DIE; only in the index of one unit */
} Index;

typedef struct {
    PlRange range;
    uint64_t reach; /* the greatest end of this range and those before it */
    guint unit;
} UnitRange;

struct PlDebug {
    GArray *units;       /* Dwarf_Die */
    GArray *ranges;      /* UnitRange, by rising start */
    GHashTable *of_unit; /* Index * by Dwarf_CU * */
    Index *of_all;
    GHashTable *caches;
    const char *unread_unit_file;
};

static uint64_t hash_on(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 0x100000001b3ULL;
    return hash;
}

uint64_t pl_debug_id_of_name(const char *qualified_name)
{
    return hash_on(FNV_START, qualified_name);
}

static Index *index_new(gboolean of_one_unit)
{
    Index *index = g_new0(Index, 1);
    index->types = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    index->ambiguous = g_hash_table_new(NULL, NULL);
    index->variables_at = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    index->variables_named = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (of_one_unit) {
        index->functions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        index->scopes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    } else {
        index->statics = g_array_new(FALSE, FALSE, sizeof(PlStaticVariable));
    }
    return index;
}

static void index_free(gpointer data)
{
    Index *index = data;
    g_hash_table_unref(index->types);
    g_hash_table_unref(index->ambiguous);
    g_hash_table_unref(index->variables_at);
    g_hash_table_unref(index->variables_named);
    g_clear_pointer(&index->functions, g_hash_table_unref);
    g_clear_pointer(&index->scopes, g_hash_table_unref);
    g_clear_pointer(&index->statics, g_array_unref);
    g_free(index);
}

static gboolean add_first(GHashTable *table, gconstpointer key, const Dwarf_Die *die)
{
    return !g_hash_table_contains(table, key) &&
           g_hash_table_insert(table, (gpointer)key, g_memdup2(die, sizeof *die));
}

static gboolean look_up(GHashTable *table, gconstpointer key, Dwarf_Die *die)
{
    const Dwarf_Die *found = g_hash_table_lookup(table, key);
    if (found)
        *die = *found;
    return found != NULL;
}

/* 0 unless one expression gives the location for good. */
static size_t fixed_location(Dwarf_Die *variable, Dwarf_Attribute *attribute, Dwarf_Op **ops)
{
    size_t count;
    return dwarf_whatform(dwarf_attr(variable, DW_AT_location, attribute)) == DW_FORM_exprloc &&
                   dwarf_getlocation(attribute, ops, &count) == 0
               ? count
               : 0;
}

uint64_t pl_debug_address_of(Dwarf_Die *variable)
{
    Dwarf_Attribute attribute, operand;
    Dwarf_Op *ops;
    size_t count = fixed_location(variable, &attribute, &ops);
    Dwarf_Addr address = count == 1 && ops->atom == DW_OP_addr ? ops->number : 0;
    if (count == 1 && ops->atom == DW_OP_addrx && dwarf_getlocation_attr(&attribute, ops, &operand) == 0)
        dwarf_formaddr(&operand, &address);
    return address;
}

static void index_variable(Index *index, Dwarf_Die *variable, gboolean is_local)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count = fixed_location(variable, &attribute, &ops);
    uint64_t address = count == 1 ? pl_debug_address_of(variable) : 0;
    if (address)
        add_first(index->variables_at, GSIZE_TO_POINTER(address), variable);
    if (address && index->statics)
        g_array_append_vals(index->statics, &(PlStaticVariable){ address, *variable }, 1);

    gboolean is_per_thread =
        count == 2 && (ops[1].atom == DW_OP_form_tls_address || ops[1].atom == DW_OP_GNU_push_tls_address);
    if (is_local && !is_per_thread)
        return;
    const char *name = dwarf_formstring(dwarf_attr_integrate(variable, DW_AT_linkage_name, &attribute));
    if (name || (name = dwarf_diename(variable)))
        add_first(index->variables_named, name, variable);
}

static void index_function(Index *index, Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;)
        add_first(index->functions, GSIZE_TO_POINTER(start), function);
}

static Scope enter_scope(Scope outer, Dwarf_Die *die, const char *name)
{
    gboolean is_top = outer.id == FNV_START, is_namespace = dwarf_tag(die) == DW_TAG_namespace;
    Scope inner = { hash_on(is_top ? outer.id : hash_on(outer.id, "::"), name), outer.library,
                    is_top && is_namespace ? name : outer.outermost };
    if (is_namespace && is_top && pl_language_has_library_scope(&pl_cxx, name))
        inner.library = PL_LIBRARY_GNU;
    else if (is_namespace && outer.library && g_str_equal(name, "__1"))
        inner.library = PL_LIBRARY_LLVM;
    return inner;
}

static void walk(Index *index, Dwarf_Die *parent, Scope scope, gboolean is_local, unsigned depth);

static void index_type(Index *index, Dwarf_Die *type, Scope outer, unsigned depth)
{
    Dwarf_Attribute attribute;
    Dwarf_Die declaration;
    const char *name = dwarf_diename(type);
    Scope scope = name ? enter_scope(outer, type, name) : (Scope){ 0, outer.library, outer.outermost };
    /* A type may be defined outside the scope that declares it. */
    const Scope *declared =
        index->scopes && dwarf_formref_die(dwarf_attr(type, DW_AT_specification, &attribute), &declaration)
            ? g_hash_table_lookup(index->scopes, declaration.addr)
            : NULL;
    if (declared)
        scope = *declared;
    if (index->scopes)
        g_hash_table_insert(index->scopes, type->addr, g_memdup2(&scope, sizeof scope));

    gboolean is_typedef = dwarf_tag(type) == DW_TAG_typedef;
    /* `typedef struct s s` must not hide the struct from those who seek its definition. */
    gpointer key = GSIZE_TO_POINTER(scope.id + is_typedef);
    gboolean is_definition = name && !dwarf_hasattr(type, DW_AT_declaration);
    gboolean is_new = is_definition && add_first(index->types, key, type);
    if (is_definition && !is_new && !is_typedef &&
        dwarf_bytesize(type) != dwarf_bytesize(g_hash_table_lookup(index->types, key)))
        g_hash_table_add(index->ambiguous, key);
    if (!is_typedef && (is_new || index->scopes))
        walk(index, type, scope, FALSE, depth + 1);
}

static void walk(Index *index, Dwarf_Die *parent, Scope scope, gboolean is_local, unsigned depth)
{
    if (depth > PL_MOST_NESTING)
        return;
    PL_EACH_CHILD (child, parent) {
        switch (dwarf_tag(&child)) {
        case DW_TAG_module:
        case DW_TAG_namespace: {
            const char *name = dwarf_diename(&child);
            walk(index, &child, enter_scope(scope, &child, name ? name : "(anonymous namespace)"), FALSE,
                 depth + 1);
            break;
        }
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
        case DW_TAG_typedef:
            index_type(index, &child, scope, depth);
            break;
        case DW_TAG_variable:
            index_variable(index, &child, is_local);
            break;
        case DW_TAG_subprogram:
        case DW_TAG_lexical_block:
            if (!index->functions || dwarf_hasattr(&child, DW_AT_declaration))
                break;
            if (dwarf_tag(&child) == DW_TAG_subprogram)
                index_function(index, &child);
            walk(index, &child, scope, TRUE, depth + 1);
            break;
        default:
            break;
        }
    }
}

static Index *index_of(PlDebug *debug, Dwarf_Die *die)
{
    Index *index = g_hash_table_lookup(debug->of_unit, die->cu);
    if (index)
        return index;
    index = index_new(TRUE);
    g_hash_table_insert(debug->of_unit, die->cu, index);
    Dwarf_Die unit;
    if (dwarf_diecu(die, &unit, NULL, NULL))
        walk(index, &unit, (Scope){ .id = FNV_START }, FALSE, 0);
    return index;
}

static Index *index_of_all(PlDebug *debug)
{
    if (!debug->of_all) {
        debug->of_all = index_new(FALSE);
        for (guint i = 0; i < debug->units->len; i++)
            walk(debug->of_all, &g_array_index(debug->units, Dwarf_Die, i), (Scope){ .id = FNV_START }, FALSE,
                 0);
    }
    return debug->of_all;
}

static const char *file_of_skeleton(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    unsigned name = dwarf_hasattr(unit, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name;
    return dwarf_formstring(dwarf_attr(unit, name, &attribute));
}

static void add_units(PlDebug *debug, Dwarf *dwarf)
{
    Dwarf_Die unit, split;
    uint8_t type;
    for (Dwarf_CU *each = NULL; dwarf_get_units(dwarf, each, &each, NULL, &type, &unit, &split) == 0;) {
        if (!unit.addr)
            continue;
        UnitRange covered = { .unit = debug->units->len };
        Dwarf_Addr base;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&unit, next, &base, &covered.range.start, &covered.range.end)) > 0;)
            if (covered.range.start) /* The ranges of code that the linker dropped start at 0. */
                g_array_append_val(debug->ranges, covered);
        if (type == DW_UT_skeleton && !split.addr)
            debug->unread_unit_file = file_of_skeleton(&unit);
        g_array_append_vals(debug->units, type == DW_UT_skeleton && split.addr ? &split : &unit, 1);
    }
}

static int by_start(gconstpointer left, gconstpointer right)
{
    const UnitRange *a = left, *b = right;
    return (a->range.start > b->range.start) - (a->range.start < b->range.start);
}

static void sort_ranges(GArray *ranges)
{
    g_array_sort(ranges, by_start);
    UnitRange *sorted = (UnitRange *)ranges->data;
    for (guint i = 0; i < ranges->len; i++)
        sorted[i].reach = MAX(sorted[i].range.end, i ? sorted[i - 1].reach : 0);
}

static void debug_free(PlDebug *debug)
{
    g_array_unref(debug->units);
    g_array_unref(debug->ranges);
    g_hash_table_unref(debug->of_unit);
    g_hash_table_unref(debug->caches);
    g_clear_pointer(&debug->of_all, index_free);
    g_free(debug);
}

PlDebug *pl_debug_of(PlBinary *binary)
{
    Dwarf *dwarf = binary->debug ? NULL : pl_debug_file_load(&binary->debug_file, binary->module);
    if (!dwarf)
        return binary->debug;
    PlDebug *debug = binary->debug = g_new0(PlDebug, 1);
    g_datalist_set_data_full(&binary->indexes, "debug", debug, (GDestroyNotify)debug_free);
    debug->units = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    debug->ranges = g_array_new(FALSE, FALSE, sizeof(UnitRange));
    debug->of_unit = g_hash_table_new_full(NULL, NULL, NULL, index_free);
    debug->caches = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    add_units(debug, dwarf);
    if (dwarf_getalt(dwarf))
        add_units(debug, dwarf_getalt(dwarf));
    sort_ranges(debug->ranges);
    return debug;
}

const GArray *pl_debug_units(PlDebug *debug)
{
    return debug->units;
}

const char *pl_debug_unread_unit_file(const PlDebug *debug)
{
    return debug->unread_unit_file;
}

gboolean pl_debug_function(PlDebug *debug, uint64_t address, Dwarf_Die *function)
{
    const UnitRange *first = (const UnitRange *)debug->ranges->data;
    guint passed = 0;
    for (guint end = debug->ranges->len; passed < end;) {
        guint middle = (passed + end) / 2;
        if (first[middle].reach <= address)
            passed = middle + 1;
        else
            end = middle;
    }
    for (; passed < debug->ranges->len && first[passed].range.start <= address; passed++) {
        const UnitRange *covered = &first[passed];
        if (pl_range_has(covered->range, address) &&
            look_up(index_of(debug, &g_array_index(debug->units, Dwarf_Die, covered->unit))->functions,
                    GSIZE_TO_POINTER(address), function))
            return TRUE;
    }
    return FALSE;
}

static gboolean find_variable(const Index *index, uint64_t address, const char *name, Dwarf_Die *variable)
{
    return look_up(index->variables_at, GSIZE_TO_POINTER(address), variable) ||
           look_up(index->variables_named, name, variable);
}

gboolean pl_debug_variable(PlDebug *debug, Dwarf_Die *near, uint64_t address, const char *name,
                           Dwarf_Die *variable)
{
    return find_variable(index_of(debug, near), address, name, variable) ||
           find_variable(index_of_all(debug), address, name, variable);
}

const GArray *pl_debug_static_variables(PlDebug *debug)
{
    return index_of_all(debug)->statics;
}

static Scope scope_of(PlDebug *debug, Dwarf_Die *type)
{
    const Scope *scope = g_hash_table_lookup(index_of(debug, type)->scopes, type->addr);
    return scope ? *scope : (Scope){ 0 };
}

uint64_t pl_debug_type_id(PlDebug *debug, Dwarf_Die *type)
{
    return scope_of(debug, type).id;
}

PlLibrary pl_debug_library(PlDebug *debug, Dwarf_Die *type)
{
    return scope_of(debug, type).library;
}

const char *pl_debug_outermost_scope(PlDebug *debug, Dwarf_Die *type)
{
    return scope_of(debug, type).outermost;
}

static gboolean find_type(const Index *index, uint64_t id, Dwarf_Die *type)
{
    return look_up(index->types, GSIZE_TO_POINTER(id), type) ||
           look_up(index->types, GSIZE_TO_POINTER(id + 1), type);
}

gboolean pl_debug_type(PlDebug *debug, Dwarf_Die *near, uint64_t id, Dwarf_Die *type)
{
    return id &&
           ((near && find_type(index_of(debug, near), id, type)) || find_type(index_of_all(debug), id, type));
}

gboolean pl_debug_sole_type(PlDebug *debug, uint64_t id, Dwarf_Die *type)
{
    return pl_debug_type(debug, NULL, id, type) &&
           !g_hash_table_contains(index_of_all(debug)->ambiguous, GSIZE_TO_POINTER(id));
}

GHashTable *pl_debug_cache(PlDebug *debug, const char *key, GDestroyNotify free_value, gboolean *is_new)
{
    GHashTable *cache = g_hash_table_lookup(debug->caches, key);
    *is_new = !cache;
    if (!cache) {
        cache = g_hash_table_new_full(NULL, NULL, NULL, free_value);
        g_hash_table_insert(debug->caches, (gpointer)key, cache);
    }
    return cache;
}
