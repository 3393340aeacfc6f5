/* SPDX-License-Identifier: MIT
 * functions.h: what is known of each code object, which is kept with it and freed with it. */
#pragma once

#include "guest/python/layout.h"

/* A function's stretches since it was last reviewed; see retirement.h. */
typedef struct {
    uint64_t total_ticks, self_ticks, capped_ticks, earlier_capped_ticks;
    uint64_t began, all_stretches; /* the tick, and the stretches of all functions up to then */
} PlPyPeriod;

typedef struct {
    uint32_t site;       /* 0 if it is not recorded */
    uint32_t open_calls; /* on the stacks of calls.h */
    uint32_t entries, measured_resumptions;
    bool is_retired;
    uint64_t stretches; /* A call is one, and so is each resumption of a generator. */
    PlPyPeriod period;
    uint16_t *call_slots; /* see hand_over.c; NULL until needed */
} PlPyFunction;

/** False if the interpreter has no room for our data in its code objects. */
bool pl_py_functions_start(void);

/** That of @code, which @frame runs. NULL if memory has run out. */
PlPyFunction *pl_py_function(PyObject *code, const PlPyFrame *frame);

/** The site of @code if its function has been met, and otherwise 0. A frame that the interpreter makes for
 * itself may have any object for its code. */
uint32_t pl_py_known_site(PyObject *code);
