#include "capture/inspect/functions.h"

#include "base/short_names.h"
#include "capture/inspect/demangle.h"
#include "capture/inspect/fortran_names.h"
#include "capture/inspect/types.h"
#include "capture/languages/rows.h"
#include "capture/x86_64/code_scan.h"
#include "capture/x86_64/linkage.h"

#include <string.h>

/* One for each function symbol, in the same order. */
typedef struct {
    char *plain; /* without parameters */
    char *shown; /* mostly the very same */
    gboolean is_fortran;
    PlFunction *function; /* shared by aliases and cold parts; NULL for a cold part of unknown origin */
} Name;

struct PlNames {
    Name *of_symbol;
    guint count;
    GPtrArray *functions;
};

static void names_free(PlNames *names)
{
    for (guint i = 0; i < names->count; i++) {
        if (names->of_symbol[i].shown != names->of_symbol[i].plain)
            g_free(names->of_symbol[i].shown);
        g_free(names->of_symbol[i].plain);
    }
    g_free(names->of_symbol);
    g_ptr_array_unref(names->functions);
    g_free(names);
}

static const PlSymbol *symbol_of(const PlBinary *binary, guint index)
{
    return &g_array_index(binary->functions, PlSymbol, index);
}

static gboolean is_cold(const PlSymbol *symbol)
{
    return pl_symbol_has_suffix(symbol->name, "cold");
}

/* Finds the names that several signatures share. */
static void find_overloads(const PlBinary *binary, const Name *names, GHashTable *overloaded)
{
    g_autoptr(GHashTable) first = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < binary->functions->len; i++) {
        const PlSymbol *symbol = symbol_of(binary, i), *other = g_hash_table_lookup(first, names[i].plain);
        if (!other) {
            g_hash_table_insert(first, names[i].plain, (gpointer)symbol);
        } else if (!g_hash_table_contains(overloaded, names[i].plain)) {
            g_autofree char *ours = pl_symbol_source_name(symbol->name, TRUE);
            g_autofree char *theirs = pl_symbol_source_name(other->name, TRUE);
            if (!g_str_equal(ours, theirs) && !names[i].is_fortran)
                g_hash_table_add(overloaded, names[i].plain);
        }
    }
}

/* For code that may call, or be called by, other code of the same source name. */
static const char *role_suffix(const char *symbol)
{
    if (pl_symbol_has_suffix(symbol, "part"))
        return ".part";
    return g_str_has_prefix(symbol, "_ZN") && strstr(symbol, "D0Ev") ? ".deleting" : NULL;
}

/* Only DWARF tells the name of the main program, and the host of a contained procedure. */
static char *name_by_dwarf(PlBinary *binary, const PlSymbol *symbol)
{
    const char *suffix = symbol->name + pl_symbol_stem_length(symbol->name);
    Dwarf_Die die;
    return (g_str_has_prefix(symbol->name, "MAIN__") || (*suffix && g_ascii_isdigit(suffix[1]))) &&
                   !strstr(symbol->name, "._") && pl_debug_of(binary) &&
                   pl_debug_function(binary->debug, symbol->address, &die) &&
                   pl_die_language(&die) == &pl_fortran
               ? pl_fortran_qualified_name(&die)
               : NULL;
}

/* A procedure keeps its symbol where its name is another function's, such as the C that wraps it. */
static void name_fortran_procedures(PlBinary *binary, Name *names)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < binary->functions->len; i++)
        g_hash_table_add(taken, g_strdup(names[i].plain));
    for (guint i = 0; i < binary->functions->len; i++) {
        g_autofree char *name = name_by_dwarf(binary, symbol_of(binary, i));
        if (!name)
            name = pl_fortran_external_name(names[i].plain);
        names[i].is_fortran = name || strstr(symbol_of(binary, i)->name, "_MOD_");
        if (name && !g_hash_table_contains(taken, name)) {
            g_free(names[i].plain);
            names[i].plain = g_steal_pointer(&name);
        }
    }
}

/* Only where there is also code of that name without a role. */
static void add_role_suffixes(const PlBinary *binary, Name *names)
{
    g_autoptr(GHashTable) has_whole = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) with_role = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < binary->functions->len; i++) {
        if (role_suffix(symbol_of(binary, i)->name)) {
            g_hash_table_insert(has_whole, g_strdup(names[i].shown), NULL);
            g_array_append_val(with_role, i);
        }
    }
    for (guint i = 0; with_role->len && i < binary->functions->len; i++)
        if (g_hash_table_contains(has_whole, names[i].shown) && !role_suffix(symbol_of(binary, i)->name))
            g_hash_table_insert(has_whole, g_strdup(names[i].shown), GINT_TO_POINTER(TRUE));
    for (guint k = 0; k < with_role->len; k++) {
        guint i = g_array_index(with_role, guint, k);
        if (!g_hash_table_lookup(has_whole, names[i].shown))
            continue;
        char *stem = names[i].shown;
        names[i].shown = g_strconcat(stem, role_suffix(symbol_of(binary, i)->name), NULL);
        if (stem != names[i].plain)
            g_free(stem);
    }
}

static void name_symbols(PlBinary *binary, Name *names)
{
    g_autoptr(GHashTable) overloaded = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean has_mangled = FALSE;
    for (guint i = 0; i < binary->functions->len; i++) {
        names[i].plain = pl_symbol_source_name(symbol_of(binary, i)->name, FALSE);
        has_mangled |= !g_str_has_prefix(symbol_of(binary, i)->name, names[i].plain);
    }
    if (pl_fortran_is_in(binary))
        name_fortran_procedures(binary, names);
    if (has_mangled)
        find_overloads(binary, names, overloaded);
    for (guint i = 0; i < binary->functions->len; i++)
        names[i].shown = has_mangled && g_hash_table_contains(overloaded, names[i].plain)
                             ? pl_symbol_source_name(symbol_of(binary, i)->name, TRUE)
                             : names[i].plain;
    add_role_suffixes(binary, names);
}

/* Among aliases, the name that a programmer would have written. */
static gboolean is_plainer(const PlSymbol *symbol, const char *name, const PlFunction *than)
{
    if (symbol->is_variant != than->symbol->is_variant)
        return than->symbol->is_variant;
    size_t ours = strspn(name, "_"), theirs = strspn(than->name, "_");
    if (ours != theirs)
        return ours < theirs;
    /* No programmer wrote one of libc's inner names, so follow perf, which takes the longest. */
    if (ours > 1 && !symbol->is_global && !than->symbol->is_global && !strstr(name, "_GI_") &&
        !strstr(than->name, "_GI_"))
        return strlen(name) > strlen(than->name);
    return symbol->is_global != than->symbol->is_global ? symbol->is_global
                                                        : strlen(name) < strlen(than->name);
}

static void add_function(PlNames *names, const PlSymbol *symbol, Name *name)
{
    PlFunction *function = names->functions->len ? names->functions->pdata[names->functions->len - 1] : NULL;
    if (!function || function->code.start != symbol->address) {
        function = g_new0(PlFunction, 1);
        g_ptr_array_add(names->functions, function);
    }
    if (!function->name || is_plainer(symbol, name->shown, function)) {
        function->name = name->shown;
        function->symbol = symbol;
        function->is_standard = pl_symbol_is_standard(symbol->name, name->plain);
    }
    if (!symbol->is_variant || !function->code.end)
        function->code = (PlRange){ symbol->address, symbol->address + symbol->size };
    for (const char *const *word = (const char *const[]){ "isra", "constprop", "part", "specialized", NULL };
         *word; word++)
        function->is_clone |= pl_symbol_has_suffix(symbol->name, *word);
    name->function = function;
}

/* Static functions of one name get their cold parts in order. */
static void attach_cold_parts(const PlBinary *binary, PlNames *names)
{
    g_autoptr(GHashTable) by_origin =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    for (guint i = 0; i < names->count; i++) {
        const PlSymbol *symbol = symbol_of(binary, i);
        if (!is_cold(symbol))
            continue;
        g_autofree char *origin = g_strndup(symbol->name, strstr(symbol->name, ".cold") - symbol->name);
        GQueue *parts = g_hash_table_lookup(by_origin, origin);
        if (!parts)
            g_hash_table_insert(by_origin, g_steal_pointer(&origin), parts = g_queue_new());
        g_queue_push_tail(parts, (gpointer)symbol);
    }
    for (guint i = 0; g_hash_table_size(by_origin) && i < names->count; i++) {
        PlFunction *function = names->of_symbol[i].function;
        GQueue *parts = function ? g_hash_table_lookup(by_origin, symbol_of(binary, i)->name) : NULL;
        const PlSymbol *part = parts ? g_queue_pop_head(parts) : NULL;
        if (!part)
            continue;
        names->of_symbol[part - symbol_of(binary, 0)].function = function;
        function->cold = (PlRange){ part->address, part->address + part->size };
    }
}

void pl_function_free(PlFunction *function)
{
    g_clear_pointer(&function->exits.tail_callees, g_ptr_array_unref);
    g_clear_pointer(&function->exits.tail_callee_set, g_hash_table_unref);
    g_clear_pointer(&function->exits.stack_loads, g_array_unref);
    g_free(function);
}

static PlNames *names_of(PlBinary *binary)
{
    if (binary->names)
        return binary->names;
    PlNames *names = binary->names = g_new0(PlNames, 1);
    g_datalist_set_data_full(&binary->indexes, "names", names, (GDestroyNotify)names_free);
    names->count = binary->functions->len;
    names->of_symbol = g_new0(Name, names->count);
    names->functions = g_ptr_array_new_with_free_func((GDestroyNotify)pl_function_free);
    name_symbols(binary, names->of_symbol);
    for (guint i = 0; i < names->count; i++)
        if (!is_cold(symbol_of(binary, i)))
            add_function(names, symbol_of(binary, i), &names->of_symbol[i]);
    attach_cold_parts(binary, names);
    return names;
}

static gboolean matches(const PlPattern *pattern, const PlSymbol *symbol, const Name *name,
                        gboolean in_any_scope)
{
    if (pl_pattern_matches(pattern, name->plain, in_any_scope) ||
        pl_pattern_matches(pattern, name->shown, in_any_scope) ||
        (in_any_scope && pl_is_short_name_of(pattern->name, name->shown)))
        return TRUE;
    gboolean is_mangled = pl_language_of_symbol(symbol->name) != NULL;
    g_autofree char *stem = g_strndup(symbol->name, pl_symbol_stem_length(symbol->name));
    if ((!is_mangled || pl_language_of_symbol(pattern->name)) &&
        (pl_pattern_matches(pattern, symbol->name, in_any_scope) ||
         pl_pattern_matches(pattern, stem, in_any_scope)))
        return TRUE;
    if (!is_mangled)
        return FALSE;
    g_autofree char *other = strchr(pattern->name, '(') ? pl_symbol_source_name(symbol->name, TRUE)
                                                        : pl_name_without_templates(name->plain);
    return pl_pattern_matches(pattern, other, in_any_scope) ||
           pl_pattern_matches_rust_path(pattern, name->plain, in_any_scope);
}

static int by_address(gconstpointer left, gconstpointer right)
{
    const PlFunction *a = *(PlFunction *const *)left, *b = *(PlFunction *const *)right;
    return (a->code.start > b->code.start) - (a->code.start < b->code.start);
}

/* A substitute that only checks its arguments and goes on to the plain function would count each call twice.
 */
static gboolean stands_in_for(PlBinary *binary, const PlSymbol *symbol, const PlFunction *function,
                              const PlPattern *pattern)
{
    g_autofree char *written = pl_symbol_written_name(symbol->name);
    if (pattern->is_glob || symbol->is_variant || !g_str_equal(written, pattern->name))
        return FALSE;
    const GPtrArray *callees = pl_functions_exits(binary, function)->tail_callees;
    for (guint i = 0; i < binary->functions->len && callees->len; i++)
        if (g_str_equal(symbol_of(binary, i)->name, written) &&
            g_ptr_array_find((GPtrArray *)callees, binary->names->of_symbol[i].function, NULL))
            return FALSE;
    return TRUE;
}

static gboolean has_variants(const PlBinary *binary, const PlSymbol *resolver)
{
    g_autoptr(GArray) variants = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    pl_linkage_add_variants(&binary->image,
                            (PlRange){ resolver->address, resolver->address + resolver->size }, variants);
    return variants->len > 0;
}

static gboolean add_matches(PlBinary *binary, PlPattern *pattern, gboolean in_any_scope, GHashTable *found)
{
    gboolean any = FALSE;
    /* Most libraries are passed over on the needle alone, with nothing demangled. */
    g_autofree char *needle = pl_pattern_needle(pattern);
    for (guint i = 0; i < binary->functions->len; i++) {
        const PlSymbol *symbol = symbol_of(binary, i);
        if (!strstr(symbol->name, needle) || is_cold(symbol) ||
            (symbol->is_indirect && has_variants(binary, symbol)))
            continue;
        const Name *name = &names_of(binary)->of_symbol[i];
        gboolean is_named = matches(pattern, symbol, name, in_any_scope);
        if (!is_named && !stands_in_for(binary, symbol, name->function, pattern))
            continue;
        any = pattern->has_matched = TRUE;
        if (!is_named)
            name->function->name = g_string_chunk_insert_const(binary->strings, pattern->name);
        if (g_hash_table_add(found, name->function) &&
            !pl_pattern_matches(pattern, name->function->name, in_any_scope) && !pattern->is_glob)
            name->function->name = name->shown; /* The alias that was asked for. */
    }
    return any;
}

/* The library that has BLAS's DGEMM may be written in C, so any symbol with the one underscore will do. */
static void add_fortran_matches(PlBinary *binary, PlPattern *pattern, gboolean in_any_scope,
                                GHashTable *found)
{
    g_autofree char *folded = pl_language_normal_name(&pl_fortran, pattern->name);
    PlPattern typed = { .name = folded, .is_glob = pattern->is_glob };
    g_autofree char *needle = pl_pattern_needle(&typed);
    for (guint i = 0; i < binary->functions->len; i++) {
        const PlSymbol *symbol = symbol_of(binary, i);
        if ((!strstr(symbol->name, needle) && !g_str_equal(symbol->name, "MAIN__")) || is_cold(symbol))
            continue;
        const Name *name = &names_of(binary)->of_symbol[i];
        g_autofree char *external = pl_fortran_external_name(name->plain);
        if ((name->is_fortran || external) &&
            pl_pattern_matches(&typed, external ? external : name->plain, in_any_scope)) {
            pattern->has_matched = TRUE;
            g_hash_table_add(found, name->function);
        }
    }
}

GPtrArray *pl_functions_match(PlBinary *binary, GPtrArray *patterns)
{
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < patterns->len; i++) {
        PlPattern *pattern = patterns->pdata[i];
        /* A name may leave out its scopes, unless it then means another function or reaches into the runtime.
         */
        gboolean in_any_scope = pattern->library || !pl_binary_is_system_library(binary);
        if (pl_pattern_covers(pattern, binary) && !add_matches(binary, pattern, FALSE, found) &&
            !(in_any_scope && add_matches(binary, pattern, TRUE, found)))
            add_fortran_matches(binary, pattern, in_any_scope, found);
    }
    GPtrArray *functions = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, found);
    for (gpointer function; g_hash_table_iter_next(&each, &function, NULL);)
        g_ptr_array_add(functions, function);
    g_ptr_array_sort(functions, by_address);
    return functions;
}

const PlFunction *pl_functions_at(PlBinary *binary, uint64_t address)
{
    const PlSymbol *symbol = pl_symbols_at(binary->functions, address);
    return symbol ? names_of(binary)->of_symbol[symbol - symbol_of(binary, 0)].function : NULL;
}

char *pl_functions_name_unknown(const PlBinary *binary, uint64_t address)
{
    PlRange code = pl_image_between(&binary->image, binary->unwind_starts, address);
    return binary->unwind_starts->len && code.end
               ? g_strdup_printf("[%s+0x%" G_GINT64_MODIFIER "x]", binary->name, code.start)
               : g_strdup_printf("[%s]", binary->name);
}

const PlExits *pl_functions_exits(PlBinary *binary, const PlFunction *function)
{
    PlExits *exits = (PlExits *)&function->exits;
    if (exits->tail_callees)
        return exits;
    g_autoptr(PlCodeScan) scan = pl_code_scan_new_of_flow();
    pl_code_scan_add(scan, &binary->image, function->code);
    pl_code_scan_add(scan, &binary->image, function->cold);
    exits->stack_loads = g_array_ref(scan->stack_loads);
    exits->jumps_through_pointer = scan->jumps_through_pointer;
    for (guint i = 0; i < scan->tail_callees->len; i++) {
        uint64_t target = g_array_index(scan->tail_callees, uint64_t, i);
        exits->jumps_away |= !pl_range_has(function->code, target) && !pl_range_has(function->cold, target);
    }
    exits->tail_callees = g_ptr_array_new();
    exits->tail_callee_set = scan->tail_callees->len ? g_hash_table_new(NULL, NULL) : NULL;
    for (guint i = 0; i < scan->tail_callees->len; i++) {
        const PlFunction *callee = pl_functions_at(binary, g_array_index(scan->tail_callees, uint64_t, i));
        if (callee && callee != function && g_hash_table_add(exits->tail_callee_set, (gpointer)callee))
            g_ptr_array_add(exits->tail_callees, (gpointer)callee);
    }
    return exits;
}

void pl_functions_add_names(PlBinary *binary, GPtrArray *names)
{
    const GPtrArray *functions = names_of(binary)->functions;
    for (guint i = 0; i < functions->len; i++)
        g_ptr_array_add(names, (char *)((PlFunction *)functions->pdata[i])->name);
}
