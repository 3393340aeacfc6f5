/* SPDX-License-Identifier: MIT
 * faults.h: stands in front of the program's SIGSEGV and SIGBUS handlers, unseen by it. */
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef int (*PlSigaction)(int signal, const struct sigaction *action, struct sigaction *old);

void pl_faults_init(void);
/** Gives the program its own handlers back. */
void pl_faults_step_out(void);

/** Whether a fault in this thread would now be delivered to our handler. */
bool pl_faults_reach_us(void);

/** Does what @original, libc's sigaction, would do without us. */
int pl_faults_sigaction(PlSigaction original, int signal, const struct sigaction *action,
                        struct sigaction *old);
