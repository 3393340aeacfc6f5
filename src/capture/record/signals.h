/* signals.h: the signals that the recorder gets. Each must reach the command once, as if it ran alone. */
#pragma once

#include "capture/record/signal_sentinel.h"

#include <signal.h>

typedef struct {
    PlSentinel sentinel;
    guint interruptions;      /**< Signals that ask to end, from the terminal too. */
    guint sent_interruptions; /**< Those that a process sent, counted when they have been dealt with. */
    gint64 due[NSIG];         /**< By signal: when to deal with it, or 0. */
} PlRelay;

/** Takes the signals that would end or upset the recorder. The command gets them back as they were. */
void pl_signals_take(void);
void pl_signals_return(void);

/** Passes on to @command, unless that is 0, the signals that did not reach it by themselves. */
void pl_signals_relay(PlRelay *relay, pid_t command);

/** Whether a signal has asked us to end, when there is no command to pass it on to. */
gboolean pl_signals_interrupt(PlRelay *relay);
