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

void pl_area_init(PlAreaWriter *area)
{
    area->image = g_byte_array_new();
    area->fixes = g_array_new(FALSE, FALSE, sizeof(PlFix));
    area->copies = g_array_new(FALSE, FALSE, sizeof(PlCopy));
    area->frames = g_array_new(FALSE, FALSE, sizeof(Frame));
    pl_area_emit(area, &(PlArea){ 0 }, sizeof(PlArea));
}

void pl_area_clear(PlAreaWriter *area)
{
    g_byte_array_unref(area->image);
    g_array_unref(area->fixes);
    g_array_unref(area->copies);
    g_array_unref(area->frames);
}

void pl_area_emit(PlAreaWriter *area, const void *bytes, size_t size)
{
    g_byte_array_append(area->image, bytes, size);
}

uint32_t pl_area_emit32(PlAreaWriter *area, uint32_t value)
{
    pl_area_emit(area, &value, sizeof value);
    return pl_area_offset(area) - sizeof value;
}

void pl_area_emit_address(PlAreaWriter *area, uint64_t address)
{
    pl_area_fix(area, pl_area_offset(area), PL_FIX_ADDRESS);
    pl_area_emit(area, &address, sizeof address);
}

static void pad(PlAreaWriter *area, unsigned alignment, uint8_t filler)
{
    while (pl_area_offset(area) % alignment)
        PL_EMIT(area, filler);
}

void pl_area_align(PlAreaWriter *area, unsigned alignment)
{
    pad(area, alignment, TRAP);
}

void pl_area_fix(PlAreaWriter *area, uint32_t offset, PlFixKind kind)
{
    PlFix fix = { offset, kind };
    g_array_append_val(area->fixes, fix);
}

void pl_area_link(PlAreaWriter *area, uint32_t field, uint32_t origin, uint32_t destination)
{
    uint32_t distance = destination - origin;
    memcpy(area->image->data + field, &distance, sizeof distance);
}

void pl_area_link_object(PlAreaWriter *area, uint32_t field, uint32_t origin, uint64_t address)
{
    pl_area_link(area, field, origin, address);
    pl_area_fix(area, field, PL_FIX_TO_OBJECT);
}

void pl_area_stands_for(PlAreaWriter *area, uint64_t address, uint8_t pushed)
{
    Frame frame = { pl_area_offset(area), pushed, address };
    g_array_append_val(area->frames, frame);
}

static void end_entry(PlAreaWriter *area, uint32_t length_field)
{
    pad(area, sizeof(uint64_t), DW_CFA_nop);
    pl_area_link(area, length_field, length_field + sizeof(uint32_t), pl_area_offset(area));
}

/* A trampoline poses as a signal frame that interrupted the original instruction. The function's own rules
 * and exception tables then apply as they are. Its frame address is offset as a stub's is, and for the same
 * reason. */
static uint32_t emit_common_entry(PlAreaWriter *area)
{
    uint32_t start = pl_area_emit32(area, 0);
    pl_area_emit32(area, 0);
    PL_EMIT(area, 1, 'z', 'R', 'S', 0, 1, 0x78 /* -8 */, PL_DWARF_RIP, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4);
    PL_EMIT(area, DW_CFA_def_cfa, PL_DWARF_RSP, FRAME_DISTANCE);
    PL_EMIT(area, DW_CFA_val_expression, PL_DWARF_RSP, 2, DW_OP_lit0 + FRAME_DISTANCE, DW_OP_minus);
    end_entry(area, start);
    return start;
}

static uint32_t emit_rules(PlAreaWriter *area, uint32_t common, uint32_t code_size)
{
    uint32_t start = pl_area_emit32(area, 0);
    pl_area_emit32(area, pl_area_offset(area) - common);
    pl_area_emit32(area, -pl_area_offset(area));
    pl_area_emit32(area, code_size);
    PL_EMIT(area, 0);
    Frame last = { 0 };
    for (guint i = 0; i < area->frames->len; i++) {
        Frame frame = g_array_index(area->frames, Frame, i);
        uint16_t advance = frame.offset - last.offset;
        PL_EMIT(area, DW_CFA_advance_loc2, advance & 0xff, advance >> 8);
        if (frame.pushed != last.pushed)
            PL_EMIT(area, DW_CFA_def_cfa_offset, FRAME_DISTANCE + frame.pushed);
        PL_EMIT(area, DW_CFA_val_expression, PL_DWARF_RIP, 1 + sizeof frame.address, DW_OP_const8u);
        pl_area_emit_address(area, frame.address);
        last = frame;
    }
    end_entry(area, start);
    return start;
}

static uint32_t emit_unwind_table(PlAreaWriter *area)
{
    pl_area_align(area, sizeof(uint64_t));
    uint32_t code_size = pl_area_offset(area), common = emit_common_entry(area);
    uint32_t rules = emit_rules(area, common, code_size);
    pl_area_emit32(area, 0);

    uint32_t header = pl_area_offset(area);
    PL_EMIT(area, 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4);
    pl_area_emit32(area, common - pl_area_offset(area));
    pl_area_emit32(area, 1);
    pl_area_emit32(area, -header);
    pl_area_emit32(area, rules - header);
    return header;
}

void pl_area_note_copy(PlAreaWriter *area, uint64_t address)
{
    PlCopy copy = { pl_area_offset(area), address };
    g_array_append_val(area->copies, copy);
}

void pl_area_finish(PlAreaWriter *area, PlPlan *header)
{
    header->unwind_table = emit_unwind_table(area);
    pl_area_align(area, sizeof(uint64_t));
    header->copies = pl_area_offset(area);
    header->copy_count = area->copies->len;
    pl_area_emit(area, area->copies->data, area->copies->len * sizeof(PlCopy));
}
