#include "capture/inspect/array_descriptors.h"

enum { MOST_RANK = 15, MOST_STACK = 8 };

/* A number on the stack of a DWARF expression: @constant, plus @draft unless it @is_constant. */
typedef struct {
    gboolean is_constant;
    PlDraft draft;
    uint64_t constant;
} Term;

typedef struct {
    PlPlanBuilder *builder;
    Term object, stack[MOST_STACK];
    guint height;
} Evaluation;

static Term constant_of(uint64_t constant)
{
    return (Term){ .is_constant = TRUE, .constant = constant };
}

static PlDraft draft_of(PlPlanBuilder *builder, Term term)
{
    PlDraft constant = pl_draft_source(builder, PL_READ_CONSTANT, term.constant);
    return term.is_constant ? constant
           : term.constant  ? pl_draft_add(builder, term.draft, constant, 1)
                            : term.draft;
}

/* @a + @b * @factor */
static Term sum_of(PlPlanBuilder *builder, Term a, Term b, int64_t factor)
{
    Term sum = { a.is_constant && b.is_constant, a.draft, a.constant + b.constant * factor };
    if (a.is_constant && !b.is_constant && factor == 1)
        sum.draft = b.draft;
    else if (!b.is_constant)
        sum.draft = pl_draft_add(builder, a.is_constant ? draft_of(builder, constant_of(0)) : a.draft,
                                 b.draft, factor);
    return sum;
}

static gboolean push(Evaluation *state, Term term)
{
    if (state->height == MOST_STACK)
        return FALSE;
    state->stack[state->height++] = term;
    return TRUE;
}

static gboolean apply_to_two(Evaluation *state, const Dwarf_Op *op)
{
    if (state->height < 2)
        return FALSE;
    Term *below = &state->stack[state->height - 2], top = below[1];
    if (op->atom == DW_OP_over)
        return push(state, *below);
    state->height--;
    if (op->atom == DW_OP_plus || op->atom == DW_OP_minus)
        *below = sum_of(state->builder, *below, top, op->atom == DW_OP_plus ? 1 : -1);
    else if (op->atom == DW_OP_mul && top.is_constant)
        *below = sum_of(state->builder, constant_of(0), *below, top.constant);
    else
        return FALSE;
    return TRUE;
}

static gboolean apply(Evaluation *state, const Dwarf_Op *op)
{
    if (op->atom == DW_OP_push_object_address)
        return push(state, state->object);
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return push(state, constant_of(op->atom - DW_OP_lit0));
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return push(state, constant_of(op->number));
    if (!state->height)
        return FALSE;
    Term *top = &state->stack[state->height - 1];
    if (op->atom == DW_OP_plus_uconst)
        top->constant += op->number;
    else if ((op->atom == DW_OP_deref || op->atom == DW_OP_deref_size) && !top->is_constant)
        *top = (Term){ .draft =
                           pl_draft_load(state->builder, top->draft, top->constant,
                                         op->atom == DW_OP_deref ? PL_WORD : CLAMP(op->number, 1, PL_WORD)) };
    else
        return apply_to_two(state, op);
    return TRUE;
}

/* The attribute @name of @die. An array of assumed rank has one expression for all its dimensions, which
 * starts with the @dimension on its stack. */
static gboolean evaluate(PlPlanBuilder *builder, const PlValue *array, Dwarf_Die *die, unsigned name,
                         guint dimension, Term *result)
{
    Dwarf_Attribute attribute;
    Dwarf_Sword constant;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_formsdata(dwarf_attr(die, name, &attribute), &constant) == 0) {
        *result = constant_of(constant);
        return TRUE;
    }
    if (array->piece_count || dwarf_getlocation(dwarf_attr(die, name, &attribute), &ops, &count) != 0)
        return FALSE;
    Evaluation state = { builder, { FALSE, array->address, array->offset }, { constant_of(dimension) }, 1 };
    for (size_t i = 0; i < count; i++)
        if (!apply(&state, &ops[i]))
            return FALSE;
    *result = state.stack[state.height - 1];
    return TRUE;
}

static PlDraft product_of(PlPlanBuilder *builder, PlDraft a, PlDraft b)
{
    return pl_draft(builder, (PlRead){ .kind = PL_READ_PRODUCT }, a, b);
}

/* Multiplies @size by the extent of the @dimension, from 0, that @range describes. */
static gboolean multiply(PlPlanBuilder *builder, const PlValue *array, Dwarf_Die *range, guint dimension,
                         PlDraft *size)
{
    Term lower = constant_of(1), upper;
    if (!evaluate(builder, array, range, DW_AT_upper_bound, dimension, &upper) ||
        (dwarf_hasattr(range, DW_AT_lower_bound) &&
         !evaluate(builder, array, range, DW_AT_lower_bound, dimension, &lower)))
        return FALSE;
    upper.constant++;
    *size = product_of(builder, *size, draft_of(builder, sum_of(builder, upper, lower, -1)));
    return TRUE;
}

static gboolean accept_size(PlPlanBuilder *builder, const PlValue *array, const char *name, PlDraft size)
{
    return pl_builder_accept_field(builder, name, array->origin | PL_ORIGIN_LENGTH,
                                   pl_field_of(size, PL_UNSIGNED, 1));
}

/* One alternative for each rank that the array may have. */
static gboolean add_size_by_rank(PlPlanBuilder *builder, const PlValue *array, PlDraft size, const char *name)
{
    Dwarf_Die type = array->type, range;
    Term actual;
    if (!evaluate(builder, array, &type, DW_AT_rank, 0, &actual) || dwarf_child(&type, &range) != 0)
        return FALSE;
    for (guint rank = 0;; rank++) {
        PlRead has_rank = { .kind = PL_READ_IF_BITS, .offset = rank, .limit = G_MAXUINT8 };
        if (!accept_size(builder, array, name, pl_draft(builder, has_rank, size, draft_of(builder, actual))))
            return FALSE;
        if (rank == MOST_RANK || !multiply(builder, array, &range, rank, &size))
            return TRUE;
    }
}

guint pl_descriptor_rank(Dwarf_Die *array)
{
    guint rank = 0;
    PL_EACH_CHILD (range, array)
        rank += dwarf_tag(&range) == DW_TAG_subrange_type;
    return rank;
}

gboolean pl_add_size_feature(PlPlanBuilder *builder, const PlValue *array, guint dimension, const char *name)
{
    Dwarf_Die type = array->type;
    Term data;
    /* Before DWARF 5, an array of assumed rank is given every dimension that there can be. */
    if (!pl_type_has_descriptor(&type) || pl_descriptor_rank(&type) == MOST_RANK ||
        dimension > pl_descriptor_rank(&type) ||
        !evaluate(builder, array, &type, DW_AT_data_location, 0, &data))
        return FALSE;
    PlDraft size = pl_draft_if_present(builder, draft_of(builder, constant_of(1)),
                                       pl_draft_unless_null(builder, draft_of(builder, data)));
    if (dwarf_hasattr(&type, DW_AT_rank))
        return add_size_by_rank(builder, array, size, name);
    guint index = 0;
    PL_EACH_CHILD (range, &type) {
        index++;
        if ((!dimension || index == dimension) && !multiply(builder, array, &range, 0, &size))
            return FALSE;
    }
    return accept_size(builder, array, name, size);
}
