#include "capture/inspect/globals.h"

#include "capture/inspect/demangle.h"
#include "capture/inspect/dialect.h"
#include "capture/languages/rows.h"
#include "capture/x86_64/abi.h"

#include <stdlib.h>
#include <string.h>

static char *name_of(const char *symbol, Dwarf_Die *variable)
{
    g_autofree char *name = pl_symbol_source_name(symbol, FALSE);
    /* A function's static, or a variable of an anonymous namespace, goes by its bare name. */
    gboolean is_plain = !strpbrk(name, "(.") || !dwarf_diename(variable);
    return g_strconcat("::", is_plain ? name : dwarf_diename(variable), NULL);
}

static gboolean find_variable(PlPlanBuilder *builder, const char *symbol, uint64_t address,
                              Dwarf_Die *variable)
{
    g_autofree char *stem = g_strndup(symbol, pl_symbol_stem_length(symbol));
    if (pl_debug_variable(builder->debug, &builder->function, address, stem, variable))
        return TRUE;
    /* DWARF gives no linkage name to a variable that is local to its unit. */
    g_autofree char *name = pl_symbol_source_name(symbol, FALSE);
    const char *last = strrchr(name, ':') ? strrchr(name, ':') : strrchr(name, '.');
    return !address &&
           pl_debug_variable(builder->debug, &builder->function, 0, last ? last + 1 : name, variable);
}

/* Such as a vtable, or the count of panics in Rust's library. */
static gboolean is_not_the_programs(PlPlanBuilder *builder, const char *name, Dwarf_Die *variable)
{
    const PlLanguage *language = pl_die_language(&builder->function);
    g_autofree char *outermost = g_strndup(name, strcspn(name, ":"));
    return language != &pl_c &&
           (dwarf_hasattr(variable, DW_AT_artificial) ||
            (dwarf_diename(variable) && strstr(dwarf_diename(variable), "{vtable}")) ||
            (name[strlen(outermost)] && pl_language_has_library_scope(language, outermost)));
}

/* Takes @name. */
static void add_once(GArray *roots, char *name, PlValue value, Dwarf_Die variable)
{
    PlRoot root = { name, value, variable };
    root.value.origin = PL_ORIGIN_GLOBAL;
    gboolean is_new = pl_type_of(&variable, &root.value.type);
    for (guint i = 0; i < roots->len; i++)
        is_new &= !g_str_equal(g_array_index(roots, PlRoot, i).name, name);
    if (is_new)
        g_array_append_val(roots, root);
    else
        g_free(name);
}

static gboolean declares_common_block(Dwarf_Die *scope, const char *symbol, Dwarf_Die *block)
{
    PL_EACH_CHILD (child, scope) {
        Dwarf_Attribute attribute;
        *block = child;
        if (dwarf_tag(&child) == DW_TAG_common_block &&
            g_strcmp0(dwarf_formstring(dwarf_attr(&child, DW_AT_linkage_name, &attribute)), symbol) == 0)
            return TRUE;
    }
    return FALSE;
}

/* A Fortran procedure or its host declares a common block with names of its own. */
static gboolean find_common_block(PlPlanBuilder *builder, const char *symbol, Dwarf_Die *block)
{
    Dwarf_Die procedure = pl_die_origin(builder->function), *scopes = NULL;
    int count = builder->dialect->is_like_fortran && g_str_has_suffix(symbol, "_")
                    ? dwarf_getscopes_die(&procedure, &scopes)
                    : 0;
    int scope = 0;
    while (scope < count && !declares_common_block(&scopes[scope], symbol, block))
        scope++;
    free(scopes);
    return scope < count;
}

/* The block is at @value. */
static gboolean add_common_block(PlPlanBuilder *builder, GArray *roots, const char *symbol, PlValue value)
{
    Dwarf_Die block;
    if (!find_common_block(builder, symbol, &block))
        return FALSE;
    const PlSymbol *start = pl_symbols_named(builder->binary->variables, symbol);
    PL_EACH_CHILD (variable, &block) {
        uint64_t address = pl_debug_address_of(&variable);
        if (!start || address - start->address >= start->size || !dwarf_diename(&variable))
            continue;
        PlValue member = value;
        member.offset += address - start->address;
        add_once(roots, g_strconcat("::", dwarf_diename(&variable), NULL), member, variable);
    }
    return TRUE;
}

/* @address is the variable's in the file, or 0 if it has none there. */
static void add_root(PlPlanBuilder *builder, GArray *roots, const char *symbol, uint64_t address,
                     PlValue value)
{
    Dwarf_Die variable;
    if (g_str_has_prefix(symbol, "std") && strlen(symbol) <= strlen("stdout"))
        return; /* The insides of stdin, stdout and stderr explain nothing. */
    if (add_common_block(builder, roots, symbol, value) ||
        !find_variable(builder, symbol, address, &variable))
        return;
    g_autofree char *name = name_of(symbol, &variable);
    if (!is_not_the_programs(builder, name + strlen("::"), &variable))
        add_once(roots, g_steal_pointer(&name), value, variable);
}

static PlValue in_object(PlPlanBuilder *builder, uint64_t address)
{
    return (PlValue){ .address = pl_draft_source(builder, PL_READ_OBJECT, 0), .offset = address };
}

static PlValue in_program_thread(PlPlanBuilder *builder, const PlSymbol *symbol)
{
    return (PlValue){ .address = pl_draft_source(builder, PL_READ_THREAD, 0),
                      .offset = symbol->address - builder->binary->thread_block_size };
}

/* glibc keeps, for each thread, a vector of the blocks of the modules; its length comes just before it. */
static PlDraft module_block(PlPlanBuilder *builder, PlDraft module)
{
    enum { ENTRY_SIZE = 16, MOST_MODULES = 1 << 20 };
    PlDraft vector =
        pl_draft_load(builder, pl_draft_source(builder, PL_READ_THREAD, 0), PL_THREAD_VECTOR_OFFSET, PL_WORD);
    PlDraft spare = pl_draft_add(builder, pl_draft_load(builder, vector, -ENTRY_SIZE, PL_WORD), module, -1);
    PlDraft entry = pl_draft(builder, (PlRead){ .kind = PL_READ_IF_WITHIN, .limit = MOST_MODULES },
                             pl_draft_add(builder, vector, module, ENTRY_SIZE), spare);
    return pl_draft_load(builder, entry, 0, PL_WORD);
}

static gboolean is_mentioned(const PlPlanBuilder *builder, uint64_t offset, const PlSymbol *symbol)
{
    return pl_code_scan_mentions(builder->scan->offsets, offset, symbol->size) ||
           pl_code_scan_mentions(builder->scan->constants, offset, symbol->size);
}

static void add_through_slot(PlPlanBuilder *builder, GArray *roots, uint64_t address, const PlSlot *slot)
{
    PlDraft bias = pl_draft_source(builder, PL_READ_OBJECT, 0),
            word = pl_draft_load(builder, bias, address, PL_WORD);
    const GArray *own = builder->binary->thread_variables;
    if (slot->kind == PL_SLOT_ADDRESS) {
        add_root(builder, roots, slot->symbol, 0, (PlValue){ .address = word });
    } else if (slot->kind == PL_SLOT_THREAD_OFFSET) {
        const PlSymbol *local = pl_symbols_at(own, slot->addend);
        PlValue value = { .address =
                              pl_draft_add(builder, pl_draft_source(builder, PL_READ_THREAD, 0), word, 1) };
        if (*slot->symbol || local)
            add_root(builder, roots, *slot->symbol ? slot->symbol : local->name, 0, value);
    } else if (*slot->symbol) {
        PlDraft offset = pl_draft_load(builder, bias, address + PL_WORD, PL_WORD);
        add_root(builder, roots, slot->symbol, 0,
                 (PlValue){ .address = pl_draft_add(builder, module_block(builder, word), offset, 1) });
    } else {
        uint64_t named = 0;
        pl_image_read(&builder->binary->image, address + PL_WORD, &named, sizeof named);
        for (guint i = 0; i < own->len; i++) {
            const PlSymbol *symbol = &g_array_index(own, PlSymbol, i);
            if (symbol->address == named || is_mentioned(builder, symbol->address, symbol))
                add_root(builder, roots, symbol->name, 0,
                         (PlValue){ .address = module_block(builder, word), .offset = symbol->address });
        }
    }
}

GArray *pl_globals_find(PlPlanBuilder *builder)
{
    GArray *roots = pl_roots_new();
    const PlBinary *binary = builder->binary;
    for (guint i = 0; i < builder->scan->addresses->len; i++) {
        uint64_t address = g_array_index(builder->scan->addresses, uint64_t, i);
        const PlSlot *slot = g_hash_table_lookup(binary->slots, GSIZE_TO_POINTER(address));
        const PlSymbol *symbol =
            pl_range_has(binary->writable, address) ? pl_symbols_at(binary->variables, address) : NULL;
        if (slot)
            add_through_slot(builder, roots, address, slot);
        else if (symbol && !g_str_has_prefix(symbol->name, "_ZT") && !g_str_has_prefix(symbol->name, "_ZG"))
            add_root(builder, roots, symbol->name, symbol->address, in_object(builder, symbol->address));
    }
    for (guint i = 0;
         binary->is_program && builder->scan->uses_thread_pointer && i < binary->thread_variables->len; i++) {
        const PlSymbol *symbol = &g_array_index(binary->thread_variables, PlSymbol, i);
        PlValue value = in_program_thread(builder, symbol);
        if (is_mentioned(builder, value.offset, symbol))
            add_root(builder, roots, symbol->name, 0, value);
    }
    return roots;
}

/* Code that uses a module or a crate leaves out its name. */
static gboolean is_called(const char *source_name, const char *name, gboolean in_any_scope)
{
    g_autofree char *ending = g_strconcat("::", name, NULL);
    return g_str_equal(source_name, name) || (in_any_scope && g_str_has_suffix(source_name, ending));
}

static const PlSymbol *with_source_name(const GArray *symbols, const char *name, gboolean in_any_scope)
{
    const char *last = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    for (guint i = 0; i < symbols->len; i++) {
        const PlSymbol *symbol = &g_array_index(symbols, PlSymbol, i);
        g_autofree char *source_name =
            strstr(symbol->name, last) ? pl_symbol_source_name(symbol->name, FALSE) : NULL;
        if (source_name && is_called(source_name, name, in_any_scope))
            return symbol;
    }
    return NULL;
}

static gboolean find_named(PlPlanBuilder *builder, const char *name, gboolean in_any_scope, PlValue *value)
{
    g_autoptr(GArray) roots = pl_globals_find(builder);
    const PlSymbol *symbol = with_source_name(builder->binary->variables, name, in_any_scope);
    if (symbol)
        add_root(builder, roots, symbol->name, symbol->address, in_object(builder, symbol->address));
    else if (builder->binary->is_program &&
             (symbol = with_source_name(builder->binary->thread_variables, name, in_any_scope)))
        add_root(builder, roots, symbol->name, 0, in_program_thread(builder, symbol));
    for (guint i = 0; i < roots->len; i++) {
        if (is_called(g_array_index(roots, PlRoot, i).name + strlen("::"), name, in_any_scope)) {
            *value = g_array_index(roots, PlRoot, i).value;
            return TRUE;
        }
    }
    return FALSE;
}

gboolean pl_globals_named(PlPlanBuilder *builder, const char *name, PlValue *value)
{
    return find_named(builder, name, FALSE, value) ||
           (!builder->dialect->is_like_c && find_named(builder, name, TRUE, value));
}
