#include "capture/x86_64/call_sites.h"

#include "capture/x86_64/operands.h"

#include <string.h>

enum { CALL_OPCODE = 0xe8, JUMP_OPCODE = 0xe9, CALL_LENGTH = 5, MOST_SITES = 4, MOST_APPROACH = 64 };

static void add_sites(GHashTable *index, const PlImage *image, const PlSegment *segment, int opcode)
{
    size_t size = segment->range.end - segment->range.start;
    const uint8_t *end = segment->bytes + size - MIN(size, CALL_LENGTH - 1);
    for (const uint8_t *at = segment->bytes; (at = memchr(at, opcode, end - at)); at++) {
        int32_t distance;
        memcpy(&distance, at + 1, sizeof distance);
        uint64_t site = segment->range.start + (at - segment->bytes), target = site + CALL_LENGTH + distance;
        if (!pl_range_has(segment->range, target) || pl_image_extent(image, target).start != target)
            continue;
        GArray *sites = g_hash_table_lookup(index, GSIZE_TO_POINTER(target));
        if (!sites)
            g_hash_table_insert(index, GSIZE_TO_POINTER(target),
                                sites = g_array_new(FALSE, FALSE, sizeof site));
        if (sites->len < MOST_SITES)
            g_array_append_val(sites, site);
    }
}

GHashTable *pl_call_sites_index(const PlImage *image)
{
    GHashTable *index = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < image->segments->len; i++) {
        const PlSegment *segment = &g_array_index(image->segments, PlSegment, i);
        if (segment->is_code) {
            add_sites(index, image, segment, CALL_OPCODE);
            add_sites(index, image, segment, JUMP_OPCODE);
        }
    }
    return index;
}

GArray *pl_call_site_approach(const PlImage *image, PlRange caller, uint64_t site)
{
    g_autoptr(GArray) approach = g_array_new(FALSE, FALSE, sizeof(PlInstruction));
    caller.end = MIN(caller.end, site + 1);
    PL_EACH_INSTRUCTION (instruction, image, caller) {
        if (instruction.address == site)
            return g_steal_pointer(&approach);
        if (site - instruction.address <= MOST_APPROACH * CALL_LENGTH)
            g_array_append_val(approach, instruction);
        if (pl_instruction_ends_flow(&instruction))
            g_array_set_size(approach, 0);
    }
    return NULL;
}

PlDefinition pl_call_site_definition(const GArray *approach, unsigned number, uint64_t before)
{
    for (guint i = approach->len; i--;) {
        const PlInstruction *instruction = &g_array_index(approach, PlInstruction, i);
        PlOperands operands;
        if (instruction->address >= before)
            continue;
        if (!pl_operands_decode(instruction, &operands))
            break;
        if (!pl_operands_write(&operands, (int)number))
            continue;
        const ZydisDecodedOperand *source = &operands.all[1];
        if (pl_operands_are_copied(&operands) && pl_operand_register(source) != PL_NO_REGISTER)
            return (PlDefinition){ PL_DEFINED_BY_COPY, instruction->address, pl_operand_register(source), 0 };
        if (pl_operands_are_copied(&operands) && pl_operand_base(source) != PL_NO_REGISTER)
            return (PlDefinition){ PL_DEFINED_BY_LOAD, instruction->address, pl_operand_base(source),
                                   source->mem.disp.value };
        break;
    }
    return (PlDefinition){ 0 };
}
