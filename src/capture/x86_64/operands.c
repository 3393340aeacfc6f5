#include "capture/x86_64/operands.h"

#include "capture/x86_64/abi.h"

gboolean pl_operands_decode(const PlInstruction *instruction, PlOperands *operands)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    *operands = (PlOperands){ 0 };
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, instruction->bytes, instruction->z.length,
                                               &operands->z, operands->all));
}

int pl_register_number(ZydisRegister name)
{
    static const int general[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    int id = (uint8_t)ZydisRegisterGetId(whole);
    if (ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64)
        return general[id];
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_ZMM &&
                   PL_DWARF_FIRST_VECTOR + id < PL_NUMBERED_REGISTERS
               ? PL_DWARF_FIRST_VECTOR + id
               : PL_NO_REGISTER;
}

int pl_operand_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? pl_register_number(operand->reg.value)
                                                        : PL_NO_REGISTER;
}

int pl_operand_base(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.index == ZYDIS_REGISTER_NONE &&
                   operand->mem.segment != ZYDIS_REGISTER_FS && operand->mem.segment != ZYDIS_REGISTER_GS
               ? pl_register_number(operand->mem.base)
               : PL_NO_REGISTER;
}

static gboolean is_high_byte(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value >= ZYDIS_REGISTER_AH &&
           operand->reg.value <= ZYDIS_REGISTER_BH;
}

gboolean pl_operands_are_copied(const PlOperands *operands)
{
    static const ZydisMnemonic copies[] = {
        ZYDIS_MNEMONIC_MOV,     ZYDIS_MNEMONIC_MOVZX,   ZYDIS_MNEMONIC_MOVSX,  ZYDIS_MNEMONIC_MOVSXD,
        ZYDIS_MNEMONIC_MOVD,    ZYDIS_MNEMONIC_MOVQ,    ZYDIS_MNEMONIC_MOVSS,  ZYDIS_MNEMONIC_MOVSD,
        ZYDIS_MNEMONIC_MOVAPS,  ZYDIS_MNEMONIC_MOVUPS,  ZYDIS_MNEMONIC_VMOVSS, ZYDIS_MNEMONIC_VMOVSD,
        ZYDIS_MNEMONIC_VMOVAPS, ZYDIS_MNEMONIC_VMOVUPS,
    };
    if (operands->z.operand_count_visible != 2 || is_high_byte(&operands->all[0]) ||
        is_high_byte(&operands->all[1]))
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++)
        if (operands->z.mnemonic == copies[i])
            return TRUE;
    return FALSE;
}

gboolean pl_operands_write(const PlOperands *operands, int number)
{
    const uint64_t kept_by_callee = 1 << 3 | 1 << PL_DWARF_FP | 1 << PL_DWARF_SP | 0xf << 12;
    if (operands->z.mnemonic == ZYDIS_MNEMONIC_CALL)
        return !(kept_by_callee >> number & 1);
    for (unsigned i = 0; i < operands->z.operand_count; i++)
        if (operands->all[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            pl_operand_register(&operands->all[i]) == number)
            return TRUE;
    return FALSE;
}
