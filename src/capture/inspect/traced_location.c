#include "capture/inspect/traced_location.h"

#include "capture/inspect/location.h"
#include "capture/languages/rows.h"
#include "capture/x86_64/prologue.h"

enum { MOST_BYTES = PL_MAX_PIECES * PL_WORD, MOST_LOCATIONS = 3 };

typedef struct {
    PlPlanBuilder *builder;
    PlPrologue *prologue;
    gboolean is_fixed; /* One location holds throughout, so it is the first value stored there that counts. */
    gboolean is_first; /* A constant in a later location is a value that the function gave it. */
    Dwarf_Die type;
    PlValue *value;
    uint32_t registers;
} Tracer;

/* Where some bytes are once the prologue has run. */
typedef struct {
    enum { IN_REGISTER, IN_STACK, BEHIND_ARGUMENT } kind;
    unsigned number; /* of the register */
    PlDraft pointer;
    int64_t offset; /* from the pointer, or from the stack pointer at entry */
} Place;

static PlEntryByte byte_at(const Tracer *tracer, Place place, uint64_t index)
{
    return place.kind == IN_REGISTER
               ? pl_prologue_register_byte(tracer->prologue, place.number, index)
               : pl_prologue_stack_byte(tracer->prologue, place.offset + (int64_t)index, tracer->is_fixed);
}

/* How many bytes from @start on were side by side at the entry, in the low end of the read @draft. */
static uint64_t run_at(Tracer *tracer, Place place, uint64_t start, uint64_t end, PlDraft *draft)
{
    PlEntryByte first = byte_at(tracer, place, start);
    if (!first.is_known || (first.number != PL_DWARF_SP && first.offset))
        return 0;
    uint64_t length = 1;
    for (; length < MIN(end - start, PL_WORD); length++) {
        PlEntryByte next = byte_at(tracer, place, start + length);
        if (!next.is_known || next.number != first.number || next.offset != first.offset + (int64_t)length)
            break;
    }
    *draft = pl_location_register(tracer->builder, first.number);
    if (first.number == PL_DWARF_SP)
        *draft = pl_draft_load(tracer->builder, *draft, first.offset, length);
    tracer->registers |= 1u << first.number;
    return length;
}

static gboolean dereference(Tracer *tracer, Place *place)
{
    PlDraft word;
    if (place->kind == BEHIND_ARGUMENT)
        word = pl_draft_load(tracer->builder, place->pointer, place->offset, PL_WORD);
    else if (run_at(tracer, *place, 0, PL_WORD, &word) != PL_WORD)
        return FALSE;
    *place = (Place){ .kind = BEHIND_ARGUMENT, .pointer = word };
    return TRUE;
}

static gboolean is_relative_to_register(const Dwarf_Op *op)
{
    return op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
}

static gboolean base_of(Tracer *tracer, const Dwarf_Op *op, Place *place)
{
    PlPlanBuilder *builder = tracer->builder;
    if (op->atom == DW_OP_fbreg && pl_location_frame_is_call_frame(&builder->function)) {
        *place = (Place){ .kind = IN_STACK, .offset = PL_ENTRY_FRAME_OFFSET };
        return TRUE;
    }
    int number = op->atom == DW_OP_fbreg       ? pl_location_frame_register(&builder->function)
                 : is_relative_to_register(op) ? op->atom - DW_OP_breg0
                                               : -1;
    *place = (Place){ .kind = IN_REGISTER, .number = number };
    if (!pl_prologue_stack_address(tracer->prologue, number, &place->offset))
        return dereference(tracer, place);
    place->kind = IN_STACK;
    return number != PL_DWARF_SP || !tracer->is_fixed ||
           pl_prologue_has_whole_frame(tracer->prologue, &builder->binary->image, builder->code);
}

/* LLVM gives a bool as its register with some masks. */
static gboolean is_masked_register(const Dwarf_Op *ops, size_t count)
{
    if (count % 2 || !count || !is_relative_to_register(ops) || ops->number ||
        ops[count - 1].atom != DW_OP_stack_value)
        return FALSE;
    for (size_t i = 1; i < count - 1; i += 2)
        if ((ops[i].atom != DW_OP_lit1 && (ops[i].atom != DW_OP_constu || !(ops[i].number & 1))) ||
            ops[i + 1].atom != DW_OP_and)
            return FALSE;
    return TRUE;
}

static gboolean place_of(Tracer *tracer, const Dwarf_Op *ops, size_t count, Place *place)
{
    if (count == 1 && pl_location_op_register(ops) >= 0) {
        *place = (Place){ .kind = IN_REGISTER, .number = pl_location_op_register(ops) };
        return TRUE;
    }
    if (pl_type_encoding(&tracer->type) == DW_ATE_boolean && is_masked_register(ops, count)) {
        *place = (Place){ .kind = IN_REGISTER, .number = ops->atom - DW_OP_breg0 };
        return TRUE;
    }
    if (!count || !base_of(tracer, ops, place))
        return FALSE;
    place->offset += (int32_t)ops->number;
    for (const Dwarf_Op *op = ops + 1; op < ops + count; op++) {
        if (op->atom == DW_OP_plus_uconst)
            place->offset += (int32_t)op->number;
        else if (op->atom != DW_OP_deref || !dereference(tracer, place))
            return FALSE;
    }
    return TRUE;
}

static void add_piece(PlValue *value, PlPiece piece)
{
    for (const PlPiece *known = value->pieces; known < value->pieces + value->piece_count; known++)
        if (piece.offset < known->offset + known->size && known->offset < piece.offset + piece.size)
            return;
    if (piece.size && value->piece_count < PL_MAX_PIECES)
        value->pieces[value->piece_count++] = piece;
}

/* The @size bytes at @place are those from @offset on in the value. */
static void add_pieces(Tracer *tracer, Place place, uint64_t offset, uint64_t size)
{
    size = MIN(size, MOST_BYTES);
    for (uint64_t start = 0; start < size;) {
        PlPiece piece = { offset + start, MIN(size - start, PL_WORD), 0 };
        if (place.kind == BEHIND_ARGUMENT)
            piece.draft =
                pl_draft_load(tracer->builder, place.pointer, place.offset + (int64_t)start, piece.size);
        else
            piece.size = run_at(tracer, place, start, size, &piece.draft);
        add_piece(tracer->value, piece);
        start += MAX(piece.size, 1);
    }
}

/* Rust passes a large value by its address. Where that is itself on the stack, LLVM says that the value is.
 */
static gboolean lacks_a_dereference(Tracer *tracer, Place place, size_t count)
{
    return count == 1 && place.kind == IN_STACK && place.offset >= PL_ENTRY_FRAME_OFFSET &&
           pl_type_kind(&tracer->type) == PL_KIND_RECORD && pl_type_size(&tracer->type) > PL_WORD &&
           pl_die_language(&tracer->builder->function) == &pl_rust;
}

/* Returns whether the whole value lies in memory. Otherwise adds the pieces that can be traced. */
static gboolean trace(Tracer *tracer, const Dwarf_Op *ops, size_t count)
{
    PlPlanBuilder *builder = tracer->builder;
    uint64_t offset = 0;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        while (end < count && ops[end].atom != DW_OP_piece)
            end++;
        PlPiece piece = { offset, end < count ? ops[end].number : MAX(pl_type_size(&tracer->type), 1), 0 };
        Place place;
        offset += piece.size;
        if (pl_location_constant(builder, ops + first, end - first, &piece.draft) && tracer->is_first)
            add_piece(tracer->value, piece);
        /* A function whose name is not mangled may follow C's convention, so that DWARF is right after all.
         */
        if (!place_of(tracer, ops + first, end - first, &place) ||
            (lacks_a_dereference(tracer, place, count) &&
             !(dwarf_hasattr_integrate(&builder->function, DW_AT_linkage_name) &&
               dereference(tracer, &place))))
            continue;
        if (place.kind == IN_STACK && place.offset >= PL_ENTRY_FRAME_OFFSET && tracer->is_fixed)
            place = (Place){ BEHIND_ARGUMENT, 0, pl_location_register(builder, PL_DWARF_SP), place.offset };
        if (place.kind == BEHIND_ARGUMENT && !first && end == count && !tracer->value->piece_count) {
            tracer->value->address = place.pointer;
            tracer->value->offset = place.offset;
            return TRUE;
        }
        add_pieces(tracer, place, piece.offset, piece.size);
    }
    return FALSE;
}

static gboolean is_in_frame(const Dwarf_Op *op)
{
    return op->atom == DW_OP_fbreg || op->atom == DW_OP_breg0 + PL_DWARF_SP ||
           op->atom == DW_OP_breg0 + PL_DWARF_FP;
}

/* The parts of a value that are on the stack have a location only once the frame is made. So the first few
 * locations count, as far as they lie in the prologue. */
gboolean pl_location_traced(PlPlanBuilder *builder, Dwarf_Die *parameter, PlValue *value, uint32_t *registers)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr base, start, end;
    Dwarf_Op *ops;
    size_t count;
    Tracer tracer = { .builder = builder, .value = value, .is_first = TRUE };
    if (!dwarf_attr(parameter, DW_AT_location, &attribute) || !pl_type_of(parameter, &tracer.type))
        return pl_location_at_entry(builder, parameter, value, registers);
    gboolean is_list = dwarf_whatform(&attribute) != DW_FORM_exprloc, is_in_memory = FALSE;
    ptrdiff_t next = 0;
    for (int tried = 0;
         tried < MOST_LOCATIONS && !is_in_memory &&
         (next = dwarf_getlocations(&attribute, next, &base, &start, &end, &ops, &count)) > 0 && count;
         tried++) {
        tracer.is_fixed = !is_list && is_in_frame(ops);
        start = is_list ? start : builder->code.start;
        g_autoptr(PlPrologue) prologue =
            pl_prologue_run(&builder->binary->image, builder->code, tracer.is_fixed ? G_MAXUINT64 : start);
        if (!tracer.is_fixed && pl_prologue_end(prologue) != start)
            break;
        tracer.prologue = prologue;
        is_in_memory = trace(&tracer, ops, count);
        tracer.is_first = FALSE;
    }
    *registers |= tracer.registers;
    return is_in_memory || value->piece_count;
}
