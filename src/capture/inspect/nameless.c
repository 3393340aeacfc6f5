#include "capture/inspect/nameless.h"

#include "base/arrays.h"
#include "capture/x86_64/abi.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* Where each set of rules begins (uint64_t), which a static program has no index of. Compilers give that in
 * 32 bits, counted from the field itself. */
static GArray *starts_of_rules(const PlBinary *binary)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(pl_binary_section(binary, ".eh_frame", &header), NULL);
    static const unsigned char kind[EI_NIDENT] = { [EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB };
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0; data && data->d_buf && dwarf_next_cfi(kind, data, TRUE, at, &at, &entry) == 0;) {
        int32_t distance;
        if (dwarf_cfi_cie_p(&entry) || entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof distance)
            continue;
        memcpy(&distance, entry.fde.start, sizeof distance);
        uint64_t start = header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf) + distance;
        g_array_append_val(starts, start);
    }
    return starts;
}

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
    g_autoptr(GArray) starts = starts_of_rules(binary);
    g_array_sort(starts, pl_compare_words);
    for (guint i = 0; rules && i < starts->len; i++) {
        uint64_t start = g_array_index(starts, uint64_t, i);
        if (pl_symbols_at(binary->functions, start) || is_linkage(binary, start))
            continue;
        g_autofree char *name = g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", file, start);
        if (!is_wanted(binary, patterns, name) || !starts_a_call(rules, start))
            continue;
        PlFunction function = { .name = g_string_chunk_insert(binary->strings, name),
                                .code = pl_image_between(&binary->image, starts, start),
                                .is_clone = TRUE };
        g_ptr_array_add(nameless, g_memdup2(&function, sizeof function));
    }
    g_ptr_array_extend(functions, nameless, NULL, NULL);
}
