/* SPDX-License-Identifier: MIT */
#include "guest/python/monitoring.h"

#include "guest/python/agent.h"
#include "guest/python/calls.h"
#include "guest/python/retirement.h"

enum { NO_TOOL = -1 };

static PyObject *monitoring, *disable;
static PyInterpreterState *recorded_interpreter;
static long tool = NO_TOOL;

static PyObject *answer(bool wants_more)
{
    PyObject *object = wants_more ? Py_None : disable;
    Py_IncRef(object);
    return object;
}

/* Each of these returns whether it wants the event again from this place. */
static bool enter(PyObject *code, bool resumes)
{
    const PlPyFrame *frame = pl_py_current_frame(PyThreadState_Get());
    if (!frame || pl_py_frame_code(frame) != code) /* Compiled code, such as Cython's, can fire events too. */
        return false;
    PlPyFunction *function = pl_py_function(code, frame);
    if (!function || !function->site || pl_py_is_retired(function))
        return false;
    pl_py_enter(function, frame, pl_py_outer_frame(frame), resumes);
    return true;
}

static bool leave(PyObject *code, bool yields)
{
    const PlPyFrame *frame = pl_py_current_frame(PyThreadState_Get());
    PlPyFunction *function = frame && pl_py_frame_code(frame) == code ? pl_py_function(code, frame) : NULL;
    if (!function || !function->site || (function->is_retired && !function->open_calls))
        return false;
    pl_py_leave(frame, function, yields);
    return true;
}

#define CALLBACK(name, wants_more)                                                                           \
    static PyObject *name(PyObject *self, PyObject *const *arguments, size_t count, PyObject *keywords)      \
    {                                                                                                        \
        (void)self, (void)count, (void)keywords;                                                             \
        PyObject *code = arguments[0];                                                                       \
        return answer(wants_more);                                                                           \
    }

CALLBACK(on_start, enter(code, false))
CALLBACK(on_resume, enter(code, true))
CALLBACK(on_return, leave(code, false))
CALLBACK(on_yield, leave(code, true))
/* These two cannot be switched off. */
CALLBACK(on_throw, enter(code, true) || true)
CALLBACK(on_unwind, leave(code, false) || true)

static struct {
    PyMethodDef method; /* named for its event */
    vectorcallfunc call;
} callbacks[] = {
    { { .ml_name = "PY_START", .ml_flags = METH_FASTCALL }, on_start },
    { { .ml_name = "PY_RESUME", .ml_flags = METH_FASTCALL }, on_resume },
    { { .ml_name = "PY_RETURN", .ml_flags = METH_FASTCALL }, on_return },
    { { .ml_name = "PY_YIELD", .ml_flags = METH_FASTCALL }, on_yield },
    { { .ml_name = "PY_THROW", .ml_flags = METH_FASTCALL }, on_throw },
    { { .ml_name = "PY_UNWIND", .ml_flags = METH_FASTCALL }, on_unwind },
};

/* Takes @result. */
static bool succeeded(PyObject *result)
{
    if (!result)
        PyErr_Clear();
    Py_DecRef(result);
    return result != NULL;
}

static long event_named(const char *name)
{
    PyObject *events = PyObject_GetAttrString(monitoring, "events");
    PyObject *number = events ? PyObject_GetAttrString(events, name) : NULL;
    long event = number ? PyLong_AsLong(number) : 0;
    succeeded(events);
    succeeded(number);
    return event;
}

static void listen(bool is_on)
{
    long events = 0;
    for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++) {
        long event = event_named(callbacks[i].method.ml_name);
        PyObject *callback = is_on ? PyCFunction_NewEx(&callbacks[i].method, NULL, NULL) : NULL;
        /* The usual way into a built-in function counts against the limit of recursion. */
        if (callback)
            ((PyCFunctionObject *)callback)->vectorcall = callbacks[i].call;
        succeeded(PyObject_CallMethod(monitoring, "register_callback", "llO", tool, event,
                                      callback ? callback : Py_None));
        events |= callback ? event : 0;
        Py_DecRef(callback);
    }
    succeeded(PyObject_CallMethod(monitoring, "set_events", "ll", tool, events));
}

/* Those that the documentation sets aside for no kind of tool come first. */
static void join(long unless)
{
    static const long tools[] = { 4, 3, 5 };
    for (size_t i = 0; tool == NO_TOOL && i < sizeof tools / sizeof *tools; i++)
        if (tools[i] != unless &&
            succeeded(PyObject_CallMethod(monitoring, "use_tool_id", "ls", tools[i], "perflaw")))
            tool = tools[i];
    if (tool != NO_TOOL)
        listen(true);
}

/* The program must find every number free. If it asks for ours or about it, we move to another. */
static void step_aside(PyObject *number)
{
    int overflow;
    long wanted = PyLong_Check(number) ? PyLong_AsLongAndOverflow(number, &overflow) : NO_TOOL;
    if (wanted == NO_TOOL || wanted != tool || PyInterpreterState_Get() != recorded_interpreter)
        return;
    listen(false);
    tool = NO_TOOL;
    succeeded(PyObject_CallMethod(monitoring, "free_tool_id", "l", wanted));
    join(wanted);
}

typedef PyObject *(*FastCall)(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
static PyCFunction use_tool_id, get_tool, get_events, free_tool_id, all_events;

static PyObject *our_use_tool_id(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    if (count)
        step_aside(*arguments);
    return ((FastCall)(void (*)(void))use_tool_id)(module, arguments, count);
}

#define STEPPING_ASIDE(original)                                                                             \
    static PyObject *our_##original(PyObject *module, PyObject *number)                                      \
    {                                                                                                        \
        step_aside(number);                                                                                  \
        return original(module, number);                                                                     \
    }

STEPPING_ASIDE(get_tool)
STEPPING_ASIDE(get_events)
STEPPING_ASIDE(free_tool_id)

static PyObject *our_all_events(PyObject *module, PyObject *nothing)
{
    bool is_listening = tool != NO_TOOL && PyInterpreterState_Get() == recorded_interpreter;
    if (is_listening)
        listen(false);
    PyObject *events = all_events(module, nothing);
    if (is_listening && events)
        listen(true);
    return events;
}

static void stand_in(const char *name, int flags, PyCFunction ours, PyCFunction *original)
{
    PyObject *function = PyObject_GetAttrString(monitoring, name);
    PyMethodDef *method =
        function && PyCFunction_Check(function) ? ((PyCFunctionObject *)function)->m_ml : NULL;
    if (method && method->ml_flags == flags && !*original) {
        *original = method->ml_meth;
        method->ml_meth = ours;
    }
    succeeded(function);
}

/* It would pass over the functions that are monitored, and their laws would be of other code. */
static bool compiles_just_in_time(void)
{
    PyObject *jit = PySys_GetObject("_jit"),
             *is_enabled = jit ? PyObject_CallMethod(jit, "is_enabled", NULL) : NULL;
    return succeeded(is_enabled) && is_enabled == Py_True;
}

const char *pl_py_monitoring_start(void)
{
    if (compiles_just_in_time())
        return "this Python's JIT compiler is on; set PYTHON_JIT=0, or add --native";
    recorded_interpreter = PyInterpreterState_Get();
    tool = NO_TOOL;
    monitoring = PySys_GetObject("monitoring");
    disable = monitoring ? PyObject_GetAttrString(monitoring, "DISABLE") : NULL;
    if (disable)
        join(NO_TOOL);
    PyErr_Clear();
    if (tool == NO_TOOL)
        return "other tools have taken all of sys.monitoring; turn one of them off";
    Py_IncRef(monitoring);
    stand_in("use_tool_id", METH_FASTCALL, (PyCFunction)(void (*)(void))our_use_tool_id, &use_tool_id);
    stand_in("get_tool", METH_O, our_get_tool, &get_tool);
    stand_in("get_events", METH_O, our_get_events, &get_events);
    stand_in("free_tool_id", METH_O, our_free_tool_id, &free_tool_id);
    stand_in("_all_events", METH_NOARGS, our_all_events, &all_events);
    return NULL;
}
