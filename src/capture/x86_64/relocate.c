#include "capture/x86_64/relocate.h"

#include "capture/x86_64/instruction.h"

enum { MODRM_CALL = 2 << 3, MODRM_JMP = 4 << 3 };

typedef struct {
    PlAreaWriter *area;
    const PlTarget *target;
    guint link_count;
    struct {
        uint32_t field, destination; /* the latter from the function's entry */
    } links[PL_MOST_DISPLACED];
} Relocation;

static void emit_displacement(Relocation *relocation, uint64_t destination, gboolean is_call)
{
    const PlTarget *target = relocation->target;
    uint32_t field = pl_area_emit32(relocation->area, 0);
    gboolean is_new_call = is_call && destination == target->code.start;
    if (is_new_call || !pl_range_has((PlRange){ target->code.start, target->cut.end }, destination)) {
        pl_area_link_object(relocation->area, field, field + sizeof(uint32_t), destination);
        return;
    }
    relocation->links[relocation->link_count].field = field;
    relocation->links[relocation->link_count++].destination = destination - target->code.start;
}

static void copy(PlAreaWriter *area, const PlInstruction *instruction)
{
    uint32_t start = pl_area_offset(area);
    uint64_t operand;
    pl_area_emit(area, instruction->bytes, instruction->z.length);
    if (pl_instruction_relative_operand(instruction, &operand))
        pl_area_link_object(area, start + instruction->z.raw.disp.offset, pl_area_offset(area), operand);
}

/* The callee must see the original return address, for unwinding to find the function's rules. */
static void relocate_call(Relocation *relocation, const PlInstruction *instruction)
{
    PlAreaWriter *area = relocation->area;
    PL_EMIT(area, 0xff, 0x35); /* push return_address(%rip) */
    uint32_t field = pl_area_emit32(area, 0), jump = pl_area_offset(area);
    pl_area_stands_for(area, instruction->address, sizeof(uint64_t));
    uint64_t callee;
    if (pl_instruction_target(instruction, &callee)) {
        PL_EMIT(area, PL_OPCODE_JMP);
        emit_displacement(relocation, callee, TRUE);
    } else {
        copy(area, instruction);
        area->image->data[jump + instruction->z.raw.modrm.offset] ^= MODRM_CALL ^ MODRM_JMP;
    }
    pl_area_link(area, field, jump, pl_area_offset(area));
    pl_area_emit_address(area, instruction->next);
}

static void relocate_jump(Relocation *relocation, const PlInstruction *instruction, uint64_t destination)
{
    PlAreaWriter *area = relocation->area;
    uint8_t opcode = instruction->z.opcode;
    if (instruction->z.mnemonic == ZYDIS_MNEMONIC_JMP) {
        PL_EMIT(area, PL_OPCODE_JMP);
    } else if (opcode >> 4 == 0xe) {
        /* jrcxz and loop have only a short form, so they skip over a jump that skips over the long one. */
        pl_area_emit(area, instruction->bytes, instruction->z.length - 1);
        PL_EMIT(area, PL_HOP_SIZE, PL_OPCODE_JMP_SHORT, PL_JUMP_SIZE, PL_OPCODE_JMP);
    } else {
        PL_EMIT(area, 0x0f, 0x80 | (opcode & 0xf));
    }
    emit_displacement(relocation, destination, FALSE);
}

void pl_relocate(PlAreaWriter *area, const PlImage *image, const PlTarget *target,
                 uint32_t copies[PL_MOST_DISPLACED])
{
    Relocation relocation = { .area = area, .target = target };
    PlRange displaced = { target->code.start, target->cut.end };
    gboolean falls_through = TRUE;
    pl_area_note_copy(area, 0);
    PL_EACH_INSTRUCTION (instruction, image, displaced) {
        uint64_t destination;
        copies[instruction.address - displaced.start] = pl_area_offset(area);
        pl_area_note_copy(area, instruction.address);
        pl_area_stands_for(area, instruction.address, 0);
        if (pl_instruction_is_call(&instruction))
            relocate_call(&relocation, &instruction);
        else if (pl_instruction_target(&instruction, &destination))
            relocate_jump(&relocation, &instruction, destination);
        else
            copy(area, &instruction);
        falls_through = !pl_instruction_is_call(&instruction);
    }
    if (falls_through) {
        pl_area_note_copy(area, displaced.end);
        pl_area_stands_for(area, displaced.end, 0);
        PL_EMIT(area, PL_OPCODE_JMP);
        emit_displacement(&relocation, displaced.end, FALSE);
    }
    for (guint i = 0; i < relocation.link_count; i++) {
        uint32_t field = relocation.links[i].field;
        pl_area_link(area, field, field + sizeof(uint32_t), copies[relocation.links[i].destination]);
    }
}
