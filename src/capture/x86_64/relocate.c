#include "capture/x86_64/relocate.h"

#include "capture/x86_64/instruction.h"

enum { MODRM_CALL = 2 << 3, MODRM_JMP = 4 << 3 };

typedef struct {
    PlEmitter *emitter;
    const PlTarget *target;
    guint link_count;
    struct {
        uint32_t field, destination; /* the latter from the function's entry */
    } links[PL_MOST_DISPLACED];
} Relocation;

static void emit_displacement(Relocation *relocation, uint64_t destination, gboolean is_call)
{
    const PlTarget *target = relocation->target;
    uint32_t field = pl_emit_32(relocation->emitter, 0);
    gboolean is_new_call = is_call && destination == target->code.start;
    if (is_new_call || !pl_range_has((PlRange){ target->code.start, target->detour.end }, destination)) {
        pl_emitter_link_object(relocation->emitter, field, field + sizeof(uint32_t), destination);
        return;
    }
    relocation->links[relocation->link_count].field = field;
    relocation->links[relocation->link_count++].destination = destination - target->code.start;
}

static void copy(PlEmitter *emitter, const PlInstruction *instruction)
{
    uint32_t start = pl_emitter_offset(emitter);
    uint64_t operand;
    pl_emit_bytes(emitter, instruction->bytes, instruction->z.length);
    if (pl_instruction_relative_operand(instruction, &operand))
        pl_emitter_link_object(emitter, start + instruction->z.raw.disp.offset, pl_emitter_offset(emitter),
                               operand);
}

/* The callee must see the original return address, for unwinding to find the function's rules. */
static void relocate_call(Relocation *relocation, const PlInstruction *instruction)
{
    PlEmitter *emitter = relocation->emitter;
    PL_EMIT(emitter, 0xff, 0x35); /* push return_address(%rip) */
    uint32_t field = pl_emit_32(emitter, 0), jump = pl_emitter_offset(emitter);
    pl_emitter_stands_for(emitter, instruction->address, sizeof(uint64_t));
    uint64_t callee;
    if (pl_instruction_target(instruction, &callee)) {
        PL_EMIT(emitter, PL_OPCODE_JMP);
        emit_displacement(relocation, callee, TRUE);
    } else {
        copy(emitter, instruction);
        emitter->image->data[jump + instruction->z.raw.modrm.offset] ^= MODRM_CALL ^ MODRM_JMP;
    }
    pl_emitter_link(emitter, field, jump, pl_emitter_offset(emitter));
    pl_emit_address(emitter, instruction->next);
}

static void relocate_jump(Relocation *relocation, const PlInstruction *instruction, uint64_t destination)
{
    PlEmitter *emitter = relocation->emitter;
    uint8_t opcode = instruction->z.opcode;
    if (instruction->z.mnemonic == ZYDIS_MNEMONIC_JMP) {
        PL_EMIT(emitter, PL_OPCODE_JMP);
    } else if (opcode >> 4 == 0xe) {
        /* jrcxz and loop have only a short form, so they skip over a jump that skips over the long one. */
        pl_emit_bytes(emitter, instruction->bytes, instruction->z.length - 1);
        PL_EMIT(emitter, PL_SHORT_JUMP_SIZE, PL_OPCODE_JMP_SHORT, PL_JUMP_SIZE, PL_OPCODE_JMP);
    } else {
        PL_EMIT(emitter, 0x0f, 0x80 | (opcode & 0xf));
    }
    emit_displacement(relocation, destination, FALSE);
}

void pl_relocate(PlEmitter *emitter, const PlImage *image, const PlTarget *target,
                 uint32_t copies[PL_MOST_DISPLACED])
{
    Relocation relocation = { .emitter = emitter, .target = target };
    PlRange displaced = { target->code.start, target->detour.end };
    gboolean falls_through = TRUE;
    pl_emitter_note_copy(emitter, 0);
    PL_EACH_INSTRUCTION (instruction, image, displaced) {
        uint64_t destination;
        copies[instruction.address - displaced.start] = pl_emitter_offset(emitter);
        pl_emitter_note_copy(emitter, instruction.address);
        pl_emitter_stands_for(emitter, instruction.address, 0);
        if (pl_instruction_is_call(&instruction))
            relocate_call(&relocation, &instruction);
        else if (pl_instruction_target(&instruction, &destination))
            relocate_jump(&relocation, &instruction, destination);
        else
            copy(emitter, &instruction);
        falls_through = !pl_instruction_is_call(&instruction);
    }
    if (falls_through) {
        pl_emitter_note_copy(emitter, displaced.end);
        pl_emitter_stands_for(emitter, displaced.end, 0);
        PL_EMIT(emitter, PL_OPCODE_JMP);
        emit_displacement(&relocation, displaced.end, FALSE);
    }
    for (guint i = 0; i < relocation.link_count; i++) {
        uint32_t field = relocation.links[i].field;
        pl_emitter_link(emitter, field, field + sizeof(uint32_t), copies[relocation.links[i].destination]);
    }
}
