/* remote_call.h: has a stopped thread make a call, and then be as it was.
 *
 * The thread's registers and signal mask go on its own stack first, and the code that makes the call also
 * restores them. So if the tracer dies at any point, the thread finishes the call and carries on by itself.
 * That code is written into the spare bytes that end the last page of some object's code. */
#pragma once

#include "capture/attach/x86_64/registers.h"

enum { PL_CALLER_BYTES = 80, PL_REMOTE_ARGUMENTS = 6 };

typedef struct {
    const PlProcess *process;
    PlTracee *tracee;
    guint64 code;        /**< The address of PL_CALLER_BYTES that pl_remote_can_use(). */
    gboolean keeps_code; /**< A signal handler may return into it, from an earlier tracer's call. */
} PlCaller;

/** Whether the bytes at @address are zeros, or what an earlier tracer has left. */
gboolean pl_remote_can_use(const PlProcess *process, guint64 address);

/** Puts a short @text where the next call can read it. Returns its address. */
guint64 pl_remote_text(const PlCaller *caller, const char *text);

/** These return the result, or a negated errno. */
gint64 pl_remote_system_call(const PlCaller *caller, long number,
                             const guint64 arguments[PL_REMOTE_ARGUMENTS]);
/** @function must leave the vector registers alone. It runs on the stack that ends at @stack_top. */
gint64 pl_remote_call(const PlCaller *caller, guint64 function, guint64 stack_top,
                      const guint64 arguments[PL_REMOTE_ARGUMENTS]);

#define PL_ARGUMENTS(...) ((const guint64[PL_REMOTE_ARGUMENTS]){ __VA_ARGS__ })
