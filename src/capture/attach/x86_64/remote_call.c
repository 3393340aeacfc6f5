#include "capture/attach/x86_64/remote_call.h"

#include "capture/attach/traps.h"

#include <errno.h>
#include <linux/rseq.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum { SYSTEM_CALL_SIZE = 2, TRAP_FLAG = 1 << 8, DIRECTION_FLAG = 1 << 10, MOST_TEXT_BYTES = 64 };

#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))
/* The kernel would take the handler away from one of these that came while it was blocked. */
#define FAULTS                                                                                               \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |                    \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

/* In the order in which the code takes it from the stack. */
typedef struct {
    guint64 mask, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, flags, rip;
} SavedState;

/* Calls r11, with the SavedState at rbx. The result is in r9 when the mask is restored. */
__asm__(".pushsection .rodata\n"
        "pl_caller_code:\n"
        "    call *%r11\n"
        "    mov %rax, %r9\n"
        "    mov %rbx, %rsp\n"
        "    mov $" G_STRINGIFY(SYS_rt_sigprocmask) ", %eax\n"
                                                    "    mov $" G_STRINGIFY(
                                                        SIG_SETMASK) ", %edi\n"
                                                                     "    mov %rsp, %rsi\n"
                                                                     "    xor %edx, %edx\n"
                                                                     "    mov $8, %r10d\n"
                                                                     "    syscall\n"
                                                                     "pl_caller_done:\n"
                                                                     "    .irp register, rax, rax, rbx, rcx, "
                                                                     "rdx, rsi, rdi, r8, r9, r10, r11\n"
                                                                     "    pop %\\register\n"
                                                                     "    .endr\n"
                                                                     "    popf\n"
                                                                     "    ret $128\n"
                                                                     "pl_caller_system_call:\n"
                                                                     "    syscall\n"
                                                                     "    ret\n"
                                                                     "    .org pl_caller_code + 80\n"
                                                                     ".popsection");
G_STATIC_ASSERT(PL_RED_ZONE == 128 && PL_CALLER_BYTES == 80);

#pragma GCC visibility push(hidden)
extern const guint8 pl_caller_code[], pl_caller_done[], pl_caller_system_call[];
#pragma GCC visibility pop

static const guint8 no_code[PL_CALLER_BYTES];

static guint64 address_of(const PlCaller *caller, const guint8 *label)
{
    return caller->code + ((guintptr)label - (guintptr)pl_caller_code);
}

gboolean pl_remote_can_use(const PlProcess *process, guint64 address)
{
    guint8 bytes[PL_CALLER_BYTES];
    return pl_process_read(process, address, bytes, sizeof bytes) &&
           (memcmp(bytes, no_code, sizeof bytes) == 0 || memcmp(bytes, pl_caller_code, sizeof bytes) == 0);
}

static guint64 place_of_state(const PlCaller *caller)
{
    return caller->tracee->registers.rsp - PL_RED_ZONE - sizeof(SavedState);
}

guint64 pl_remote_text(const PlCaller *caller, const char *text)
{
    guint64 place = place_of_state(caller) - sizeof(guint64) - MOST_TEXT_BYTES;
    g_assert(strlen(text) < MOST_TEXT_BYTES);
    return pl_process_write(caller->process, place, text, strlen(text) + 1) ? place : 0;
}

/* The kernel aborts a restartable sequence only if the thread is still inside it when it next runs. */
static void abort_restartable_sequence(const PlCaller *caller)
{
    struct __ptrace_rseq_configuration area = { 0 };
    struct rseq_cs section;
    guint64 current = 0;
    ptrace(PTRACE_GET_RSEQ_CONFIGURATION, caller->tracee->tid, sizeof area, &area);
    if (area.rseq_abi_pointer &&
        pl_process_read(caller->process, area.rseq_abi_pointer + offsetof(struct rseq, rseq_cs), &current,
                        sizeof current) &&
        current && pl_process_read(caller->process, current, &section, sizeof section) &&
        pl_tracee_pc(caller->tracee) - section.start_ip < section.post_commit_offset)
        pl_tracee_move(caller->tracee, section.abort_ip);
}

/* A thread that restores itself must also do what the kernel would have, to restart its system call. */
static SavedState state_of(const PlRegisters *now, guint64 mask)
{
    SavedState state = { mask,    now->rax, now->rbx, now->rcx, now->rdx,    now->rsi, now->rdi,
                         now->r8, now->r9,  now->r10, now->r11, now->eflags, now->rip };
    long result = (long)now->orig_rax >= 0 ? (long)now->rax : 0;
    if (result == PL_RESTART_FROM_BLOCK || (result <= PL_RESTART && result >= PL_RESTART_UNLESS_HANDLED)) {
        state.rax = result == PL_RESTART_FROM_BLOCK ? SYS_restart_syscall : now->orig_rax;
        state.rip -= SYSTEM_CALL_SIZE;
    }
    return state;
}

static gboolean is_fault(pid_t tid, int signal)
{
    siginfo_t info;
    return SIGNAL_BIT(signal) & FAULTS && ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) == 0 &&
           info.si_code > 0;
}

/* Leaves the thread stopped, at the end of the call or at a fault in it. */
static gint64 run_to_end(const PlCaller *caller, PlTracee *running)
{
    for (long signal = 0; ptrace(PTRACE_SYSCALL, running->tid, NULL, signal) == 0;) {
        PlTrap trap = pl_trap_await(running->tid, G_MAXINT64);
        signal = trap.signal;
        if (trap.kind == PL_TRAP_EXITED || !pl_tracee_load(running))
            break;
        if (trap.kind == PL_TRAP_SIGNAL && is_fault(running->tid, trap.signal))
            return -EFAULT;
        if (trap.kind == PL_TRAP_SYSTEM_CALL && pl_tracee_pc(running) == address_of(caller, pl_caller_done))
            return (gint64)running->registers.r9;
    }
    return -ESRCH;
}

/* The thread gets back to the kind of stop that it was in, from which the kernel restarts system calls. */
static gboolean restore(const PlCaller *caller, guint64 mask)
{
    pid_t tid = caller->tracee->tid;
    return ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0 && ptrace(PTRACE_CONT, tid, NULL, NULL) == 0 &&
           pl_trap_await(tid, G_MAXINT64).kind != PL_TRAP_EXITED &&
           ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask) == 0 && pl_tracee_store(caller->tracee);
}

/* The thread may have been stopped between a fault of its own and the signal for that. */
static guint64 pending_signals(pid_t tid)
{
    g_autofree char *set = pl_process_status(tid, "SigPnd");
    return set ? g_ascii_strtoull(set, NULL, 16) : 0;
}

/* @running has the arguments in place. One change of registers commits the thread to the call. */
static gint64 call(const PlCaller *caller, PlTracee running)
{
    guint64 mask, blocked = ~FAULTS | pending_signals(running.tid);
    if (ptrace(PTRACE_GETSIGMASK, running.tid, sizeof mask, &mask) != 0)
        return -errno;
    abort_restartable_sequence(caller);
    SavedState state = state_of(&caller->tracee->registers, mask);
    running.registers.rbx = place_of_state(caller);
    running.registers.rip = caller->code;
    running.registers.orig_rax = -1;
    running.registers.eflags &= ~(guint64)(TRAP_FLAG | DIRECTION_FLAG);
    if (!pl_process_write(caller->process, running.registers.rbx, &state, sizeof state) ||
        !pl_process_write(caller->process, caller->code, pl_caller_code, PL_CALLER_BYTES))
        return -EIO;
    if (!pl_tracee_store(&running))
        return -ESRCH;
    ptrace(PTRACE_SETSIGMASK, running.tid, sizeof mask, &(guint64){ mask | blocked });
    gint64 result = run_to_end(caller, &running);
    if (!restore(caller, mask))
        return -ESRCH;
    if (!caller->keeps_code)
        pl_process_write(caller->process, caller->code, no_code, sizeof no_code);
    return result;
}

static PlTracee with_arguments(const PlCaller *caller, const guint64 arguments[PL_REMOTE_ARGUMENTS])
{
    PlTracee running = *caller->tracee;
    running.registers.rdi = arguments[0];
    running.registers.rsi = arguments[1];
    running.registers.rdx = arguments[2];
    running.registers.rcx = running.registers.r10 = arguments[3];
    running.registers.r8 = arguments[4];
    running.registers.r9 = arguments[5];
    return running;
}

gint64 pl_remote_system_call(const PlCaller *caller, long number,
                             const guint64 arguments[PL_REMOTE_ARGUMENTS])
{
    PlTracee running = with_arguments(caller, arguments);
    running.registers.rax = number;
    running.registers.r11 = address_of(caller, pl_caller_system_call);
    running.registers.rsp = place_of_state(caller);
    return call(caller, running);
}

gint64 pl_remote_call(const PlCaller *caller, guint64 function, guint64 stack_top,
                      const guint64 arguments[PL_REMOTE_ARGUMENTS])
{
    PlTracee running = with_arguments(caller, arguments);
    running.registers.r11 = function;
    running.registers.rsp = stack_top;
    return call(caller, running);
}
