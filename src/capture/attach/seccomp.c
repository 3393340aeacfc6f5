#include "capture/attach/seccomp.h"

#include "base/error.h"
#include "capture/attach/process.h"
#include "capture/attach/rights.h"
#include "capture/attach/x86_64/registers.h"
#include "guest/wire/metric.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name) #name, SYS_##name, 0

/* All that the recorder has the process call, and that an attached agent calls. */
static const struct {
    const char *name;
    guint32 number;
    guint32 metrics; /* It is only made for these, unless that is 0. */
} calls[] = {
    { CALL(memfd_create) },
    { CALL(close) },
    { CALL(mmap) },
    { CALL(munmap) },
    { CALL(mremap) },
    { CALL(mprotect) },
    { CALL(madvise) },
    { CALL(munlock) },
    { CALL(msync) },
    { CALL(process_vm_readv) },
    { CALL(rt_sigprocmask) },
    { CALL(sigaltstack) },
    { CALL(futex) },
    { CALL(get_robust_list) },
    { CALL(getpid) },
    { CALL(gettid) },
    { CALL(clock_gettime) },
    { CALL(prctl) },
    { CALL(stat) },
    { CALL(getcwd) },
    { CALL(readlink) },
    { CALL(tgkill) },
    { CALL(rt_sigaction) },
    { CALL(rt_sigreturn) },
    { "getrusage", SYS_getrusage, PL_USAGE_METRICS },
    { "perf_event_open", SYS_perf_event_open,
      PL_METRIC_BIT(PL_METRIC_INSTRUCTIONS) | PL_METRIC_BIT(PL_METRIC_CYCLES) },
};

/* What is known of the accumulator before an instruction. */
typedef struct {
    enum { UNREACHED, KNOWN, UNKNOWN } kind;
    guint32 value;
} Accumulator;

static void flow_to(Accumulator *states, size_t length, size_t position, Accumulator state)
{
    if (position >= length)
        return;
    Accumulator *there = &states[position];
    if (there->kind == UNREACHED)
        *there = state;
    else if (state.kind != KNOWN || state.value != there->value)
        there->kind = UNKNOWN;
}

static Accumulator after(const struct sock_filter *instruction, Accumulator state, guint32 number)
{
    gboolean is_load = instruction->code == (BPF_LD | BPF_W | BPF_ABS);
    if (is_load && instruction->k == offsetof(struct seccomp_data, nr))
        return (Accumulator){ KNOWN, number };
    if (is_load && instruction->k == offsetof(struct seccomp_data, arch))
        return (Accumulator){ KNOWN, PL_AUDIT_ARCHITECTURE };
    if (instruction->code == (BPF_ALU | BPF_AND | BPF_K))
        return (Accumulator){ state.kind, state.value & instruction->k };
    return (Accumulator){ .kind = UNKNOWN };
}

static gboolean holds(const struct sock_filter *jump, guint32 value)
{
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ:
        return value == jump->k;
    case BPF_JGT:
        return value > jump->k;
    case BPF_JGE:
        return value >= jump->k;
    default:
        return (value & jump->k) != 0;
    }
}

static gboolean is_harmless(const struct sock_filter *verdict)
{
    guint32 action = verdict->k & SECCOMP_RET_ACTION_FULL;
    /* An errno of 0 would pass for success. */
    return BPF_RVAL(verdict->code) == BPF_K &&
           (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
            (action == SECCOMP_RET_ERRNO && verdict->k & SECCOMP_RET_DATA));
}

/* Constant propagation. Jumps only go forward, so one pass does. */
gboolean pl_seccomp_may_punish(const struct sock_filter *code, size_t length, guint32 number)
{
    g_autofree Accumulator *states = g_new0(Accumulator, length);
    flow_to(states, length, 0, (Accumulator){ KNOWN, 0 });
    for (size_t i = 0; i < length; i++) {
        const struct sock_filter *instruction = &code[i];
        Accumulator state = states[i];
        if (state.kind == UNREACHED)
            continue;
        if (BPF_CLASS(instruction->code) == BPF_RET) {
            if (!is_harmless(instruction))
                return TRUE;
        } else if (BPF_CLASS(instruction->code) != BPF_JMP) {
            flow_to(states, length, i + 1, after(instruction, state, number));
        } else if (BPF_OP(instruction->code) == BPF_JA) {
            flow_to(states, length, i + 1 + instruction->k, state);
        } else {
            gboolean is_open = state.kind == UNKNOWN || BPF_SRC(instruction->code) == BPF_X;
            if (is_open || holds(instruction, state.value))
                flow_to(states, length, i + 1 + instruction->jt, state);
            if (is_open || !holds(instruction, state.value))
                flow_to(states, length, i + 1 + instruction->jf, state);
        }
    }
    return FALSE;
}

static char *control_groups_of(pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cgroup", tid);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* In a container, nobody can read the filter that all its processes have. But an agent that is loaded at the
 * start runs under that one too. */
static gboolean has_our_filters(pid_t tid)
{
    guint64 count = pl_process_status_number(getpid(), "Seccomp_filters");
    if (!count || count != pl_process_status_number(tid, "Seccomp_filters"))
        return FALSE;
    g_autofree char *ours = control_groups_of(getpid()), *theirs = control_groups_of(tid);
    return g_strcmp0(ours, theirs) == 0;
}

static gboolean has_own_restrictions(pid_t tid)
{
    return pl_process_status_number(tid, "Seccomp") != SECCOMP_MODE_DISABLED && !has_our_filters(tid);
}

static gboolean fail_to_read(GError **error)
{
    return pl_fail(error,
                   "it runs under a seccomp filter, which might kill it for a system call of the agent's, "
                   "and only root can read that; run perflaw with sudo, outside any container");
}

gboolean pl_seccomp_check_readable(pid_t tid, GError **error)
{
    if (!has_own_restrictions(tid))
        return TRUE;
    if (pl_process_status_number(tid, "Seccomp") == SECCOMP_MODE_STRICT)
        return pl_fail(
            error,
            "it is in seccomp's strict mode, where the agent cannot work; start it under perflaw instead");
    return (pl_has_capability(CAP_SYS_ADMIN) && !pl_process_status_number(getpid(), "Seccomp")) ||
           fail_to_read(error);
}

static const char *first_punished(const struct sock_filter *code, size_t length, guint32 metrics)
{
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if ((!calls[i].metrics || calls[i].metrics & metrics) &&
            pl_seccomp_may_punish(code, length, calls[i].number))
            return calls[i].name;
    return NULL;
}

gboolean pl_seccomp_check(pid_t tid, guint32 metrics, gboolean *may_restart, GError **error)
{
    *may_restart = TRUE;
    if (!has_own_restrictions(tid))
        return TRUE;
    g_autofree struct sock_filter *code = g_new(struct sock_filter, BPF_MAXINSNS);
    const char *punished = NULL;
    for (long index = 0, length; (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, code)) > 0;
         index++) {
        punished = punished ? punished : first_punished(code, length, metrics);
        *may_restart &= !pl_seccomp_may_punish(code, length, SYS_restart_syscall);
    }
    if (errno != ENOENT)
        return *may_restart = fail_to_read(error);
    return !punished ||
           pl_fail(error,
                   "its seccomp filter would kill it for calling %s, which the agent needs; allow that "
                   "call (in systemd, with SystemCallFilter=), or start the program under perflaw",
                   punished);
}
