/* SPDX-License-Identifier: MIT */
#include "guest/python/frame_hook.h"

#include "guest/python/agent.h"
#include "guest/python/bytecode.h"
#include "guest/python/calls.h"
#include "guest/python/hand_over.h"
#include "guest/python/retirement.h"

#include <dlfcn.h>
#include <pthread.h>

enum { FRAME_OWNER = 69, OWNED_BY_GENERATOR = 1, STACK_SHARE = 8 };

typedef PyObject *(*Evaluator)(PyThreadState *thread, PlPyFrame *frame, int throws);

static Evaluator usual;
static Evaluator (*get_evaluator)(PyInterpreterState *interpreter);
static void (*set_evaluator)(PyInterpreterState *interpreter, Evaluator evaluator);
static __thread uintptr_t stack_limit = UINTPTR_MAX;

static PyObject *evaluate(PyThreadState *thread, PlPyFrame *frame, int throws);

__attribute__((cold, noinline)) static bool is_deep(uintptr_t address)
{
    pthread_attr_t attributes;
    int errno_before = errno;
    if (stack_limit == UINTPTR_MAX && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *lowest;
        size_t size;
        pthread_attr_getstack(&attributes, &lowest, &size);
        pthread_attr_destroy(&attributes);
        stack_limit = (uintptr_t)lowest + size - size / STACK_SHARE;
    }
    errno = errno_before;
    return address < stack_limit;
}

/* Left to itself, the interpreter goes from one Python function to the next without using the C stack. So a
 * deep recursion goes on unrecorded, before it has taken much of that. */
static PyObject *go_deeper(PyThreadState *thread, PlPyFrame *frame, int throws, const PlPyFunction *function)
{
    uintptr_t address = (uintptr_t)__builtin_frame_address(0);
    if (address >= stack_limit || !is_deep(address))
        return usual(thread, frame, throws);
    if (function && function->site)
        pl_agent.miss_calls(function->site, false);
    PyInterpreterState *interpreter = PyInterpreterState_Get();
    set_evaluator(interpreter, usual);
    PyObject *result = usual(thread, frame, throws);
    if (get_evaluator(interpreter) == usual)
        set_evaluator(interpreter, evaluate);
    return result;
}

static PyObject *evaluate(PyThreadState *thread, PlPyFrame *frame, int throws)
{
    PyObject *code = pl_py_frame_code(frame);
    PlPyFunction *function = pl_py_function(code, frame);
    bool is_generator = PL_AT(char, frame, FRAME_OWNER) == OWNED_BY_GENERATOR;
    PlPyFrame *outer = pl_py_current_frame(thread);
    if (!is_generator)
        pl_py_hand_over(outer, frame);
    /* The call of a generator's function only makes the generator. */
    bool only_makes =
        !is_generator && pl_py_code_flags(code) & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR);
    /* A retired function stays on the stack, for the samples' sake. */
    if (!function || !function->site || only_makes || (pl_py_is_retired(function) && !pl_agent.sample))
        return go_deeper(thread, frame, throws, function);
    pl_py_enter(function, frame, outer,
                is_generator && (throws || pl_py_last_instruction(frame)->opcode != PL_OP_RETURN_GENERATOR));
    PyObject *result = go_deeper(thread, frame, throws, function);
    pl_py_leave(frame, function,
                result && is_generator && pl_py_last_instruction(frame)->opcode == PL_OP_YIELD_VALUE);
    return result;
}

const char *pl_py_frame_hook_start(void)
{
    usual = dlsym(RTLD_DEFAULT, "_PyEval_EvalFrameDefault");
    get_evaluator = dlsym(RTLD_DEFAULT, "_PyInterpreterState_GetEvalFrameFunc");
    set_evaluator = dlsym(RTLD_DEFAULT, "_PyInterpreterState_SetEvalFrameFunc");
    if (!usual || !get_evaluator || !set_evaluator || get_evaluator(PyInterpreterState_Get()) != usual)
        return "a debugger or a compiler evaluates this Python's frames; turn that off, or use Python 3.12 "
               "or later";
    set_evaluator(PyInterpreterState_Get(), evaluate);
    return NULL;
}
