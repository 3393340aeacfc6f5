/* registers.h: the state of a thread that ptrace has stopped, and the system call that it was in. */
#pragma once

#include "capture/attach/process.h"

#include <linux/audit.h>
#include <sys/user.h>

#define PL_AUDIT_ARCHITECTURE AUDIT_ARCH_X86_64

enum { PL_RED_ZONE = 128, PL_GENERAL_REGISTERS = 15 };

/* The kernel's own results, from include/linux/errno.h. It acts on them as the thread resumes. */
enum { PL_RESTART = -512, PL_RESTART_UNLESS_HANDLED = -514, PL_RESTART_FROM_BLOCK = -516 };

typedef struct user_regs_struct PlRegisters;

typedef struct {
    pid_t tid;
    PlRegisters registers;
} PlTracee;

/** These move the registers from and to the thread. FALSE if it has been killed. */
gboolean pl_tracee_load(PlTracee *tracee);
gboolean pl_tracee_store(const PlTracee *tracee);

/** It is 0 for a thread that only ever runs in the kernel, as io_uring's do. */
guint64 pl_tracee_pc(const PlTracee *tracee);
void pl_tracee_move(PlTracee *tracee, guint64 pc);
guint64 pl_tracee_sp(const PlTracee *tracee);
guint64 pl_tracee_thread_pointer(const PlTracee *tracee);
/** PL_GENERAL_REGISTERS of them, in no particular order. */
const guint64 *pl_tracee_general_registers(const PlTracee *tracee);

/** The number of the system call that it is in, or -1. */
long pl_tracee_system_call(const PlTracee *tracee);

/** If that call is failing with EINTR, has it begin again unless a signal handler runs first. FALSE if it is
 * one that cannot be repeated. */
gboolean pl_tracee_undo_interruption(PlTracee *tracee);

/** Has an interrupted sleep begin again, rather than go on through restart_syscall(2). */
void pl_tracee_avoid_restart_call(PlTracee *tracee);

/** If the stop has cut short a transfer on a pipe or socket, has the agent's code at @resumed finish it. */
void pl_tracee_finish_transfer(PlTracee *tracee, const PlProcess *process, guint64 resumed);
