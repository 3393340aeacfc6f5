/* operands.h: an instruction's operands, with registers by their DWARF numbers. */
#pragma once

#include "capture/x86_64/instruction.h"

/** The general and the vector registers, and the gap between them. */
enum { PL_NUMBERED_REGISTERS = 33, PL_NO_REGISTER = -1 };

typedef struct {
    ZydisDecodedInstruction z;
    ZydisDecodedOperand all[ZYDIS_MAX_OPERAND_COUNT];
} PlOperands;

gboolean pl_operands_decode(const PlInstruction *instruction, PlOperands *operands);

/** The register of which @name is a part, or PL_NO_REGISTER. */
int pl_register_number(ZydisRegister name);

/** The same for an operand; PL_NO_REGISTER if it is a constant or in memory. */
int pl_operand_register(const ZydisDecodedOperand *operand);

/** The base register of a memory operand that has no index and no segment, or PL_NO_REGISTER. */
int pl_operand_base(const ZydisDecodedOperand *operand);

/** Whether the instruction only copies the bytes of its second operand to the low end of its first. */
gboolean pl_operands_are_copied(const PlOperands *operands);

/** Whether the instruction may change the register. A call changes all that the callee need not keep. */
gboolean pl_operands_write(const PlOperands *operands, int number);
