#include "capture/attach/rights.h"
#include "capture/attach/seccomp.h"
#include "capture/attach/x86_64/registers.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF(test, value, then, otherwise) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, then, otherwise)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

static void test_filter(void)
{
    const struct sock_filter code[] = {
        LOAD(arch),
        IF(BPF_JEQ, AUDIT_ARCH_X86_64, 1, 0),
        RETURN(SECCOMP_RET_KILL_PROCESS),
        LOAD(nr),
        IF(BPF_JGE, 100, 0, 1),
        RETURN(SECCOMP_RET_TRAP),
        IF(BPF_JEQ, 1, 0, 1),
        RETURN(SECCOMP_RET_ERRNO | EPERM),
        IF(BPF_JEQ, 2, 0, 1),
        RETURN(SECCOMP_RET_ERRNO),
        IF(BPF_JEQ, 3, 0, 1),
        RETURN(SECCOMP_RET_USER_NOTIF),
        IF(BPF_JEQ, 4, 0, 3),
        LOAD(args[2]),
        IF(BPF_JSET, 4, 0, 1),
        RETURN(SECCOMP_RET_KILL_THREAD),
        RETURN(SECCOMP_RET_ALLOW),
    };
    const guint32 harmless[] = { 0, 1, 5, 99 }, punished[] = { 2, 3, 4, 100 };
    for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++) {
        g_assert_false(pl_seccomp_may_punish(code, G_N_ELEMENTS(code), harmless[i]));
        g_assert_true(pl_seccomp_may_punish(code, G_N_ELEMENTS(code), punished[i]));
    }
}

static void expect(PlTraceRights rights, const char *words)
{
    g_autofree char *text = pl_trace_rights_explain(&rights);
    if (!strstr(text, words))
        g_error("'%s' lacks '%s'", text, words);
}

#define OWN .user = getuid(), .is_same_user = TRUE, .is_same_group = TRUE

static void test_refusals(void)
{
    expect((PlTraceRights){ OWN, .is_dumpable = TRUE, .yama_scope = 1 },
           "ptrace_scope is 1); run perflaw with sudo");
    expect((PlTraceRights){ OWN, .is_dumpable = TRUE, .yama_scope = 2 }, "only root");
    expect((PlTraceRights){ .may_trace_all = TRUE, .yama_scope = 3 }, "until the next boot");
    expect((PlTraceRights){ .may_trace_all = TRUE, .yama_scope = 2 }, "security module");
    expect((PlTraceRights){ .user = getuid() + 1, .yama_scope = 1 }, "another user");
    expect((PlTraceRights){ OWN }, "PR_SET_DUMPABLE");
    expect((PlTraceRights){ OWN, .is_dumpable = TRUE, .is_filtered = TRUE }, "seccomp");
    expect((PlTraceRights){ .tracer = getpid(), .yama_scope = 1 }, "traced by test_attach");
}

/* Where a thread goes on that has written one byte of ten, or seems to have, with @code at its address. */
static guint64 pc_after_write(const char *code, guint64 resumed)
{
    PlProcess process;
    int ends[2];
    guint64 stack[64];
    g_assert_true(pl_process_open(&process, getpid()) && pipe(ends) == 0);
    PlTracee tracee = { getpid(),
                        { .orig_rax = SYS_write,
                          .rax = 1,
                          .rdi = ends[1],
                          .rdx = 10,
                          .rip = (guint64)code,
                          .rsp = (guint64)(stack + G_N_ELEMENTS(stack)) } };
    pl_tracee_finish_transfer(&tracee, &process, resumed);
    pl_process_close(&process);
    close(ends[0]);
    close(ends[1]);
    return pl_tracee_pc(&tracee);
}

static void test_restart_is_no_short_write(void)
{
    const char *at_call = "\x0f\x05\x90\xc3", *after_call = at_call + 2;
    g_assert_cmpuint(pc_after_write(after_call, 4096), ==, 4096);
    g_assert_cmpuint(pc_after_write(at_call, 4096), ==, (guint64)at_call);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/attach/filter", test_filter);
    g_test_add_func("/attach/refusals", test_refusals);
    g_test_add_func("/attach/restart-is-no-short-write", test_restart_is_no_short_write);
    return g_test_run();
}
