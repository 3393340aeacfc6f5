/* SPDX-License-Identifier: MIT */
#include "guest/agent/faults.h"

#include "guest/agent/epoch.h"
#include "guest/agent/objects.h"
#include "guest/agent/session.h"

/* The kernel's flag for an action that brings its own way back; libc's headers hide it. */
#define HAS_RESTORER 0x04000000UL

/* What the program believes to be installed, for SIGSEGV and SIGBUS. */
static PlAction believed[2];

static PlAction *belief(int signal)
{
    return &believed[signal == SIGBUS];
}

static void swap_action(int signal, const PlAction *action, PlAction *old)
{
    pl_syscall(SYS_rt_sigaction, signal, action, old, sizeof action->mask);
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
    pl_epoch_advance();
    bool was_sent = info->si_code <= 0;
    if (!was_sent && pl_cpu_skip_load(context))
        return;

    PlAction *action = belief(signal);
    void (*handler)(int, siginfo_t *, void *) = (void (*)(int, siginfo_t *, void *))action->handler;
    if (!handler) {
        /* Die as the program would have: a fault comes again by itself, and a sent signal is sent again. */
        swap_action(signal, action, NULL);
        if (was_sent)
            pl_syscall(SYS_rt_tgsigqueueinfo, pl_syscall(SYS_getpid), pl_syscall(SYS_gettid), signal, info);
        return;
    }
    if (action->flags & SA_RESETHAND)
        action->handler = (uint64_t)SIG_DFL;
    /* A handler may look the faulting instruction up, or step over it, so it must see the original. */
    uint64_t *pc = pl_cpu_program_counter(context);
    const PlCopy *copy = pl_objects_leave_copy(pc);
    if (!copy) {
        handler(signal, info, context); /* As a tail call, this leaves no frame of ours. */
        return;
    }
    handler(signal, info, context);
    pl_objects_return_to_copy(copy, pc);
}

/* Takes over the installed action, keeping its mask and its choice of stack. */
static void step_in(int signal)
{
    PlAction action = { 0 };
    swap_action(signal, NULL, &action);
    /* An ignored signal must stay ignored across exec, which a handler would not. */
    if (action.handler == (uint64_t)on_fault || action.handler == (uint64_t)SIG_IGN)
        return;
    *belief(signal) = action;
    action.handler = (uint64_t)on_fault;
    action.flags = (action.flags | SA_SIGINFO) & ~(uint64_t)(unsigned)SA_RESETHAND;
    if (!(action.flags & HAS_RESTORER)) {
        action.flags |= HAS_RESTORER;
        action.restorer = (uint64_t)pl_return_from_signal;
    }
    swap_action(signal, &action, NULL);
}

void pl_faults_init(void)
{
    step_in(SIGSEGV);
    step_in(SIGBUS);
}

static bool is_ours(int signal)
{
    PlAction action = { 0 };
    swap_action(signal, NULL, &action);
    return action.handler == (uint64_t)on_fault;
}

void pl_faults_step_out(void)
{
    if (is_ours(SIGSEGV))
        swap_action(SIGSEGV, belief(SIGSEGV), NULL);
    if (is_ours(SIGBUS))
        swap_action(SIGBUS, belief(SIGBUS), NULL);
}

bool pl_faults_reach_us(void)
{
    uint64_t blocked = UINT64_MAX;
    pl_syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked);
    return !(blocked & (PL_SIGNAL_BIT(SIGSEGV) | PL_SIGNAL_BIT(SIGBUS))) && is_ours(SIGSEGV) &&
           is_ours(SIGBUS);
}

int pl_faults_sigaction(PlSigaction original, int signal, const struct sigaction *action,
                        struct sigaction *old)
{
    int result = original(signal, action, old);
    if (result != 0)
        return result;
    if (old && old->sa_sigaction == on_fault) {
        old->sa_handler = (void (*)(int))belief(signal)->handler;
        old->sa_flags = (int)belief(signal)->flags;
        old->sa_restorer = (void (*)(void))belief(signal)->restorer;
    }
    if (action) {
        bool is_leaving = pl_settings.is_attached && !pl_session_is_live();
        if (!pl_sandbox && !is_leaving && !pl_in_borrowed_memory())
            step_in(signal);
        pl_epoch_advance();
    }
    return result;
}
