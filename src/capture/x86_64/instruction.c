#include "capture/x86_64/instruction.h"

enum { MOD_NO_DISPLACEMENT = 0, MOD_REGISTER = 3 };

gboolean pl_instruction_decode(const PlImage *image, uint64_t address, PlInstruction *instruction)
{
    const PlSegment *segment = pl_image_segment(image, address);
    if (!segment || !segment->is_code)
        return FALSE;
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    instruction->address = address;
    instruction->bytes = segment->bytes + (address - segment->range.start);
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, instruction->bytes,
                                                  segment->range.end - address, &instruction->z)))
        return FALSE;
    instruction->next = address + instruction->z.length;
    return TRUE;
}

gboolean pl_instruction_target(const PlInstruction *instruction, uint64_t *target)
{
    *target = instruction->next + instruction->z.raw.imm[0].value.u;
    return instruction->z.raw.imm[0].is_relative;
}

gboolean pl_instruction_has_memory_operand(const PlInstruction *instruction)
{
    return instruction->z.attributes & ZYDIS_ATTRIB_HAS_MODRM && instruction->z.raw.modrm.mod != MOD_REGISTER;
}

gboolean pl_instruction_relative_operand(const PlInstruction *instruction, uint64_t *address)
{
    const ZydisDecodedInstruction *z = &instruction->z;
    *address = instruction->next + (uint64_t)z->raw.disp.value;
    return pl_instruction_has_memory_operand(instruction) && z->raw.modrm.mod == MOD_NO_DISPLACEMENT &&
           z->raw.modrm.rm == PL_BASE_RBP;
}

int pl_instruction_base(const PlInstruction *instruction)
{
    const ZydisDecodedInstruction *z = &instruction->z;
    if (!pl_instruction_has_memory_operand(instruction))
        return PL_NO_BASE;
    int base = z->attributes & ZYDIS_ATTRIB_HAS_SIB ? z->raw.sib.base : z->raw.modrm.rm;
    if (base == PL_BASE_RBP && z->raw.modrm.mod == MOD_NO_DISPLACEMENT)
        return PL_NO_BASE;
    return base | (z->attributes & ZYDIS_ATTRIB_HAS_REX ? z->raw.rex.B << 3 : 0);
}

gboolean pl_instruction_is_call(const PlInstruction *instruction)
{
    return instruction->z.mnemonic == ZYDIS_MNEMONIC_CALL;
}

gboolean pl_instruction_ends_flow(const PlInstruction *instruction)
{
    ZydisMnemonic mnemonic = instruction->z.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_RET || mnemonic == ZYDIS_MNEMONIC_JMP ||
           mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_HLT;
}

gboolean pl_instruction_is_padding(const PlInstruction *instruction)
{
    return instruction->z.mnemonic == ZYDIS_MNEMONIC_NOP || instruction->z.mnemonic == ZYDIS_MNEMONIC_INT3;
}

char *pl_instruction_describe(uint64_t bytes)
{
    const uint64_t padded[] = { bytes, 0 };
    PlSegment segment = { { 0, sizeof padded }, (const uint8_t *)padded, TRUE };
    g_autoptr(GArray) segments = g_array_append_val(g_array_new(FALSE, FALSE, sizeof segment), segment);
    PlInstruction instruction;
    if (!pl_instruction_decode(&(PlImage){ .segments = segments }, 0, &instruction) ||
        instruction.z.mnemonic == ZYDIS_MNEMONIC_UD2)
        return NULL;
    return g_strdup_printf("%s (%s)", ZydisMnemonicGetString(instruction.z.mnemonic),
                           instruction.z.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX
                               ? "AVX-512"
                               : ZydisISAExtGetString(instruction.z.meta.isa_ext));
}
