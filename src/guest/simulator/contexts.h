/* contexts.h: tells the program's stacks apart: those of threads, signal handlers, coroutines and goroutines.
 *
 * Each has its own shadow stack and counts, so a call is not charged for what runs while it is suspended. A
 * stack is known only by the addresses between its stack pointer and its outermost frame. */
#pragma once

#include "guest/simulator/x86_64/guest_state.h"

void pl_contexts_init(void);

/** The translated code of @thread is about to run, or has stopped. The second may be repeated. */
void pl_contexts_resume(ThreadId thread);
void pl_contexts_suspend(ThreadId thread);

/* Translated code calls these three: at the start of a function, when a return or a jump finds the stack
 * pointer above the top frame, and when the stack pointer is set to a value of unknown origin. */
void pl_on_entry(PlGuestState *state, uint64_t site);
void pl_on_return(PlGuestState *state);
void pl_on_stack_switch(PlGuestState *state, Addr to);

/* The rest are for when none is running. */

/** All that the process has run. */
uint64_t pl_contexts_instructions(void);
/** Shows the recorder the counts so far, with those of the calls that are under way. */
void pl_contexts_publish(void);
/** Ends those calls first, as the process is ending. */
void pl_contexts_finish(void);
/** Starts from nothing, in a child that was forked just after pl_contexts_publish(). */
void pl_contexts_restart(void);
