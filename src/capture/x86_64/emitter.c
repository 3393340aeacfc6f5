#include "capture/x86_64/emitter.h"

#include "capture/x86_64/abi.h"

#include <dwarf.h>
#include <string.h>

enum { TRAP = 0xcc, FRAME_DISTANCE = 8 };

typedef struct {
    uint32_t offset;
    uint8_t pushed;
    uint64_t address;
} Frame;

void pl_emitter_init(PlEmitter *emitter)
{
    emitter->image = g_byte_array_new();
    emitter->fixes = g_array_new(FALSE, FALSE, sizeof(PlFix));
    emitter->copies = g_array_new(FALSE, FALSE, sizeof(PlCopy));
    emitter->frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    pl_emit_bytes(emitter, &(PlArea){ 0 }, sizeof(PlArea));
}

void pl_emitter_clear(PlEmitter *emitter)
{
    g_byte_array_unref(emitter->image);
    g_array_unref(emitter->fixes);
    g_array_unref(emitter->copies);
    g_array_unref(emitter->frames);
}

void pl_emit_bytes(PlEmitter *emitter, const void *bytes, size_t size)
{
    g_byte_array_append(emitter->image, bytes, size);
}

uint32_t pl_emit_32(PlEmitter *emitter, uint32_t value)
{
    pl_emit_bytes(emitter, &value, sizeof value);
    return pl_emitter_offset(emitter) - sizeof value;
}

void pl_emit_address(PlEmitter *emitter, uint64_t address)
{
    pl_emitter_fix(emitter, pl_emitter_offset(emitter), PL_FIX_ADDRESS);
    pl_emit_bytes(emitter, &address, sizeof address);
}

static void pad(PlEmitter *emitter, unsigned alignment, uint8_t filler)
{
    while (pl_emitter_offset(emitter) % alignment)
        PL_EMIT(emitter, filler);
}

void pl_emitter_align(PlEmitter *emitter, unsigned alignment)
{
    pad(emitter, alignment, TRAP);
}

void pl_emitter_fix(PlEmitter *emitter, uint32_t offset, PlFixKind kind)
{
    PlFix fix = { offset, kind };
    g_array_append_val(emitter->fixes, fix);
}

void pl_emitter_link(PlEmitter *emitter, uint32_t field, uint32_t origin, uint32_t destination)
{
    uint32_t distance = destination - origin;
    memcpy(emitter->image->data + field, &distance, sizeof distance);
}

void pl_emitter_link_object(PlEmitter *emitter, uint32_t field, uint32_t origin, uint64_t address)
{
    pl_emitter_link(emitter, field, origin, address);
    pl_emitter_fix(emitter, field, PL_FIX_TO_OBJECT);
}

void pl_emitter_stands_for(PlEmitter *emitter, uint64_t address, uint8_t pushed)
{
    Frame frame = { pl_emitter_offset(emitter), pushed, address };
    g_array_append_val(emitter->frames, frame);
}

static void end_entry(PlEmitter *emitter, uint32_t length_field)
{
    pad(emitter, sizeof(uint64_t), DW_CFA_nop);
    pl_emitter_link(emitter, length_field, length_field + sizeof(uint32_t), pl_emitter_offset(emitter));
}

/* A trampoline poses as a signal frame that interrupted the original instruction. The function's own rules
 * and exception tables then apply as they are. Its frame address is offset as a stub's is, and for the same
 * reason. */
static uint32_t emit_common_entry(PlEmitter *emitter)
{
    uint32_t start = pl_emit_32(emitter, 0);
    pl_emit_32(emitter, 0);
    PL_EMIT(emitter, 1, 'z', 'R', 'S', 0, 1, 0x78 /* -8 */, PL_DWARF_PC, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4);
    PL_EMIT(emitter, DW_CFA_def_cfa, PL_DWARF_SP, FRAME_DISTANCE);
    PL_EMIT(emitter, DW_CFA_val_expression, PL_DWARF_SP, 2, DW_OP_lit0 + FRAME_DISTANCE, DW_OP_minus);
    end_entry(emitter, start);
    return start;
}

static uint32_t emit_rules(PlEmitter *emitter, uint32_t common, uint32_t code_size)
{
    uint32_t start = pl_emit_32(emitter, 0);
    pl_emit_32(emitter, pl_emitter_offset(emitter) - common);
    pl_emit_32(emitter, -pl_emitter_offset(emitter));
    pl_emit_32(emitter, code_size);
    PL_EMIT(emitter, 0);
    Frame last = { 0 };
    for (guint i = 0; i < emitter->frames->len; i++) {
        Frame frame = g_array_index(emitter->frames, Frame, i);
        uint16_t advance = frame.offset - last.offset;
        PL_EMIT(emitter, DW_CFA_advance_loc2, advance & 0xff, advance >> 8);
        if (frame.pushed != last.pushed)
            PL_EMIT(emitter, DW_CFA_def_cfa_offset, FRAME_DISTANCE + frame.pushed);
        PL_EMIT(emitter, DW_CFA_val_expression, PL_DWARF_PC, 1 + sizeof frame.address, DW_OP_const8u);
        pl_emit_address(emitter, frame.address);
        last = frame;
    }
    end_entry(emitter, start);
    return start;
}

static uint32_t emit_unwind_table(PlEmitter *emitter)
{
    pl_emitter_align(emitter, sizeof(uint64_t));
    uint32_t code_size = pl_emitter_offset(emitter), common = emit_common_entry(emitter);
    uint32_t rules = emit_rules(emitter, common, code_size);
    pl_emit_32(emitter, 0);

    uint32_t header = pl_emitter_offset(emitter);
    PL_EMIT(emitter, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
            DW_EH_PE_datarel | DW_EH_PE_sdata4);
    pl_emit_32(emitter, common - pl_emitter_offset(emitter));
    pl_emit_32(emitter, 1);
    pl_emit_32(emitter, -header);
    pl_emit_32(emitter, rules - header);
    return header;
}

void pl_emitter_note_copy(PlEmitter *emitter, uint64_t address)
{
    PlCopy copy = { pl_emitter_offset(emitter), address };
    g_array_append_val(emitter->copies, copy);
}

void pl_emitter_finish(PlEmitter *emitter, PlPlan *header)
{
    header->unwind_table = emit_unwind_table(emitter);
    pl_emitter_align(emitter, sizeof(uint64_t));
    header->copies = pl_emitter_offset(emitter);
    header->copy_count = emitter->copies->len;
    pl_emit_bytes(emitter, emitter->copies->data, emitter->copies->len * sizeof(PlCopy));
}
