/* instruction.h: one decoded instruction, and the few questions that we ask of it. */
#pragma once

#include "capture/x86_64/image.h"

#include <Zydis/Zydis.h>

/* As instructions number them. */
enum { PL_NO_BASE = -1, PL_BASE_RSP = 4, PL_BASE_RBP = 5 };

typedef struct {
    uint64_t address, next;
    const uint8_t *bytes;
    ZydisDecodedInstruction z;
} PlInstruction;

gboolean pl_instruction_decode(const PlImage *image, uint64_t address, PlInstruction *instruction);

/** Runs its body for each instruction of @range, and stops at bytes that are none. */
#define PL_EACH_INSTRUCTION(instruction, image, range)                                                       \
    for (PlInstruction instruction = { .next = (range).start };                                              \
         (instruction).next < (range).end &&                                                                 \
         pl_instruction_decode(image, (instruction).next, &(instruction));)

/** Whether it is a call or jump to a fixed address, which is then put in @target. */
gboolean pl_instruction_target(const PlInstruction *instruction, uint64_t *target);

/** Whether it has an operand relative to rip, whose address is then put in @address. */
gboolean pl_instruction_relative_operand(const PlInstruction *instruction, uint64_t *address);

gboolean pl_instruction_has_memory_operand(const PlInstruction *instruction);
/** The base register of its memory operand, or PL_NO_BASE. */
int pl_instruction_base(const PlInstruction *instruction);

gboolean pl_instruction_is_call(const PlInstruction *instruction);
/** Whether the next instruction can be reached only by a jump. */
gboolean pl_instruction_ends_flow(const PlInstruction *instruction);
gboolean pl_instruction_is_padding(const PlInstruction *instruction);

/** What the instruction that begins with the eight @bytes is, as in "vaddps (AVX-512)". NULL if every
 * processor refuses it. */
char *pl_instruction_describe(uint64_t bytes);
