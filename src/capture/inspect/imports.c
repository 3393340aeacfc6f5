#include "capture/inspect/imports.h"

#include "capture/inspect/demangle.h"
#include "capture/x86_64/linkage.h"

/* The library is not at hand when its caller is planned, so only functions that are known never to look at
 * their return address may be listed. */
static const char *const scanners[] = { "mbstowcs",  "memchr",  "memcpy",  "memmem",     "memmove", "memrchr",
                                        "memset",    "regexec", "sscanf",  "strcasestr", "strcat",  "strchr",
                                        "strchrnul", "strcpy",  "strcspn", "strdup",     "strlen",  "strncat",
                                        "strncpy",   "strnlen", "strpbrk", "strrchr",    "strspn",  "strstr",
                                        "vsscanf",   "wcslen",  NULL };

static char *plain_name(const char *symbol)
{
    g_autofree char *written = pl_symbol_written_name(symbol), *name = pl_symbol_source_name(written, FALSE);
    return g_utf8_make_valid(name, -1);
}

static char *name_of_slot(const PlBinary *binary, uint64_t address)
{
    const PlSlot *slot = g_hash_table_lookup(binary->slots, GSIZE_TO_POINTER(address));
    return slot && slot->kind == PL_SLOT_ADDRESS && *slot->symbol ? plain_name(slot->symbol) : NULL;
}

static const GArray *stubs_of(PlBinary *binary)
{
    GArray *stubs = g_datalist_get_data(&binary->indexes, "stubs");
    if (stubs)
        return stubs;
    stubs = g_array_new(FALSE, FALSE, sizeof(PlLinkStub));
    for (guint i = 0; i < binary->link_sections->len; i++)
        pl_linkage_add_stubs(&binary->image, g_array_index(binary->link_sections, PlRange, i), stubs);
    g_datalist_set_data_full(&binary->indexes, "stubs", stubs, (GDestroyNotify)g_array_unref);
    return stubs;
}

static void import_free(gpointer data)
{
    PlFunction *import = data;
    g_free((char *)import->name);
    g_ptr_array_unref(import->exits.tail_callees);
    g_array_unref(import->exits.stack_loads);
    g_free(import);
}

void pl_imports_add(PlBinary *binary, PlImportChoice choice, GPtrArray *functions)
{
    const GArray *stubs = stubs_of(binary);
    GPtrArray *imports = g_ptr_array_new_with_free_func(import_free);
    g_datalist_set_data_full(&binary->indexes, "imports", imports, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < stubs->len; i++) {
        const PlLinkStub *stub = &g_array_index(stubs, PlLinkStub, i);
        g_autofree char *name = name_of_slot(binary, stub->slot);
        if (!name || (choice == PL_IMPORTS_SCANNERS && !g_strv_contains(scanners, name)) ||
            pl_symbols_named(binary->functions, name))
            continue;
        PlFunction import = { .name = g_steal_pointer(&name),
                              .code = stub->code,
                              .is_import = TRUE,
                              .exits = { .tail_callees = g_ptr_array_new(),
                                         .stack_loads = g_array_new(FALSE, FALSE, 1) } };
        g_ptr_array_add(imports, g_memdup2(&import, sizeof import));
    }
    g_ptr_array_extend(functions, imports, NULL, NULL);
}

char *pl_import_called(const PlBinary *binary, uint64_t return_address)
{
    return name_of_slot(binary, pl_linkage_slot_called(&binary->image, return_address));
}

char *pl_import_at(PlBinary *binary, uint64_t address)
{
    const GArray *stubs = stubs_of(binary);
    for (guint i = 0; i < stubs->len; i++)
        if (pl_range_has(g_array_index(stubs, PlLinkStub, i).code, address))
            return name_of_slot(binary, g_array_index(stubs, PlLinkStub, i).slot);
    return NULL;
}

/* Of __libc_free, cfree and free, a programmer writes the last. */
static size_t oddness(const char *alias)
{
    return strspn(alias, "_") * G_MAXUINT16 + strlen(alias);
}

char *pl_export_at(PlBinary *binary, uint64_t address)
{
    const PlSymbol *last = pl_symbols_at(binary->functions, address), *best = NULL;
    for (const PlSymbol *alias = last;
         alias && alias >= (const PlSymbol *)binary->functions->data && alias->address == last->address;
         alias--)
        if ((alias->is_global || alias->is_variant) && (!best || oddness(alias->name) < oddness(best->name)))
            best = alias;
    return best ? plain_name(best->name) : NULL;
}
