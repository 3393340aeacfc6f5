#include "capture/inspect/location.h"

#include "capture/x86_64/abi.h"

PlDraft pl_location_register(PlPlanBuilder *builder, unsigned number)
{
    if (number == PL_DWARF_SP)
        return pl_draft_source(builder, PL_READ_STACK, 0);
    for (unsigned i = 0; i < PL_ARGUMENT_REGISTERS; i++)
        if (pl_argument_registers[i].number == number)
            return pl_draft_source(builder, PL_READ_REGISTER, pl_argument_registers[i].position);
    for (unsigned i = 0; i < G_N_ELEMENTS(pl_go_registers); i++)
        if (pl_go_registers[i].number == number)
            return pl_draft_source(builder, PL_READ_REGISTER, pl_go_registers[i].position);
    return pl_draft_source(builder, PL_READ_VECTOR, number - PL_DWARF_FIRST_VECTOR);
}

int pl_location_op_register(const Dwarf_Op *op)
{
    if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
        return op->atom - DW_OP_reg0;
    return op->atom == DW_OP_regx && op->number < 32 ? (int)op->number : -1;
}

/* NULL unless it is one operation. */
static const Dwarf_Op *frame_base_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    return dwarf_attr(function, DW_AT_frame_base, &attribute) &&
                   dwarf_getlocation(&attribute, &ops, &count) == 0 && count == 1
               ? ops
               : NULL;
}

int pl_location_frame_register(Dwarf_Die *function)
{
    const Dwarf_Op *base = frame_base_of(function);
    return base ? pl_location_op_register(base) : -1;
}

gboolean pl_location_frame_is_call_frame(Dwarf_Die *function)
{
    const Dwarf_Op *base = frame_base_of(function);
    return base && base->atom == DW_OP_call_frame_cfa;
}

/* Only an argument register, or the caller's part of the stack, holds anything before the prologue has run.
 */
static gboolean memory_at(PlPlanBuilder *builder, const Dwarf_Op *op, gboolean is_list, PlValue *value,
                          uint32_t *registers)
{
    unsigned base = op->atom - DW_OP_breg0;
    int64_t offset = (int32_t)op->number;
    if (op->atom == DW_OP_fbreg && offset >= 0 && pl_location_frame_is_call_frame(&builder->function)) {
        base = PL_DWARF_SP;
        offset += PL_ENTRY_FRAME_OFFSET;
    } else if (base == PL_DWARF_SP ? !is_list || offset <= 0
                                   : base >= PL_DWARF_FIRST_VECTOR ||
                                         !pl_abi_carries_arguments(base, builder->binary->is_go)) {
        return FALSE;
    }
    value->address = pl_location_register(builder, base);
    value->offset = offset;
    *registers |= 1u << base;
    return TRUE;
}

static gboolean value_of(PlPlanBuilder *builder, const Dwarf_Op *ops, size_t count, PlDraft *draft,
                         uint32_t *registers)
{
    int number = count == 1 ? pl_location_op_register(ops) : -1;
    if (number >= 0 && pl_abi_carries_arguments(number, builder->binary->is_go)) {
        *draft = pl_location_register(builder, number);
        *registers |= 1u << number;
        return TRUE;
    }
    return pl_location_constant(builder, ops, count, draft);
}

gboolean pl_location_constant(PlPlanBuilder *builder, const Dwarf_Op *ops, size_t count, PlDraft *draft)
{
    if (count != 2 || ops[1].atom != DW_OP_stack_value)
        return FALSE;
    gboolean is_literal = ops->atom >= DW_OP_lit0 && ops->atom <= DW_OP_lit31;
    if (!is_literal && (ops->atom < DW_OP_const1u || ops->atom > DW_OP_consts))
        return FALSE;
    *draft = pl_draft_source(builder, PL_READ_CONSTANT,
                             is_literal ? (uint64_t)(ops->atom - DW_OP_lit0) : ops->number);
    return TRUE;
}

static gboolean pieces_of(PlPlanBuilder *builder, const Dwarf_Op *ops, size_t count, PlValue *value,
                          uint32_t *registers)
{
    uint64_t offset = 0;
    for (size_t first = 0, end = 0; first < count && value->piece_count < PL_MAX_PIECES; first = ++end) {
        while (end < count && ops[end].atom != DW_OP_piece)
            end++;
        PlPiece piece = { offset, end < count ? ops[end].number : PL_WORD, 0 };
        if (value_of(builder, ops + first, end - first, &piece.draft, registers))
            value->pieces[value->piece_count++] = piece;
        offset += piece.size;
    }
    return value->piece_count > 0;
}

gboolean pl_location_at_entry(PlPlanBuilder *builder, Dwarf_Die *parameter, PlValue *value,
                              uint32_t *registers)
{
    Dwarf_Attribute attribute;
    Dwarf_Word constant;
    if (dwarf_formudata(dwarf_attr(parameter, DW_AT_const_value, &attribute), &constant) == 0) {
        value->pieces[value->piece_count++] =
            (PlPiece){ 0, PL_WORD, pl_draft_source(builder, PL_READ_CONSTANT, constant) };
        return TRUE;
    }
    Dwarf_Op *ops;
    size_t count;
    if (!dwarf_attr(parameter, DW_AT_location, &attribute) ||
        dwarf_getlocation_addr(&attribute, builder->code.start, &ops, &count, 1) != 1)
        return FALSE;
    gboolean is_list = dwarf_whatform(&attribute) != DW_FORM_exprloc;
    return (count == 1 && memory_at(builder, ops, is_list, value, registers)) ||
           pieces_of(builder, ops, count, value, registers);
}
