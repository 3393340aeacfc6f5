#include "capture/x86_64/register_use.h"

#include "capture/x86_64/operands.h"

enum { MOST_INSTRUCTIONS = 4000 };

/* The argument that each register holds, or NULL. */
typedef struct {
    PlRegisterUse *of[PL_NUMBERED_REGISTERS];
} Copies;

static PlRegisterUse *argument_in(const Copies *copies, ZydisRegister name)
{
    return pl_register_number(name) == PL_NO_REGISTER ? NULL : copies->of[pl_register_number(name)];
}

/* A compiler zeroes a register by combining it with itself, and pushes any register to align the stack. */
static gboolean ignores_its_inputs(const PlOperands *operands)
{
    ZydisMnemonic mnemonic = operands->z.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_PUSH || mnemonic == ZYDIS_MNEMONIC_NOP ||
           ((mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_SUB ||
             mnemonic == ZYDIS_MNEMONIC_SBB) &&
            pl_operand_register(&operands->all[0]) == pl_operand_register(&operands->all[1]));
}

/* Without a scale, the base may be the number and the index the pointer. */
static void note_address(const Copies *copies, const ZydisDecodedOperand *operand)
{
    PlRegisterUse *base = argument_in(copies, operand->mem.base),
                  *index = argument_in(copies, operand->mem.index);
    gboolean is_scaled = operand->mem.scale > 1;
    if (base) {
        base->is_read = TRUE;
        base->is_pointer |= operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && (is_scaled || !operand->mem.index);
    }
    if (index) {
        index->is_read = TRUE;
        index->is_number |= is_scaled;
    }
}

static void note_reads(const Copies *copies, const PlOperands *operands)
{
    const ZydisDecodedOperand *second = &operands->all[1];
    gboolean needs_number = operands->z.mnemonic == ZYDIS_MNEMONIC_CMP &&
                            second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && second->imm.value.s > 0;
    for (const ZydisDecodedOperand *operand = operands->all;
         operand < operands->all + operands->z.operand_count_visible; operand++) {
        PlRegisterUse *use =
            operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? argument_in(copies, operand->reg.value) : NULL;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            note_address(copies, operand);
        if (use && operand->actions & ZYDIS_OPERAND_ACTION_READ) {
            use->is_read = TRUE;
            use->is_number |= needs_number;
        }
    }
}

static void execute(Copies *copies, const PlOperands *operands)
{
    if (!ignores_its_inputs(operands))
        note_reads(copies, operands);
    int source = pl_operands_are_copied(operands) ? pl_operand_register(&operands->all[1]) : PL_NO_REGISTER;
    PlRegisterUse *copied =
        source != PL_NO_REGISTER && operands->all[1].size == 8 * PL_WORD ? copies->of[source] : NULL;
    for (int number = 0; number < PL_NUMBERED_REGISTERS; number++)
        if (pl_operands_write(operands, number))
            copies->of[number] = copied;
}

void pl_register_uses_find(const PlImage *image, PlRange code, PlRegisterUse uses[PL_ARGUMENT_REGISTERS])
{
    Copies copies = { 0 };
    for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++) {
        uses[i] = (PlRegisterUse){ 0 };
        copies.of[pl_argument_registers[i].number] = &uses[i];
    }
    g_autoptr(GHashTable) at_targets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    unsigned count = 0;
    PL_EACH_INSTRUCTION (instruction, image, code) {
        PlOperands operands;
        if (count++ == MOST_INSTRUCTIONS || !pl_operands_decode(&instruction, &operands))
            break;
        const Copies *jumped = g_hash_table_lookup(at_targets, GSIZE_TO_POINTER(instruction.address));
        for (int number = 0; jumped && number < PL_NUMBERED_REGISTERS; number++)
            copies.of[number] = copies.of[number] ? copies.of[number] : jumped->of[number];
        execute(&copies, &operands);
        uint64_t target;
        if (pl_instruction_target(&instruction, &target) && !pl_instruction_is_call(&instruction) &&
            !g_hash_table_contains(at_targets, GSIZE_TO_POINTER(target)))
            g_hash_table_insert(at_targets, GSIZE_TO_POINTER(target), g_memdup2(&copies, sizeof copies));
        if (pl_instruction_ends_flow(&instruction))
            copies = (Copies){ 0 };
    }
}
