/* SPDX-License-Identifier: MIT
 * The depth of the stack at each instruction is fixed, and is found as the compiler finds the greatest. */
#include "guest/python/bytecode.h"

#pragma weak PyCode_GetCode

enum {
    RETURN_VALUE = 83,
    JUMP_FORWARD = 110,
    RERAISE = 119,
    RAISE_VARARGS = 130,
    JUMP_BACKWARD_NO_INTERRUPT = 134,
    JUMP_BACKWARD = 140,
    EXTENDED_ARG = 144,
    CALL = 171
};
enum { CODE_EXCEPTION_TABLE = 40, CODE_STACK_SIZE = 68 };

static const uint8_t forward_jumps[] = { 93, JUMP_FORWARD, 111, 112, 114, 115, 123, 128, 129 },
                     backward_jumps[] = { JUMP_BACKWARD_NO_INTERRUPT, JUMP_BACKWARD, 173, 174, 175, 176 },
                     ends[] = {
                         RETURN_VALUE, JUMP_FORWARD, RERAISE, RAISE_VARARGS, JUMP_BACKWARD_NO_INTERRUPT,
                         JUMP_BACKWARD
                     };

#define IS_AMONG(opcode, set) (memchr(set, opcode, sizeof(set)) != NULL)

typedef struct {
    const PlPyInstruction *instructions;
    long count, stack_size;
    long *depths; /* one more than that before each instruction, or 0 if it has not been reached */
    long *pending, pending_count;
} Flow;

static void reach(Flow *flow, long index, long depth)
{
    if (index < 0 || index >= flow->count || depth < 0 || depth > flow->stack_size || flow->depths[index])
        return;
    flow->depths[index] = depth + 1;
    flow->pending[flow->pending_count++] = index;
}

/* Six bits a byte, the highest first. */
static long read_number(const uint8_t **at, const uint8_t *end)
{
    uint32_t number = 0;
    for (bool goes_on = true; goes_on && *at < end; ++*at) {
        number = number << 6 | (**at & 63);
        goes_on = **at & 64;
    }
    return number;
}

static void reach_handlers(Flow *flow, PyObject *table)
{
    const uint8_t *at = (const uint8_t *)PyBytes_AsString(table), *end = at + Py_SIZE(table);
    while (at < end) {
        long entry[4]; /* start, length, handler, and twice the depth plus whether the index is pushed */
        for (int i = 0; i < 4; i++)
            entry[i] = read_number(&at, end);
        reach(flow, entry[2], entry[3] / 2 + entry[3] % 2 + 1);
    }
}

static void follow(Flow *flow, long index)
{
    int opcode = flow->instructions[index].opcode, argument = flow->instructions[index].argument;
    for (int back = 1; back < 3 && back <= index && flow->instructions[index - back].opcode == EXTENDED_ARG;
         back++)
        argument |= flow->instructions[index - back].argument << 8 * back;
    long depth = flow->depths[index] - 1,
         direction = IS_AMONG(opcode, forward_jumps) - IS_AMONG(opcode, backward_jumps);
    if (direction)
        reach(flow, index + 1 + direction * argument,
              depth + PyCompile_OpcodeStackEffectWithJump(opcode, argument, 1));
    if (!IS_AMONG(opcode, ends))
        reach(flow, index + 1, depth + PyCompile_OpcodeStackEffectWithJump(opcode, argument, 0));
}

static void find_slots(Flow *flow, PyObject *code, uint16_t *slots)
{
    /* A generator starts with the value that was sent to it. */
    reach(flow, 0, !!(pl_py_code_flags(code) & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR)));
    reach_handlers(flow, PL_AT(PyObject *, code, CODE_EXCEPTION_TABLE));
    while (flow->pending_count)
        follow(flow, flow->pending[--flow->pending_count]);
    /* By the compiler's count, the arguments are gone by now, and only the method and the callable are left.
     */
    for (long i = 1; i < flow->count; i++) {
        long depth = flow->depths[i] - 1,
             slot = Py_SIZE(PL_AT(PyObject *, code, PL_PY_CODE_VARIABLES)) + depth - 2;
        if (flow->instructions[i].opcode == CALL && flow->instructions[i - 1].opcode != EXTENDED_ARG &&
            depth >= 2 && depth + flow->instructions[i].argument <= flow->stack_size && slot < UINT16_MAX)
            slots[i] = slot + 1;
    }
}

uint16_t *pl_py_find_call_slots(PyObject *code)
{
    PyObject *plain = PyCode_GetCode((PyCodeObject *)code); /* with no instruction specialised */
    if (!plain) {
        PyErr_Clear();
        return NULL;
    }
    long count = Py_SIZE(plain) / (long)sizeof(PlPyInstruction), *work = calloc(2 * count, sizeof *work);
    uint16_t *slots = work ? calloc(count, sizeof *slots) : NULL;
    if (slots)
        find_slots(&(Flow){ (const PlPyInstruction *)PyBytes_AsString(plain), count,
                            PL_AT(int, code, CODE_STACK_SIZE), work, work + count, 0 },
                   code, slots);
    free(work);
    Py_DecRef(plain);
    return slots;
}
