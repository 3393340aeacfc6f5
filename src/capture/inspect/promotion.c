#include "capture/inspect/promotion.h"

#include "capture/inspect/caller_values.h"
#include "capture/inspect/dialect.h"
#include "capture/inspect/follow.h"
#include "capture/inspect/location.h"
#include "capture/inspect/scalars.h"
#include "capture/x86_64/register_use.h"

enum { MOST_CANDIDATES = 2048, ALL_POSITIONS = (1 << PL_ARGUMENT_REGISTERS) - 1, NOT_SURE = -1 };

/* What an argument register may hold. */
typedef struct {
    PlArgument *parameter; /* NULL if it would have no name */
    Dwarf_Die owner;       /* the type that it is a scalar of, or zeros if it may be anything */
    PlScalar scalar;
    unsigned positions; /* a bit for each argument register that it may be in */
    unsigned ruled_out; /* the same, for those that a caller fills with something else */
} Candidate;

typedef struct {
    PlPlanBuilder *builder;
    GArray *candidates;
    unsigned unexplained; /* a bit for each argument register that is read, and that DWARF does not explain */
    PlRegisterUse uses[PL_ARGUMENT_REGISTERS];
} Puzzle;

static unsigned positions_of(uint32_t registers)
{
    unsigned positions = 0;
    for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++)
        positions |= (registers >> pl_argument_registers[i].number & 1) << i;
    return positions;
}

/* The registers after those of the parameters before @index, and before those of the later ones. */
static unsigned room_of(const PlArgument *parameters, guint count, guint index)
{
    unsigned room = ALL_POSITIONS;
    for (guint i = 0; i < count; i++) {
        unsigned taken = parameters[i].is_found ? positions_of(parameters[i].registers) : 0;
        if (taken && i != index)
            room &= i < index ? ~0u << g_bit_storage(taken) : (taken & -taken) - 1;
    }
    return room;
}

static void add_unknowns(Puzzle *puzzle, guint count, unsigned room)
{
    while (count--)
        g_array_append_vals(puzzle->candidates, &(Candidate){ .positions = room }, 1);
}

static gboolean fits_use(const PlScalar *scalar, PlRegisterUse use)
{
    return (!use.is_pointer || scalar->pointer.addr) && (!use.is_number || scalar->may_be_number);
}

/* A reference that was promoted out of an argument may be promoted in its turn. */
static void add_scalars(Puzzle *puzzle, PlArgument *parameter, Dwarf_Die owner, unsigned room)
{
    g_autoptr(GArray) scalars = pl_scalars_of(&owner);
    for (guint i = 0; i < scalars->len && puzzle->candidates->len <= MOST_CANDIDATES; i++) {
        Candidate candidate = { parameter, owner, g_array_index(scalars, PlScalar, i), 0, 0 };
        for (int k = 0; k < PL_ARGUMENT_REGISTERS; k++)
            candidate.positions |= room & (unsigned)fits_use(&candidate.scalar, puzzle->uses[k]) << k;
        g_array_append_val(puzzle->candidates, candidate);
        Dwarf_Die *pointer = &candidate.scalar.pointer, target;
        if (parameter && pointer->addr && !candidate.scalar.may_be_number &&
            pl_is_reference(puzzle->builder, pointer) && pl_type_of(pointer, &target))
            add_scalars(puzzle, NULL, target, room);
    }
}

/* gcc says that only the callers know the value of a parameter that it removed. */
static gboolean was_removed(Dwarf_Die parameter)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr base, start, end;
    Dwarf_Op *ops;
    size_t count;
    return !parameter.addr || !dwarf_attr(&parameter, DW_AT_location, &attribute) ||
           (dwarf_getlocations(&attribute, 0, &base, &start, &end, &ops, &count) > 0 && count &&
            ops->atom == DW_OP_GNU_parameter_ref);
}

static void add_candidates(Puzzle *puzzle, PlArgument *parameter, unsigned room)
{
    Dwarf_Die type, target;
    const PlValue *value = &parameter->value;
    gboolean has_type = pl_type_of(&parameter->declared, &type);
    if (parameter->is_found) /* DWARF may give only half of a pair. */
        add_unknowns(puzzle, has_type && value->piece_count == 1 && value->pieces->size < pl_type_size(&type),
                     room);
    else if (!has_type || !was_removed(parameter->own))
        add_unknowns(puzzle, 2, room);
    /* In Fortran the reference is not part of the type, so a pointer here is what it led to. */
    else if (!puzzle->builder->dialect->is_like_fortran && pl_is_reference(puzzle->builder, &type) &&
             pl_type_of(&type, &target))
        add_scalars(puzzle, parameter, target, room);
    else
        add_scalars(puzzle, parameter, type, room);
}

/* A large result goes through a pointer in the first register, and a middling one may. */
static void add_result(Puzzle *puzzle)
{
    Dwarf_Die type;
    uint64_t size = pl_type_of(&puzzle->builder->function, &type) && pl_type_kind(&type) != PL_KIND_NUMBER
                        ? pl_type_size(&type)
                        : 0;
    if (size > 2 * PL_WORD)
        puzzle->unexplained &= ~1u;
    else if (size > PL_WORD && !puzzle->uses[0].is_number)
        add_unknowns(puzzle, 1, 1);
}

static gboolean may_be_in(const Candidate *candidate, int position)
{
    return ((candidate->positions & ~candidate->ruled_out) >> position & 1) != 0;
}

/* Rust's closures, whose names are in braces, may not declare the argument that holds what they captured. */
static void add_environment(Puzzle *puzzle, unsigned room)
{
    const char *name = dwarf_diename(&puzzle->builder->function);
    add_unknowns(puzzle, name && *name == '{' ? PL_ARGUMENT_REGISTERS : 0, room);
}

/* Matches the registers with the earliest candidates that they fit, and then with the latest. Any other match
 * lies between the two. Sets @chosen where they agree, and returns how many did; -1 if there is no match. */
static int solve(const Puzzle *puzzle, int chosen[PL_ARGUMENT_REGISTERS])
{
    const Candidate *all = (const Candidate *)puzzle->candidates->data;
    int count = (int)puzzle->candidates->len, next = 0, sure = 0, earliest[PL_ARGUMENT_REGISTERS] = { 0 };
    for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++) {
        if (!(puzzle->unexplained >> i & 1))
            continue;
        while (next < count && !may_be_in(&all[next], i))
            next++;
        if (next == count)
            return -1;
        earliest[i] = next++;
    }
    next = count;
    for (int i = PL_ARGUMENT_REGISTERS; i--;) {
        chosen[i] = NOT_SURE;
        if (!(puzzle->unexplained >> i & 1))
            continue;
        while (!may_be_in(&all[--next], i))
            ;
        chosen[i] = next == earliest[i] ? next : NOT_SURE;
        sure += next == earliest[i];
    }
    return sure;
}

static gboolean is_held_by(PlDebug *debug, Candidate *candidate, GArray *holders, gboolean goes_by_type)
{
    for (guint i = 0; i < holders->len; i++) {
        PlHolder *holder = &g_array_index(holders, PlHolder, i);
        if (!candidate->owner.addr || goes_by_type != (holder->type.addr != NULL) ||
            holder->offset < candidate->scalar.offset)
            continue;
        uint64_t start = holder->offset - candidate->scalar.offset;
        if (goes_by_type ? pl_type_has_at(debug, &holder->type, start, &candidate->owner) : start == 0)
            return TRUE;
    }
    return FALSE;
}

/* If one call shows the register at @position to hold some of the candidates, it holds none of the others. */
static void narrow(Puzzle *puzzle, int position, GArray *holders, gboolean goes_by_type)
{
    Candidate *all = (Candidate *)puzzle->candidates->data;
    g_autofree gboolean *is_held = g_new0(gboolean, puzzle->candidates->len);
    gboolean is_any_held = FALSE;
    for (guint i = 0; i < puzzle->candidates->len; i++)
        is_any_held |= is_held[i] = all[i].positions >> position & 1 &&
                                    is_held_by(puzzle->builder->debug, &all[i], holders, goes_by_type);
    for (guint i = 0; is_any_held && i < puzzle->candidates->len; i++)
        if (!is_held[i] && all[i].owner.addr)
            all[i].ruled_out |= 1u << position;
}

static void ask_callers(Puzzle *puzzle, const PlCallers *callers, gboolean goes_by_type)
{
    for (guint call = 0; call < pl_callers_count(callers); call++) {
        for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++) {
            g_autoptr(GArray) holders =
                puzzle->unexplained >> i & 1
                    ? pl_callers_holders(callers, call, pl_argument_registers[i].number)
                    : NULL;
            if (holders)
                narrow(puzzle, i, holders, goes_by_type);
        }
    }
}

/* A load through a pointer of unknown type is taken to be from the start of the argument, but only to decide
 * what types have left open. */
static gboolean choose(Puzzle *puzzle, int chosen[PL_ARGUMENT_REGISTERS])
{
    int sure = solve(puzzle, chosen), wanted = __builtin_popcount(puzzle->unexplained);
    if (sure < 0 || sure == wanted)
        return sure > 0;
    g_autoptr(PlCallers) callers = pl_callers_find(puzzle->builder->binary, puzzle->builder->code.start);
    ask_callers(puzzle, callers, TRUE);
    if (solve(puzzle, chosen) < wanted) {
        ask_callers(puzzle, callers, FALSE);
        solve(puzzle, chosen);
    }
    return TRUE;
}

static void assign(PlPlanBuilder *builder, const Candidate *candidate, unsigned number)
{
    PlArgument *parameter = candidate->parameter;
    if (!parameter->is_found)
        *parameter =
            (PlArgument){ parameter->declared, parameter->own, TRUE, { .type = candidate->owner }, 0 };
    parameter->value.pieces[parameter->value.piece_count++] =
        (PlPiece){ candidate->scalar.offset, candidate->scalar.size, pl_location_register(builder, number) };
    parameter->registers |= 1u << number;
}

uint32_t pl_promotion_recover(PlPlanBuilder *builder, PlArgument *parameters, guint count)
{
    G_STATIC_ASSERT((int)PL_MAX_PIECES >= (int)PL_ARGUMENT_REGISTERS);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    Puzzle puzzle = { .builder = builder, .candidates = candidates };
    pl_register_uses_find(&builder->binary->image, builder->code, puzzle.uses);
    for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++)
        puzzle.unexplained |= (unsigned)puzzle.uses[i].is_read << i;
    add_result(&puzzle);
    for (guint i = 0; i < count; i++)
        puzzle.unexplained &= parameters[i].is_found ? ~positions_of(parameters[i].registers) : ~0u;
    add_environment(&puzzle, room_of(parameters, count, 0));
    for (guint i = 0; i < count && puzzle.unexplained; i++)
        add_candidates(&puzzle, &parameters[i], room_of(parameters, count, i));

    int chosen[PL_ARGUMENT_REGISTERS] = { 0 };
    gboolean is_solved = puzzle.unexplained && candidates->len <= MOST_CANDIDATES && choose(&puzzle, chosen);
    uint32_t left = 0;
    for (int i = 0; i < PL_ARGUMENT_REGISTERS; i++) {
        const Candidate *candidate =
            is_solved && chosen[i] != NOT_SURE ? &g_array_index(candidates, Candidate, chosen[i]) : NULL;
        if (candidate && candidate->parameter)
            assign(builder, candidate, pl_argument_registers[i].number);
        else if (puzzle.unexplained >> i & 1 && !puzzle.uses[i].is_pointer)
            left |= 1u << pl_argument_registers[i].number;
    }
    return left;
}
