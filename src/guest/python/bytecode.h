/* SPDX-License-Identifier: MIT
 * bytecode.h: the instructions of Python 3.11, which no later version needs. */
#pragma once

#include "guest/python/layout.h"

enum { PL_OP_RETURN_GENERATOR = 75, PL_OP_YIELD_VALUE = 86 };

typedef struct {
    uint8_t opcode, argument;
} PlPyInstruction;

/** The one that @frame is running, or ran last. */
static inline const PlPyInstruction *pl_py_last_instruction(const PlPyFrame *frame)
{
    return PL_AT(const PlPyInstruction *, frame, 56);
}

/** Its index among those of the frame's code; -1 if there is none yet. */
static inline ptrdiff_t pl_py_last_index(const PlPyFrame *frame)
{
    return pl_py_last_instruction(frame) - &PL_AT(PlPyInstruction, pl_py_frame_code(frame), 184);
}

/** For each instruction of @code that is a call, one more than the place in the frame's variables and stack
 * at which its operands start, and otherwise 0. The caller frees it. NULL if memory has run out. */
uint16_t *pl_py_find_call_slots(PyObject *code);
