#include "capture/inspect/nameless.h"

#include "capture/x86_64/abi.h"

#include <dwarf.h>
#include <stdlib.h>

/* A function's cold part has rules of its own too, but they start with a frame on the stack. */
static gboolean starts_a_call(Dwarf_CFI *rules, uint64_t address)
{
    Dwarf_Frame *frame = NULL;
    Dwarf_Op *base;
    size_t count = 0;
    gboolean is_entry = dwarf_cfi_addrframe(rules, address, &frame) == 0 &&
                        dwarf_frame_cfa(frame, &base, &count) == 0 && count == 1 &&
                        base->atom == DW_OP_bregx && base->number == PL_DWARF_SP &&
                        base->number2 == PL_ENTRY_FRAME_OFFSET;
    free(frame);
    return is_entry;
}

static gboolean is_linkage(const PlBinary *binary, uint64_t address)
{
    for (guint i = 0; i < binary->link_sections->len; i++)
        if (pl_range_has(g_array_index(binary->link_sections, PlRange, i), address))
            return TRUE;
    return FALSE;
}

static gboolean is_wanted(const PlBinary *binary, GPtrArray *patterns, const char *name)
{
    gboolean any = FALSE;
    for (guint i = 0; i < patterns->len; i++) {
        PlPattern *pattern = patterns->pdata[i];
        if (pl_pattern_covers(pattern, binary) && pl_pattern_matches(pattern, name, FALSE))
            any = pattern->has_matched = TRUE;
    }
    return any;
}

void pl_nameless_add_matches(PlBinary *binary, GPtrArray *patterns, GPtrArray *functions)
{
    Dwarf_Addr bias;
    Dwarf_CFI *rules = dwfl_module_eh_cfi(binary->module, &bias);
    GPtrArray *nameless = g_ptr_array_new_with_free_func((GDestroyNotify)pl_function_free);
    g_datalist_set_data_full(&binary->indexes, "nameless", nameless, (GDestroyNotify)g_ptr_array_unref);
    g_autofree char *file = g_utf8_make_valid(binary->name, -1);
    for (guint i = 0; rules && i < binary->unwind_starts->len; i++) {
        uint64_t start = g_array_index(binary->unwind_starts, uint64_t, i);
        if (pl_symbols_at(binary->functions, start) || is_linkage(binary, start))
            continue;
        g_autofree char *name = g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", file, start);
        if (!is_wanted(binary, patterns, name) || !starts_a_call(rules, start))
            continue;
        PlFunction function = { .name = g_string_chunk_insert(binary->strings, name),
                                .code = pl_image_between(&binary->image, binary->unwind_starts, start),
                                .is_clone = TRUE };
        g_ptr_array_add(nameless, g_memdup2(&function, sizeof function));
    }
    g_ptr_array_extend(functions, nameless, NULL, NULL);
}
