#include "capture/record/instrumented.h"

#include "capture/inspect/demangle.h"
#include "capture/inspect/functions.h"

#include <gelf.h>
#include <string.h>

/* Without template arguments, parameters, or the suffix of a part. */
static char *plain_name(const char *name)
{
    char *plain = pl_name_without_templates(name);
    const char *closing = strrchr(plain, ')');
    if (closing && !strchr(closing, ':')) {
        char *opening = (char *)closing;
        for (int depth = 1; depth && opening > plain;) {
            opening--;
            depth += (*opening == ')') - (*opening == '(');
        }
        if (opening > plain && !g_str_has_suffix(plain, "operator()"))
            *opening = '\0';
    }
    plain[*plain ? pl_symbol_stem_length(plain) : 0] = '\0';
    return plain;
}

static char *function_of_region(const char *name)
{
    char *function = g_strdup(name);
    for (char *separator; (separator = strrchr(function, *PL_LOOP_SEPARATOR)) && separator[1] &&
                          !separator[1 + strspn(separator + 1, "0123456789")];)
        *separator = '\0';
    return function;
}

gboolean pl_instrumented_matches(const PlPattern *pattern, const char *name)
{
    g_autofree char *function = function_of_region(name), *plain = plain_name(function);
    g_autofree char *typed = g_str_has_prefix(pattern->name, "_Z")
                                 ? pl_symbol_source_name(pattern->name, FALSE)
                                 : g_strdup(pattern->name);
    g_autofree char *bare = pl_name_without_templates(typed);
    return pl_pattern_matches(pattern, name, TRUE) || pl_pattern_matches(pattern, function, TRUE) ||
           pl_pattern_matches(&(PlPattern){ .name = bare, .is_glob = pattern->is_glob }, plain, TRUE);
}

static Elf_Data *section_data(const PlBinary *binary)
{
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(binary->module, &bias);
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), PL_INSTRUMENTED_SECTION) == 0)
            return elf_rawdata(section, NULL);
    return NULL;
}

GHashTable *pl_instrumented_regions(const PlBinary *binary)
{
    GHashTable *regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const Elf_Data *data = section_data(binary);
    for (size_t at = 0; data && data->d_buf && at < data->d_size;) {
        g_autofree char *entry = g_strndup((const char *)data->d_buf + at,
                                           strnlen((const char *)data->d_buf + at, data->d_size - at));
        at += strlen(entry) + 1;
        g_auto(GStrv) parts = g_strsplit(entry, "\t", 3);
        if (g_strv_length(parts) == 3 && *parts[1])
            g_hash_table_insert(regions, g_utf8_make_valid(parts[1], -1), g_strdup(parts[2]));
    }
    return regions;
}

void pl_instrumented_drop_functions(GHashTable *regions, GPtrArray *functions)
{
    g_autoptr(GHashTable) marked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GList) names = g_hash_table_get_keys(regions);
    for (const GList *name = names; name; name = name->next)
        g_hash_table_add(marked, plain_name(name->data));
    for (guint i = functions->len; names && i--;) {
        g_autofree char *plain = plain_name(((const PlFunction *)functions->pdata[i])->name);
        if (g_hash_table_contains(marked, plain) || g_str_has_prefix(plain, "perflaw_"))
            g_ptr_array_remove_index(functions, i);
    }
}
