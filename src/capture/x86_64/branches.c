#include "capture/x86_64/branches.h"

#include "capture/x86_64/instruction.h"

#include <string.h>

typedef struct {
    PlRange span;
    uint8_t *bits;
} AddressSet;

static gboolean has(const AddressSet *set, uint64_t address)
{
    uint64_t index = address - set->span.start;
    return pl_range_has(set->span, address) && set->bits[index / 8] >> index % 8 & 1;
}

/* Of the bytes of @windows, but for the first @skipped of each. */
static AddressSet set_of(const GArray *windows, unsigned skipped)
{
    AddressSet set = { .span.start = UINT64_MAX };
    for (guint i = 0; i < windows->len; i++) {
        set.span.start = MIN(set.span.start, g_array_index(windows, PlRange, i).start);
        set.span.end = MAX(set.span.end, g_array_index(windows, PlRange, i).end);
    }
    set.bits = g_malloc0(windows->len ? (set.span.end - set.span.start) / 8 + 1 : 1);
    for (guint i = 0; i < windows->len; i++) {
        PlRange window = g_array_index(windows, PlRange, i);
        for (uint64_t index = window.start + skipped - set.span.start; index < window.end - set.span.start;
             index++)
            set.bits[index / 8] |= 1 << index % 8;
    }
    return set;
}

enum { CALL = 0xe8 };

/* Where the bytes at @address would branch to, were an instruction to start there; or 0. */
static inline uint64_t possible_target(const uint8_t *bytes, uint64_t address, uint64_t left)
{
    uint8_t opcode = bytes[0];
    if ((opcode >> 4 == 0x7 || opcode >> 2 == 0xe0 >> 2 || opcode == 0xeb) && left >= 2)
        return address + 2 + (int8_t)bytes[1];
    unsigned length = opcode == CALL || opcode == 0xe9                     ? 5
                      : opcode == 0x0f && left > 1 && bytes[1] >> 4 == 0x8 ? 6
                                                                           : 0;
    if (!length || left < length)
        return 0;
    int32_t displacement;
    memcpy(&displacement, bytes + length - sizeof displacement, sizeof displacement);
    return address + length + displacement;
}

gboolean pl_branches_may_leave(const PlImage *image, PlRange code, PlAddressTest is_wanted, gpointer data)
{
    const PlSegment *segment = pl_image_segment(image, code.start);
    for (uint64_t address = code.start; segment && address < MIN(code.end, segment->range.end); address++) {
        const uint8_t *bytes = segment->bytes + (address - segment->range.start);
        uint64_t target = *bytes == CALL ? 0 : possible_target(bytes, address, segment->range.end - address);
        if (target && !pl_range_has(code, target) && is_wanted(target, data))
            return TRUE;
    }
    return FALSE;
}

static void add_branches_of(const PlImage *image, PlRange extent, const AddressSet *targets, GArray *branches)
{
    for (uint64_t address = extent.start; address < extent.end;) {
        PlInstruction instruction;
        if (!pl_instruction_decode(image, address, &instruction)) {
            address++;
            continue;
        }
        PlBranch branch = { .source = address,
                            .next = instruction.next,
                            .size = instruction.z.raw.imm[0].size / 8,
                            .is_call = pl_instruction_is_call(&instruction) };
        if (pl_instruction_target(&instruction, &branch.target) && has(targets, branch.target))
            g_array_append_val(branches, branch);
        address = instruction.next;
    }
}

static int by_target(gconstpointer left, gconstpointer right)
{
    const PlBranch *a = left, *b = right;
    return (a->target > b->target) - (a->target < b->target);
}

/* Decoding all of a large binary takes seconds, so only extents with likely bytes in them are decoded. */
GArray *pl_branches_into(const PlImage *image, const GArray *windows)
{
    AddressSet targets = set_of(windows, 0), call_targets = set_of(windows, 1);
    GArray *branches = g_array_sized_new(FALSE, FALSE, sizeof(PlBranch), 1);
    for (guint i = 0; i < image->segments->len && windows->len; i++) {
        const PlSegment *segment = &g_array_index(image->segments, PlSegment, i);
        PlRange code = segment->range;
        for (uint64_t address = code.start; segment->is_code && address < code.end; address++) {
            const uint8_t *bytes = segment->bytes + (address - code.start);
            uint64_t target = possible_target(bytes, address, code.end - address);
            if (!target || !has(*bytes == CALL ? &call_targets : &targets, target))
                continue;
            PlRange extent = pl_image_extent(image, address);
            add_branches_of(image, extent, &targets, branches);
            address = MAX(address, extent.end - !!extent.end);
        }
    }
    g_free(targets.bits);
    g_free(call_targets.bits);
    g_array_sort(branches, by_target);
    return branches;
}

const PlBranch *pl_branches_from(const GArray *branches, uint64_t address)
{
    const PlBranch *low = (const PlBranch *)branches->data, *high = low + branches->len;
    while (low < high) {
        const PlBranch *middle = low + (high - low) / 2;
        if (middle->target < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Reads entries for as long as they lead into the function. It may run on into the next table. */
static void add_table(const PlImage *image, uint64_t table, PlRange function, PlRange cold, GArray *targets)
{
    for (size_t size = sizeof(int32_t); size <= sizeof(uint64_t); size *= 2) {
        uint64_t entry = 0;
        for (uint64_t at = table; pl_image_read(image, at, &entry, size); at += size) {
            uint64_t target = size == sizeof(int32_t) ? table + (int32_t)entry : entry;
            if (!pl_range_has(function, target) && !pl_range_has(cold, target) && target != function.end)
                break;
            /* The address of the function itself, alone, is a function pointer and no table. */
            uint64_t second = 0;
            if (at == table && size == sizeof entry && target == function.start &&
                !(pl_image_read(image, at + size, &second, size) && pl_range_has(function, second)))
                break;
            g_array_append_val(targets, target);
        }
    }
}

/* Whether any bytes of @code could be an indirect jump. Most functions have none, and need no decoding. */
static gboolean may_jump_indirectly(const PlImage *image, PlRange code)
{
    enum { INDIRECT = 0xff, OPERATION_MASK = 0x30, JUMP_OPERATIONS = 0x20 };
    const PlSegment *segment = pl_image_segment(image, code.start);
    if (!segment || code.end > segment->range.end)
        return TRUE;
    const uint8_t *bytes = segment->bytes + (code.start - segment->range.start);
    for (uint64_t i = 1; i < code.end - code.start; i++)
        if (bytes[i - 1] == INDIRECT && (bytes[i] & OPERATION_MASK) == JUMP_OPERATIONS)
            return TRUE;
    return FALSE;
}

GArray *pl_branches_indirect(const PlImage *image, PlRange function, PlRange cold)
{
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (!may_jump_indirectly(image, function))
        return targets;
    gboolean jumps_indirectly = FALSE;
    PL_EACH_INSTRUCTION (instruction, image, function) {
        const ZydisDecodedInstruction *z = &instruction.z;
        uint64_t address;
        if (pl_instruction_target(&instruction, &address))
            continue;
        jumps_indirectly |= z->mnemonic == ZYDIS_MNEMONIC_JMP;
        if (pl_instruction_relative_operand(&instruction, &address)) {
            if (z->mnemonic != ZYDIS_MNEMONIC_LEA)
                continue;
        } else if (z->raw.disp.size == 32 && pl_instruction_base(&instruction) == PL_NO_BASE) {
            address = z->raw.disp.value;
        } else {
            continue;
        }
        if (!pl_range_has(function, address))
            add_table(image, address, function, cold, targets);
        else if (address != function.start)
            g_array_append_val(targets, address);
    }
    if (!jumps_indirectly)
        g_array_set_size(targets, 0);
    return targets;
}
