#include "capture/x86_64/prologue.h"

#include "capture/x86_64/operands.h"

enum { MOST_INSTRUCTIONS = 512, TRACKED_BYTES = 16, REALIGNED = -(1 << 30) };

typedef struct {
    PlEntryByte bytes[TRACKED_BYTES];
    gboolean is_in_stack; /* It is an address, */
    int64_t offset;       /* this far from the stack pointer at entry. */
} Contents;

typedef struct {
    PlEntryByte first, latest;
} StackByte;

struct PlPrologue {
    Contents registers[PL_NUMBERED_REGISTERS];
    GHashTable *stack; /* StackByte * by offset, for those that were written */
    uint64_t end;
    gboolean has_begun_body, has_pushed_arguments;
};

void pl_prologue_free(PlPrologue *prologue)
{
    g_hash_table_unref(prologue->stack);
    g_free(prologue);
}

uint64_t pl_prologue_end(const PlPrologue *prologue)
{
    return prologue->end;
}

PlEntryByte pl_prologue_register_byte(const PlPrologue *prologue, unsigned number, uint64_t index)
{
    return number < PL_NUMBERED_REGISTERS && index < TRACKED_BYTES ? prologue->registers[number].bytes[index]
                                                                   : (PlEntryByte){ 0 };
}

PlEntryByte pl_prologue_stack_byte(const PlPrologue *prologue, int64_t offset, gboolean is_first)
{
    const StackByte *written = g_hash_table_lookup(prologue->stack, GSIZE_TO_POINTER(offset));
    if (written)
        return is_first ? written->first : written->latest;
    return (PlEntryByte){ offset >= PL_ENTRY_FRAME_OFFSET, PL_DWARF_SP, offset };
}

gboolean pl_prologue_stack_address(const PlPrologue *prologue, unsigned number, int64_t *offset)
{
    if (number >= PL_NUMBERED_REGISTERS)
        return FALSE;
    *offset = prologue->registers[number].offset;
    return prologue->registers[number].is_in_stack;
}

static gboolean offset_of(const PlPrologue *prologue, const ZydisDecodedOperand *operand, int64_t *offset)
{
    if (!pl_prologue_stack_address(prologue, pl_operand_base(operand), offset))
        return FALSE;
    *offset += operand->mem.disp.value;
    return TRUE;
}

static Contents read_operand(const PlPrologue *prologue, const ZydisDecodedOperand *operand)
{
    Contents contents = { 0 };
    int64_t offset;
    int number = pl_operand_register(operand);
    gboolean is_in_stack = offset_of(prologue, operand, &offset);
    if (number != PL_NO_REGISTER && operand->size == 8 * PL_WORD)
        return prologue->registers[number];
    for (int i = 0; i < MIN(operand->size / 8, TRACKED_BYTES); i++)
        contents.bytes[i] = is_in_stack ? pl_prologue_stack_byte(prologue, offset + i, FALSE)
                                        : pl_prologue_register_byte(prologue, number, i);
    return contents;
}

static void store(PlPrologue *prologue, int64_t offset, int size, const Contents *contents)
{
    for (int i = 0; i < size; i++) {
        PlEntryByte byte = i < TRACKED_BYTES ? contents->bytes[i] : (PlEntryByte){ 0 };
        StackByte *written = g_hash_table_lookup(prologue->stack, GSIZE_TO_POINTER(offset + i));
        if (written)
            written->latest = byte;
        else
            g_hash_table_insert(prologue->stack, GSIZE_TO_POINTER(offset + i),
                                g_memdup2(&(StackByte){ byte, byte }, sizeof *written));
    }
}

/* What the instruction leaves in its first operand. */
static Contents result_of(const PlPrologue *prologue, const PlOperands *operands)
{
    const ZydisDecodedOperand *second = &operands->all[1];
    if (pl_operands_are_copied(operands))
        return read_operand(prologue, second);
    Contents first = read_operand(prologue, operands->all), result = { 0 };
    ZydisMnemonic mnemonic = operands->z.mnemonic;
    if (mnemonic == ZYDIS_MNEMONIC_LEA)
        result.is_in_stack = offset_of(prologue, second, &result.offset);
    if (second->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return result;
    int64_t constant = second->imm.value.s;
    if (first.is_in_stack && (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB))
        return (Contents){ .is_in_stack = TRUE,
                           .offset = first.offset + (mnemonic == ZYDIS_MNEMONIC_ADD ? constant : -constant) };
    if (first.is_in_stack &&
        mnemonic == ZYDIS_MNEMONIC_AND) /* Only distances within the frame are known from here on. */
        return (Contents){ .is_in_stack = TRUE, .offset = REALIGNED };
    if (mnemonic == ZYDIS_MNEMONIC_AND && constant == 1 &&
        operands->all->size == 8) /* Unoptimised code cleans a bool. */
        result.bytes[0] = first.bytes[0];
    return result;
}

static gboolean grows_stack(const PlOperands *operands)
{
    return operands->z.mnemonic == ZYDIS_MNEMONIC_PUSH ||
           (operands->z.mnemonic == ZYDIS_MNEMONIC_SUB && pl_operand_register(operands->all) == PL_DWARF_SP);
}

static void execute(PlPrologue *prologue, const PlOperands *operands)
{
    Contents *stack = &prologue->registers[PL_DWARF_SP];
    gboolean is_growth = grows_stack(operands);
    prologue->has_pushed_arguments |= is_growth && prologue->has_begun_body;
    /* The constant that is stored to probe a large frame is no part of the body. */
    prologue->has_begun_body |= !is_growth && operands->all[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                                pl_operand_register(&operands->all[1]) != PL_DWARF_SP &&
                                operands->z.operand_count;
    if (operands->z.mnemonic == ZYDIS_MNEMONIC_PUSH) {
        stack->offset -= PL_WORD; /* It saves a register, or only makes room. */
        return;
    }
    Contents result = result_of(prologue, operands), unknown = { 0 };
    for (unsigned i = 0; i < operands->z.operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands->all[i];
        int64_t offset;
        if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        if (pl_operand_register(operand) != PL_NO_REGISTER)
            prologue->registers[pl_operand_register(operand)] = i ? unknown : result;
        else if (offset_of(prologue, operand, &offset))
            store(prologue, offset, operand->size / 8, i ? &unknown : &result);
    }
}

PlPrologue *pl_prologue_run(const PlImage *image, PlRange code, uint64_t until)
{
    PlPrologue *prologue = g_new0(PlPrologue, 1);
    prologue->stack = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    prologue->registers[PL_DWARF_SP].is_in_stack = TRUE;
    prologue->end = code.start;
    for (unsigned number = 0; number < PL_NUMBERED_REGISTERS; number++)
        for (int i = 0; i < PL_WORD && pl_abi_carries_arguments(number, FALSE); i++)
            prologue->registers[number].bytes[i] = (PlEntryByte){ TRUE, number, i };
    unsigned count = 0;
    PL_EACH_INSTRUCTION (instruction, image, code) {
        PlOperands operands;
        if (instruction.address >= until || count++ == MOST_INSTRUCTIONS || instruction.z.meta.branch_type ||
            pl_instruction_ends_flow(&instruction) || !pl_operands_decode(&instruction, &operands))
            break;
        execute(prologue, &operands);
        prologue->end = instruction.next;
    }
    return prologue;
}

gboolean pl_prologue_has_whole_frame(const PlPrologue *prologue, const PlImage *image, PlRange code)
{
    PlRange rest = { prologue->end, code.end };
    PL_EACH_INSTRUCTION (instruction, image, rest) {
        PlOperands operands;
        if ((instruction.z.mnemonic == ZYDIS_MNEMONIC_PUSH || instruction.z.mnemonic == ZYDIS_MNEMONIC_SUB) &&
            pl_operands_decode(&instruction, &operands) && grows_stack(&operands))
            return FALSE;
    }
    return !prologue->has_pushed_arguments;
}
