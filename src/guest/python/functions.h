/* SPDX-License-Identifier: MIT
 * functions.h: what is known of each code object, which is kept with it and freed with it. */
#pragma once

#include "guest/python/layout.h"

typedef struct {
    uint32_t site;       /* 0 if it is not recorded */
    uint32_t open_calls; /* on the stacks of calls.h */
    uint32_t entries, measured_resumptions;
    bool is_retired;
    uint16_t *call_slots; /* see hand_over.c; NULL until needed */
} PlPyFunction;

/** False if the interpreter has no room for our data in its code objects. */
bool pl_py_functions_start(void);

/** That of @code, which @frame runs. NULL if memory has run out. */
PlPyFunction *pl_py_function(PyObject *code, const PlPyFrame *frame);
