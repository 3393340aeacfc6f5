#include "capture/sample/frame_rules.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 16, MOST_ROWS = 4096 };

/* libdw gives every rule as an expression. The longer ones belong to the Dwarf_CFI. */
typedef struct {
    guint target; /* the register that it recovers */
    size_t count;
    const Dwarf_Op *far; /* NULL if they are in @near */
    Dwarf_Op near[3];
} Expression;

typedef struct {
    gboolean is_signal_frame, has_return_address;
    guint count;
    Expression expressions[]; /* that of the frame's address, and then those of the registers that change */
} RuleRow;

struct PlFrameRules {
    Elf *elf;
    Dwarf_CFI *eh_frame;
    Dwarf *dwarf; /* for .debug_frame; opened when it is first missed */
    gboolean has_tried_dwarf;
    GHashTable *rows; /* Row *, or NULL, by address */
};

PlFrameRules *pl_frame_rules_new(Elf *elf)
{
    PlFrameRules *rules = g_new0(PlFrameRules, 1);
    rules->elf = elf;
    rules->eh_frame = dwarf_getcfi_elf(elf);
    rules->rows = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return rules;
}

void pl_frame_rules_free(PlFrameRules *rules)
{
    if (!rules)
        return;
    g_hash_table_unref(rules->rows);
    dwarf_cfi_end(rules->eh_frame);
    dwarf_end(rules->dwarf);
    g_free(rules);
}

static gboolean has_debug_frame(Elf *elf)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
        if (g_strcmp0(elf_strptr(elf, names, header.sh_name), ".debug_frame") == 0)
            return TRUE;
    return FALSE;
}

static Dwarf_Frame *frame_at(PlFrameRules *rules, guint64 address)
{
    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(rules->eh_frame, address, &frame) == 0)
        return frame;
    if (!rules->has_tried_dwarf && has_debug_frame(rules->elf))
        rules->dwarf = dwarf_begin_elf(rules->elf, DWARF_C_READ, NULL);
    rules->has_tried_dwarf = TRUE;
    return dwarf_cfi_addrframe(dwarf_getcfi(rules->dwarf), address, &frame) == 0 ? frame : NULL;
}

static Expression expression_of(guint target, const Dwarf_Op *ops, size_t count)
{
    Expression expression = { .target = target, .count = count };
    if (count > G_N_ELEMENTS(expression.near))
        expression.far = ops;
    else
        memcpy(expression.near, ops, count * sizeof *ops);
    return expression;
}

/* A register with no rule is taken to keep its value, as libdw calls some that do so undefined. */
static RuleRow *row_of(Dwarf_Frame *frame)
{
    Expression expressions[1 + PL_DWARF_REGISTERS];
    Dwarf_Op *ops, room[3];
    size_t length;
    bool is_signal_frame = false;
    if (dwarf_frame_info(frame, NULL, NULL, &is_signal_frame) != PL_DWARF_PC ||
        dwarf_frame_cfa(frame, &ops, &length) != 0 || !length)
        return NULL;
    guint count = 0;
    expressions[count++] = expression_of(PL_DWARF_SP, ops, length);
    for (guint target = 0; target < PL_DWARF_REGISTERS; target++)
        if (dwarf_frame_register(frame, (int)target, room, &ops, &length) == 0 && length)
            expressions[count++] = expression_of(target, ops, length);
    RuleRow *row = g_malloc(sizeof *row + count * sizeof *expressions);
    *row = (RuleRow){ is_signal_frame, expressions[count - 1].target == PL_DWARF_PC, count };
    memcpy(row->expressions, expressions, count * sizeof *expressions);
    return row;
}

static const RuleRow *row_at(PlFrameRules *rules, guint64 address)
{
    gpointer row;
    if (g_hash_table_lookup_extended(rules->rows, GSIZE_TO_POINTER(address), NULL, &row))
        return row;
    Dwarf_Frame *frame = frame_at(rules, address);
    row = frame ? row_of(frame) : NULL;
    free(frame);
    /* A recording of days would come to hold a row for each instruction. */
    if (g_hash_table_size(rules->rows) == MOST_ROWS)
        g_hash_table_remove_all(rules->rows);
    g_hash_table_insert(rules->rows, GSIZE_TO_POINTER(address), row);
    return row;
}

typedef struct {
    const guint64 *registers;
    guint64 frame_address;
    PlWordReader read;
    gpointer data;
} Machine;

/* Whether @op pushes a value that needs none from the stack. */
static gboolean fetch(const Machine *machine, const Dwarf_Op *op, guint64 *value)
{
    gboolean is_short = op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31;
    guint64 number = is_short ? (guint64)op->atom - DW_OP_breg0 : op->number;
    if (op->atom == DW_OP_call_frame_cfa)
        *value = machine->frame_address;
    else if ((is_short || op->atom == DW_OP_bregx || op->atom == DW_OP_regx) && number < PL_DWARF_REGISTERS)
        *value = machine->registers[number] + (is_short                  ? op->number
                                               : op->atom == DW_OP_bregx ? op->number2
                                                                         : 0);
    else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        *value = op->atom - DW_OP_lit0;
    else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        *value = op->number;
    else
        return FALSE;
    return TRUE;
}

static gboolean combine(guint8 atom, guint64 *left, guint64 right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return TRUE;
    case DW_OP_minus:
        *left -= right;
        return TRUE;
    case DW_OP_mul:
        *left *= right;
        return TRUE;
    case DW_OP_and:
        *left &= right;
        return TRUE;
    case DW_OP_shl:
        *left <<= right % 64;
        return TRUE;
    case DW_OP_ge:
        *left = (gint64)*left >= (gint64)right;
        return TRUE;
    default:
        return FALSE;
    }
}

/* Knows the operations that compilers, linkers and libc use in frame rules. Unless @is_value, or the
 * expression says so, its result is the address of the value. */
static gboolean evaluate(const Machine *machine, const Expression *expression, gboolean is_value,
                         guint64 *result)
{
    const Dwarf_Op *ops = expression->far ? expression->far : expression->near;
    if (expression->count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
        return machine->read(machine->frame_address + ops[1].number, result,
                             machine->data); /* nearly all of them */
    guint64 stack[MOST_DEPTH] = { 0 }, *top = stack;
    for (const Dwarf_Op *op = ops; op < ops + expression->count; op++) {
        gboolean is_done = TRUE;
        is_value |= op->atom == DW_OP_stack_value || op->atom == DW_OP_regx;
        if (top + 1 == stack + MOST_DEPTH)
            is_done = FALSE;
        else if (fetch(machine, op, top + 1))
            top++;
        else if (op->atom == DW_OP_plus_uconst)
            *top += op->number;
        else if (op->atom == DW_OP_deref)
            is_done = machine->read(*top, top, machine->data);
        else if (op->atom != DW_OP_stack_value && (is_done = top > stack && combine(op->atom, top - 1, *top)))
            top--;
        if (!is_done)
            return FALSE;
    }
    if (is_value)
        *result = *top;
    return is_value || machine->read(*top, result, machine->data);
}

PlUnwindStep pl_frame_rules_step(PlFrameRules *rules, guint64 address, guint64 registers[PL_DWARF_REGISTERS],
                                 PlWordReader read, gpointer data)
{
    const RuleRow *row = row_at(rules, address);
    if (!row)
        return PL_STEP_NO_RULES;
    if (!row->has_return_address)
        return PL_STEP_OUTERMOST;
    guint64 own[PL_DWARF_REGISTERS];
    memcpy(own, registers, sizeof own);
    Machine machine = { own, 0, read, data };
    gboolean is_known = evaluate(&machine, &row->expressions[0], TRUE, &machine.frame_address);
    if (!is_known)
        return PL_STEP_NO_RETURN_ADDRESS;
    registers[PL_DWARF_SP] = machine.frame_address;
    /* Only the return address, which comes last, must be read. In an epilogue the rules still point at the
     * place of a register that has been popped, and it rightly keeps its value. */
    for (guint i = 1; i < row->count; i++)
        is_known = evaluate(&machine, &row->expressions[i], FALSE, &registers[row->expressions[i].target]);
    return !is_known              ? PL_STEP_NO_RETURN_ADDRESS
           : row->is_signal_frame ? PL_STEP_TO_INTERRUPTED
                                  : PL_STEP_TO_CALLER;
}
