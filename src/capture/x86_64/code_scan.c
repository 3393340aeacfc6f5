#include "capture/x86_64/code_scan.h"

#include "capture/x86_64/abi.h"
#include "capture/x86_64/instruction.h"

enum { MOV_LOAD = 0x8b, MOV_STORE = 0x89, LOWEST_DATA = 1 << 16, STACK_CANARY = 0x28, MOST_TRIED = 64 };

PlCodeScan *pl_code_scan_new(void)
{
    PlCodeScan *scan = pl_code_scan_new_of_flow();
    scan->offsets = g_hash_table_new(NULL, NULL);
    scan->constants = g_hash_table_new(NULL, NULL);
    return scan;
}

PlCodeScan *pl_code_scan_new_of_flow(void)
{
    PlCodeScan *scan = g_new0(PlCodeScan, 1);
    scan->addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    scan->compared = g_array_new(FALSE, FALSE, sizeof(double));
    scan->callees = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    scan->tail_callees = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    scan->stack_loads = g_array_new(FALSE, FALSE, sizeof(PlStackLoad));
    scan->frame_copies = g_array_new(FALSE, FALSE, sizeof(PlFrameCopy));
    return scan;
}

void pl_code_scan_free(PlCodeScan *scan)
{
    g_clear_pointer(&scan->offsets, g_hash_table_unref);
    g_clear_pointer(&scan->constants, g_hash_table_unref);
    GArray *arrays[] = { scan->addresses,    scan->compared,    scan->callees,
                         scan->tail_callees, scan->stack_loads, scan->frame_copies };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(scan);
}

gboolean pl_code_scan_mentions(GHashTable *numbers, int64_t start, uint64_t size)
{
    for (uint64_t i = 0; i < MIN(size, MOST_TRIED); i++)
        if (g_hash_table_contains(numbers, GSIZE_TO_POINTER(start + i)))
            return TRUE;
    return FALSE;
}

static void add_number(PlCodeScan *scan, GHashTable *set, uint64_t number, gboolean is_address)
{
    if (g_hash_table_add(set, GSIZE_TO_POINTER(number)) && (is_address || (int64_t)number >= LOWEST_DATA))
        g_array_append_val(scan->addresses, number);
}

static void note_operands(PlCodeScan *scan, const PlInstruction *instruction)
{
    const ZydisDecodedInstruction *z = &instruction->z;
    uint64_t address;
    if (pl_instruction_relative_operand(instruction, &address))
        add_number(scan, scan->offsets, address, TRUE);
    else if (pl_instruction_has_memory_operand(instruction) &&
             pl_instruction_base(instruction) != PL_BASE_RSP)
        add_number(scan, scan->offsets, z->raw.disp.value, FALSE);
    if (z->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS && z->raw.disp.value != STACK_CANARY)
        scan->uses_thread_pointer = TRUE;
    if (!z->raw.imm[0].size)
        return;
    add_number(scan, scan->constants, z->raw.imm[0].value.u, FALSE);
    if (z->mnemonic == ZYDIS_MNEMONIC_CMP) {
        double constant = z->raw.imm[0].value.s;
        g_array_append_val(scan->compared, constant);
    }
}

static gboolean moves_word(const PlInstruction *instruction, uint8_t opcode)
{
    const ZydisDecodedInstruction *z = &instruction->z;
    return z->mnemonic == ZYDIS_MNEMONIC_MOV && z->opcode == opcode && z->operand_width == 64;
}

static void note_stack(PlCodeScan *scan, const PlInstruction *last, const PlInstruction *instruction)
{
    const ZydisDecodedInstruction *z = &instruction->z;
    int base = pl_instruction_base(instruction);
    PlStackLoad load = { instruction->address, base == PL_BASE_RBP ? PL_DWARF_FP : PL_DWARF_SP,
                         z->raw.disp.value };
    gboolean reads_word = (z->operand_width == 64 || z->mnemonic == ZYDIS_MNEMONIC_MOVQ ||
                           z->mnemonic == ZYDIS_MNEMONIC_MOVHPS) &&
                          z->mnemonic != ZYDIS_MNEMONIC_LEA && !moves_word(instruction, MOV_STORE);
    if (z->mnemonic == ZYDIS_MNEMONIC_POP ||
        (reads_word && (base == PL_BASE_RSP || (base == PL_BASE_RBP && load.offset == sizeof(uint64_t)))))
        g_array_append_val(scan->stack_loads, load);

    if (base == PL_BASE_RBP && moves_word(instruction, MOV_STORE) && moves_word(last, MOV_LOAD) &&
        pl_instruction_base(last) == PL_BASE_RBP && last->z.raw.modrm.reg == z->raw.modrm.reg) {
        PlFrameCopy copy = { last->z.raw.disp.value, z->raw.disp.value };
        g_array_append_val(scan->frame_copies, copy);
    }
}

void pl_code_scan_add(PlCodeScan *scan, const PlImage *image, PlRange code)
{
    PlInstruction last = { 0 };
    PL_EACH_INSTRUCTION (instruction, image, code) {
        uint64_t target;
        if (pl_instruction_is_padding(&instruction))
            continue;
        if (!pl_instruction_target(&instruction, &target)) {
            if (scan->offsets)
                note_operands(scan, &instruction);
            note_stack(scan, &last, &instruction);
            /* A switch first adds its table's address. */
            scan->jumps_through_pointer |=
                instruction.z.mnemonic == ZYDIS_MNEMONIC_JMP && last.z.mnemonic != ZYDIS_MNEMONIC_ADD;
        } else if (pl_instruction_is_call(&instruction)) {
            g_array_append_val(scan->callees, target);
        } else if (!pl_range_has(code, target)) {
            g_array_append_val(scan->tail_callees, target);
        }
        last = instruction;
    }
}

gboolean pl_direct_call_before(const PlImage *image, uint64_t return_address, uint64_t *target)
{
    enum { CALL_SIZE = 5 };
    PlInstruction call;
    return pl_instruction_decode(image, return_address - CALL_SIZE, &call) && call.next == return_address &&
           pl_instruction_is_call(&call) && pl_instruction_target(&call, target);
}

gboolean pl_code_may_end_in_call(const uint8_t code[PL_CALL_WINDOW])
{
    enum { DIRECT = 0xe8, DIRECT_SIZE = 5, INDIRECT = 0xff, OPERATION_MASK = 0x38, CALL_OPERATION = 0x10 };
    for (size_t i = 1; i + 1 < PL_CALL_WINDOW; i++)
        if (code[i] == INDIRECT && (code[i + 1] & OPERATION_MASK) == CALL_OPERATION)
            return TRUE;
    return code[PL_CALL_WINDOW - DIRECT_SIZE] == DIRECT;
}
