/* SPDX-License-Identifier: MIT
 * layout.h: where each version of CPython keeps what its API does not give without side effects.
 *
 * Asking for a frame's locals or an object's __dict__ would create objects and slow the program for good. All
 * else that this extension takes from Python.h is the same in every version here, but for counts of
 * references, which it changes only through functions. */
#pragma once

#include <Python.h>
#include <stdbool.h>
#include <stddef.h>

/* An older Python must load this file, to be told that it is too old. */
#pragma weak PyInterpreterState_Get

/* The member of @type that lies @offset bytes into @object. */
#define PL_AT(type, object, offset) (*(type *)((char *)(object) + (offset)))

/** The interpreter's own record of a call, of which a frame object is only a view. */
typedef struct PlPyFrame PlPyFrame;

/* Offsets in bytes, from the headers under Include/internal. */
typedef struct {
    int minor_version;
    struct {
        int code, outer, function, globals, locals;
    } frame;
    struct {
        int arguments, keyword_arguments, first_line;
    } code;
    int current_frame; /* in the thread's state or, up to 3.12, in its cframe */
    int generators_frame;
    int shared_keys; /* in a class */
    int ascii_text;  /* in a compact string */
} PlPyLayout;

/* Those that no version has moved. */
enum {
    PL_PY_CODE_NAMES = 32,
    PL_PY_CODE_FLAGS = 48,
    PL_PY_CODE_VARIABLES = 96,
    PL_PY_CODE_FILE = 112,
    PL_PY_CODE_QUALIFIED_NAME = 128,
    PL_PY_CFRAME = 56,
};

extern PlPyLayout pl_py;

/** Sets pl_py for the running interpreter. Returns NULL, or why there is none. */
const char *pl_py_layout_choose(void);

/** From 3.14 on, a reference in a frame has a tag in its lowest bit. */
static inline PyObject *pl_py_frame_object(const PlPyFrame *frame, int offset)
{
    return (PyObject *)(PL_AT(uintptr_t, frame, offset) & ~(uintptr_t)1);
}

static inline PyObject *pl_py_frame_code(const PlPyFrame *frame)
{
    return pl_py_frame_object(frame, pl_py.frame.code);
}

/** The frame that has called or resumed @frame, or NULL. */
static inline const PlPyFrame *pl_py_outer_frame(const PlPyFrame *frame)
{
    return PL_AT(PlPyFrame *, frame, pl_py.frame.outer);
}

/** The innermost frame of @thread, or NULL. */
static inline PlPyFrame *pl_py_current_frame(const PyThreadState *thread)
{
    const void *holder = pl_py.minor_version <= 12 ? PL_AT(void *, thread, PL_PY_CFRAME) : thread;
    return PL_AT(PlPyFrame *, holder, pl_py.current_frame);
}

static inline int pl_py_code_flags(const PyObject *code)
{
    return PL_AT(int, code, PL_PY_CODE_FLAGS);
}

/** How many of its first variables are parameters, *args and **kwargs included. */
static inline int pl_py_code_parameters(const PyObject *code)
{
    return PL_AT(int, code, pl_py.code.arguments) + PL_AT(int, code, pl_py.code.keyword_arguments) +
           __builtin_popcount(pl_py_code_flags(code) & (CO_VARARGS | CO_VARKEYWORDS));
}

/** A tuple's items lie at the end of its fixed part, which 3.14 made longer. */
static inline PyObject *pl_py_tuple_item(const PyObject *tuple, Py_ssize_t index)
{
    return (&PL_AT(PyObject *, tuple, PyTuple_Type.tp_basicsize))[index];
}

/** The UTF-8 of @text, which may be anything or NULL; "" if it is no string that has one. */
const char *pl_py_text(PyObject *text);
