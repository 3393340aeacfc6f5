/* SPDX-License-Identifier: MIT */
#include "guest/python/hand_over.h"

#include "guest/python/bytecode.h"
#include "guest/python/functions.h"

/* What the caller finds in an argument's place, and drops. Its count never runs out. */
static struct {
    Py_ssize_t references;
    PyTypeObject *type;
} placeholder = { PY_SSIZE_T_MAX / 2, &PyBaseObject_Type };

static bool is_item_of(PyObject *container, const PyObject *object)
{
    Py_ssize_t position = 0;
    for (PyObject *value; PyDict_Check(container) && PyDict_Next(container, &position, NULL, &value);)
        if (value == object)
            return true;
    for (Py_ssize_t i = 0; PyTuple_Check(container) && i < Py_SIZE(container); i++)
        if (pl_py_tuple_item(container, i) == object)
            return true;
    return false;
}

static bool was_passed(const PlPyFrame *frame, const PyObject *object)
{
    const PyObject *code = pl_py_frame_code(frame);
    PyObject *const *variables = &PL_AT(PyObject *, frame, pl_py.frame.locals);
    int named = PL_AT(int, code, pl_py.code.arguments) + PL_AT(int, code, pl_py.code.keyword_arguments);
    for (int i = 0; i < named; i++)
        if (variables[i] == object)
            return true;
    for (int i = named; i < pl_py_code_parameters(code); i++)
        if (is_item_of(variables[i], object))
            return true;
    return false;
}

void pl_py_hand_over(PlPyFrame *caller, const PlPyFrame *frame)
{
    ptrdiff_t index = caller ? pl_py_last_index(caller) : -1;
    PlPyFunction *function = index >= 0 ? pl_py_function(pl_py_frame_code(caller), caller) : NULL;
    if (function && !function->call_slots)
        function->call_slots = pl_py_find_call_slots(pl_py_frame_code(caller));
    if (!function || !function->call_slots || !function->call_slots[index])
        return;
    /* The operands are a method and its object, or NULL and a callable; and then the arguments. */
    PyObject **operands = &PL_AT(PyObject *, caller, pl_py.frame.locals) + function->call_slots[index] - 1,
             **callable = *operands ? operands : operands + 1,
             **end = operands + 2 + pl_py_last_instruction(caller)->argument;
    if (*callable != pl_py_frame_object(frame, pl_py.frame.function))
        return;
    /* A signal handler or a finaliser can run at the same instruction, when these are stale. */
    for (PyObject **argument = callable + 1; argument < end; argument++)
        if (!was_passed(frame, *argument))
            return;
    for (PyObject **argument = callable + 1; argument < end; argument++) {
        Py_DecRef(*argument);
        *argument = (PyObject *)&placeholder;
    }
}
