#include "capture/inspect/fortran_names.h"

#include "capture/inspect/types.h"

#include <stdlib.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"
#define MODULE_MARK "_MOD_"

/* What is private to a submodule is in MODULE.SUBMODULE. */
char *pl_fortran_module_name(const char *symbol)
{
    const char *module = symbol + strlen("__");
    const char *mark =
        g_str_has_prefix(symbol, "__") && g_ascii_islower(*module) ? strstr(module, MODULE_MARK) : NULL;
    if (!mark || module + strspn(module, NAME_LETTERS ".") != mark + 1)
        return NULL;
    GString *name = g_string_new_len(module, mark - module);
    g_string_replace(name, ".", "::", 0);
    g_string_append_printf(name, "::%s", mark + strlen(MODULE_MARK));
    return g_string_free(name, FALSE);
}

char *pl_fortran_external_name(const char *symbol)
{
    size_t length = strspn(symbol, NAME_LETTERS);
    return g_ascii_islower(*symbol) && symbol[length - 1] == '_' && (!symbol[length] || symbol[length] == '.')
               ? g_strdup_printf("%.*s%s", (int)length - 1, symbol, symbol + length)
               : NULL;
}

gboolean pl_fortran_may_name(const char *symbol)
{
    g_autofree char *in_module = pl_fortran_module_name(symbol), *external = pl_fortran_external_name(symbol);
    return (in_module || external) && !strchr(symbol, '.');
}

gboolean pl_fortran_is_in(const PlBinary *binary)
{
    for (guint i = 0; i < binary->needed->len; i++)
        if (g_str_has_prefix(binary->needed->pdata[i], "libgfortran"))
            return TRUE;
    for (guint i = 0; i < binary->functions->len; i++) {
        const char *symbol = g_array_index(binary->functions, PlSymbol, i).name;
        g_autofree char *name = pl_fortran_module_name(symbol);
        if (name || g_str_equal(symbol, "MAIN__"))
            return TRUE;
    }
    return FALSE;
}

char *pl_fortran_qualified_name(Dwarf_Die *procedure)
{
    Dwarf_Die origin = pl_die_origin(*procedure), *scopes = NULL;
    GString *name = g_string_new(NULL);
    for (int i = dwarf_getscopes_die(&origin, &scopes); i-- > 0;) {
        int tag = dwarf_tag(&scopes[i]);
        if ((tag == DW_TAG_subprogram || tag == DW_TAG_module) && dwarf_diename(&scopes[i]))
            g_string_append_printf(name, "%s%s", name->len ? "::" : "", dwarf_diename(&scopes[i]));
        if (tag == DW_TAG_module)
            g_string_replace(name, ".", "::", 0);
    }
    free(scopes);
    return g_string_free(name, !name->len || !g_utf8_validate(name->str, -1, NULL));
}
