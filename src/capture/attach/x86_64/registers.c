#include "capture/attach/x86_64/registers.h"

#include "guest/wire/x86_64.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

enum { SYSTEM_CALL = 0x050f };

/* Those of signal(7) that fail with EINTR after any stop, and their like. They have then done nothing. Most
 * are here for sockets with a timeout. */
static const long repeatable[] = {
    SYS_epoll_wait, SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,
    SYS_semtimedop, SYS_io_getevents, SYS_io_uring_enter, SYS_accept,          SYS_accept4,
    SYS_connect,    SYS_read,         SYS_readv,          SYS_preadv2,         SYS_recvfrom,
    SYS_recvmsg,    SYS_recvmmsg,     SYS_write,          SYS_writev,          SYS_pwritev2,
    SYS_sendto,     SYS_sendmsg,      SYS_sendmmsg,       SYS_sendfile,        SYS_splice,
};

gboolean pl_tracee_load(PlTracee *tracee)
{
    return ptrace(PTRACE_GETREGS, tracee->tid, NULL, &tracee->registers) == 0;
}

gboolean pl_tracee_store(const PlTracee *tracee)
{
    return ptrace(PTRACE_SETREGS, tracee->tid, NULL, &tracee->registers) == 0;
}

guint64 pl_tracee_pc(const PlTracee *tracee)
{
    return tracee->registers.rip;
}

void pl_tracee_move(PlTracee *tracee, guint64 pc)
{
    tracee->registers.rip = pc;
    pl_tracee_store(tracee);
}

guint64 pl_tracee_sp(const PlTracee *tracee)
{
    return tracee->registers.rsp;
}

guint64 pl_tracee_thread_pointer(const PlTracee *tracee)
{
    return tracee->registers.fs_base;
}

const guint64 *pl_tracee_general_registers(const PlTracee *tracee)
{
    G_STATIC_ASSERT(offsetof(PlRegisters, orig_rax) == PL_GENERAL_REGISTERS * sizeof(guint64));
    return (const guint64 *)&tracee->registers;
}

long pl_tracee_system_call(const PlTracee *tracee)
{
    return (long)tracee->registers.orig_rax;
}

static gboolean is_returning(const PlTracee *tracee, long result)
{
    return pl_tracee_system_call(tracee) >= 0 && (long)tracee->registers.rax == result;
}

static void restart(PlTracee *tracee)
{
    tracee->registers.rax = (guint64)PL_RESTART_UNLESS_HANDLED;
    pl_tracee_store(tracee);
}

gboolean pl_tracee_undo_interruption(PlTracee *tracee)
{
    if (!is_returning(tracee, -EINTR))
        return TRUE;
    for (size_t i = 0; i < G_N_ELEMENTS(repeatable); i++) {
        if (repeatable[i] == pl_tracee_system_call(tracee)) {
            restart(tracee);
            return TRUE;
        }
    }
    return FALSE;
}

void pl_tracee_avoid_restart_call(PlTracee *tracee)
{
    if (is_returning(tracee, PL_RESTART_FROM_BLOCK))
        restart(tracee);
}

static gboolean is_short_transfer(const PlTracee *tracee)
{
    const PlRegisters *registers = &tracee->registers;
    long call = pl_tracee_system_call(tracee);
    gboolean waits_for_all = (registers->r10 & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT)) == MSG_WAITALL;
    return (call == SYS_write || call == SYS_sendto || (call == SYS_recvfrom && waits_for_all)) &&
           (long)registers->rax > 0 && registers->rax < registers->rdx;
}

/* To restart a call, the kernel moves the thread back to it, with the call's number in place of a result. The
 * thread may be stopped again before it has left the kernel. */
static gboolean is_restarting(const PlTracee *tracee, const PlProcess *process)
{
    guint16 instruction;
    return tracee->registers.rax == tracee->registers.orig_rax &&
           (!pl_process_read(process, pl_tracee_pc(tracee), &instruction, sizeof instruction) ||
            instruction == SYSTEM_CALL);
}

/* A short datagram is whole, and the next is not its rest. */
static gboolean is_stream(pid_t tid, int descriptor, gboolean is_received)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, descriptor);
    char protocol[32] = "";
    struct stat file;
    if (!is_received)
        return stat(path, &file) == 0 && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode));
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return g_str_has_prefix(protocol, "TCP") || g_str_equal(protocol, "UNIX-STREAM");
}

/* It resumes as if the call for the rest had been interrupted, so a signal that is due still ends the wait.
 */
void pl_tracee_finish_transfer(PlTracee *tracee, const PlProcess *process, guint64 resumed)
{
    PlRegisters *registers = &tracee->registers;
    if (!is_short_transfer(tracee) || is_restarting(tracee, process) ||
        !is_stream(tracee->tid, (int)registers->rdi, pl_tracee_system_call(tracee) == SYS_recvfrom))
        return;
    PlTransferFrame frame = { registers->rax, registers->rsi, registers->rdx, registers->eflags,
                              registers->rip };
    guint64 place = registers->rsp - PL_RED_ZONE - sizeof frame;
    if (!pl_process_write(process, place, &frame, sizeof frame))
        return;
    registers->rsp = place;
    registers->rsi += frame.bytes_moved;
    registers->rdx -= frame.bytes_moved;
    registers->rip = resumed;
    restart(tracee);
}
