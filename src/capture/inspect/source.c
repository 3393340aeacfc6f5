#include "capture/inspect/source.h"

#include "capture/inspect/demangle.h"
#include "capture/inspect/fortran_names.h"
#include "capture/inspect/functions.h"
#include "capture/inspect/location.h"
#include "capture/inspect/types.h"
#include "capture/languages/rows.h"

#include <string.h>

enum { MOST_HOSTS_NAMED = 4, FEWEST_IN_FRAME = 8, ENOUGH_IN_FRAME = 64 };

static char *location_text(const char *file, int line)
{
    if (!file)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(file, -1);
    return g_strdup_printf("%s:%d", g_str_has_prefix(valid, "./") ? valid + 2 : valid, line);
}

static char *location_in(Dwarf_Die *die, unsigned file_attribute, unsigned line_attribute)
{
    /* Not dwarf_decl_file(), which fails for DWARF 5's file number 0. */
    Dwarf_Attribute attribute;
    Dwarf_Word index, line = 0;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, file_attribute, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &attribute), &line);
    return location_text(dwarf_filesrc(files, index, NULL, NULL), (int)line);
}

char *pl_source_location(Dwarf_Die *function)
{
    /* Go gives a function's file but not its line. */
    Dwarf_Addr start;
    Dwarf_Die unit;
    int line = 0;
    Dwarf_Line *first = !dwarf_hasattr_integrate(function, DW_AT_decl_line) &&
                                dwarf_lowpc(function, &start) == 0 &&
                                dwarf_diecu(function, &unit, NULL, NULL) && dwarf_srclang(&unit) == DW_LANG_Go
                            ? dwarf_getsrc_die(&unit, start)
                            : NULL;
    if (first && dwarf_lineno(first, &line) == 0)
        return location_text(dwarf_linesrc(first, NULL, NULL), line);
    return location_in(function, DW_AT_decl_file, DW_AT_decl_line);
}

char *pl_source_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *symbol = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    const char *name = dwarf_diename(function);
    char *qualified = pl_die_language(function) == &pl_fortran ? pl_fortran_qualified_name(function) : NULL;
    if (qualified)
        return qualified;
    return symbol && (!name || pl_language_of_symbol(symbol)) ? pl_symbol_source_name(symbol, FALSE)
                                                              : g_strdup(name);
}

char *pl_source_call_site(Dwarf_Die *inlined)
{
    return location_in(inlined, DW_AT_call_file, DW_AT_call_line);
}

static gboolean unit_at(PlBinary *binary, uint64_t address, Dwarf_Die *unit)
{
    const PlFunction *function = pl_functions_at(binary, address);
    Dwarf_Die die;
    return function && pl_debug_of(binary) && pl_debug_function(binary->debug, function->code.start, &die) &&
           dwarf_diecu(&die, unit, NULL, NULL);
}

char *pl_source_line_at(PlBinary *binary, uint64_t address)
{
    Dwarf_Die unit;
    Dwarf_Line *row = unit_at(binary, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    int line;
    return row && dwarf_lineno(row, &line) == 0 ? location_text(dwarf_linesrc(row, NULL, NULL), line) : NULL;
}

char *pl_source_line_of_call(PlBinary *binary, uint64_t address)
{
    const PlFunction *function = pl_functions_at(binary, address);
    Dwarf_Die scope;
    if (!function || !pl_debug_of(binary) ||
        !pl_debug_function(binary->debug, function->code.start, &scope) ||
        pl_die_language(&scope) != &pl_rust)
        return pl_source_line_at(binary, address);
    for (gboolean has_inner = TRUE; has_inner;) {
        has_inner = dwarf_child(&scope, &scope) == 0;
        while (has_inner && dwarf_haspc(&scope, address) != 1)
            has_inner = dwarf_siblingof(&scope, &scope) == 0;
        if (has_inner && dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            return pl_source_call_site(&scope);
    }
    return pl_source_line_at(binary, address);
}

/* Counts the variables under @scope that live in the frame, up to a limit. -1 once it meets one in a
 * register. */
static int count_in_frame(Dwarf_Die *scope, int count, unsigned depth)
{
    PL_EACH_CHILD (child, scope) {
        Dwarf_Attribute attribute;
        Dwarf_Addr base, start, end;
        Dwarf_Op *ops;
        size_t length;
        if (count < 0 || count >= ENOUGH_IN_FRAME)
            break;
        if (dwarf_attr(&child, DW_AT_location, &attribute) &&
            dwarf_getlocations(&attribute, 0, &base, &start, &end, &ops, &length) > 0 && length)
            count = pl_location_op_register(ops) >= 0 ? -1 : count + (ops->atom == DW_OP_fbreg);
        else if (depth < PL_MOST_NESTING)
            count = count_in_frame(&child, count, depth + 1);
    }
    return count;
}

gboolean pl_source_is_unoptimised(Dwarf_Die *function)
{
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_diecu(function, &unit, NULL, NULL)
                               ? dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute))
                               : NULL;
    if (!producer)
        return FALSE;
    const char *level = g_strrstr(producer, " -O");
    if (level)
        return level[3] == '0';
    /* rustc records no flags, but puts variables in registers only when it optimises. */
    if (strstr(producer, "rustc"))
        return count_in_frame(function, 0, 0) > 0 && count_in_frame(&unit, 0, 0) >= FEWEST_IN_FRAME;
    /* Nor does clang, but it describes call sites only then. */
    if (strstr(producer, "clang"))
        return !dwarf_hasattr(function, DW_AT_call_all_calls) &&
               !dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
    return (g_str_has_prefix(producer, "GNU C") || g_str_has_prefix(producer, "GNU Fortran")) &&
           strstr(producer, " -");
}

typedef struct {
    const PlPattern *pattern;
    char *needle;
    GHashTable *hosts;
    GString *text;
    gboolean in_any_scope;
} InlineSearch;

static gboolean is_sought(const InlineSearch *search, Dwarf_Die *copy)
{
    const char *name = dwarf_diename(copy);
    if (!name || !strcasestr(name, search->needle))
        return FALSE;
    g_autofree char *qualified = pl_source_name(copy), *bare = pl_name_without_templates(qualified);
    g_autofree char *typed = pl_language_normal_name(pl_die_language(copy), search->pattern->name);
    PlPattern pattern = { .name = typed, .is_glob = search->pattern->is_glob };
    return pl_pattern_matches(&pattern, qualified, search->in_any_scope) ||
           pl_pattern_matches(&pattern, bare, search->in_any_scope) ||
           pl_pattern_matches_rust_path(&pattern, qualified, search->in_any_scope);
}

static void search_in(InlineSearch *search, Dwarf_Die *scope, const char *host, unsigned depth)
{
    PL_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && host && is_sought(search, &child)) {
            if (g_hash_table_add(search->hosts, (gpointer)host) &&
                g_hash_table_size(search->hosts) <= MOST_HOSTS_NAMED)
                g_string_append_printf(search->text, "%s%s", search->text->len ? ", " : "", host);
        } else if (depth < PL_MOST_NESTING &&
                   (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
                    tag == DW_TAG_namespace || tag == DW_TAG_subprogram)) {
            search_in(search, &child, tag == DW_TAG_subprogram ? dwarf_diename(&child) : host, depth + 1);
        }
    }
}

char *pl_source_inlined_into(PlBinary *binary, const PlPattern *pattern, uint64_t only_unit_of)
{
    if (!pl_debug_of(binary))
        return NULL;
    InlineSearch search = { pattern, pl_pattern_needle(pattern), g_hash_table_new(g_str_hash, g_str_equal),
                            g_string_new(NULL), !pattern->has_matched };
    const GArray *units = pl_debug_units(binary->debug);
    Dwarf_Die unit;
    if (only_unit_of && unit_at(binary, only_unit_of, &unit))
        search_in(&search, &unit, NULL, 0);
    for (guint i = 0; !only_unit_of && i < units->len; i++)
        search_in(&search, &g_array_index(units, Dwarf_Die, i), NULL, 0);
    guint count = g_hash_table_size(search.hosts);
    if (count > MOST_HOSTS_NAMED)
        g_string_append_printf(search.text, " and %u more", count - MOST_HOSTS_NAMED);
    g_hash_table_unref(search.hosts);
    g_free(search.needle);
    g_autofree char *text = g_string_free(search.text, FALSE);
    return count ? g_utf8_make_valid(text, -1) : NULL;
}
