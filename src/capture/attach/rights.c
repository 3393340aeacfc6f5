#include "capture/attach/rights.h"

#include "base/error.h"
#include "capture/attach/process.h"

#include <linux/capability.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { YAMA_DESCENDANTS = 1, YAMA_ADMINISTRATORS = 2, YAMA_NOBODY = 3 };

#define WITH_RIGHTS "run perflaw with sudo or, in a container, with --cap-add SYS_PTRACE"

gboolean pl_has_capability(int capability)
{
    g_autofree char *set = pl_process_status(getpid(), "CapEff");
    return set && g_ascii_strtoull(set, NULL, 16) >> capability & 1;
}

/* The real, the effective and the saved one must all be ours. */
static gboolean has_only_id(pid_t pid, const char *field, unsigned own)
{
    g_autofree char *text = pl_process_status(pid, field);
    unsigned real, effective, saved;
    return text && sscanf(text, "%u %u %u", &real, &effective, &saved) == 3 && real == own &&
           effective == own && saved == own;
}

static pid_t tracer_of(pid_t pid)
{
    g_autoptr(GArray) tids = pl_process_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        pid_t tracer = (pid_t)pl_process_status_number(g_array_index(tids, pid_t, i), "TracerPid");
        if (tracer && tracer != getpid())
            return tracer;
    }
    return 0;
}

PlTraceRights pl_trace_rights_of(pid_t pid)
{
    g_autofree char *scope = NULL, *memory = pl_process_file(pid, "mem");
    g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &scope, NULL, NULL);
    struct stat file = { 0 };
    stat(memory, &file); /* It is root's if the process may not be dumped. */
    return (PlTraceRights){ .pid = pid,
                            .tracer = tracer_of(pid),
                            .user = pl_process_status_number(pid, "Uid"),
                            .is_same_user = has_only_id(pid, "Uid", getuid()),
                            .is_same_group = has_only_id(pid, "Gid", getgid()),
                            .is_dumpable = file.st_uid == getuid(),
                            .may_trace_all = pl_has_capability(CAP_SYS_PTRACE),
                            .is_filtered = pl_process_status_number(getpid(), "Seccomp") != 0,
                            .yama_scope = scope ? (int)g_ascii_strtoll(scope, NULL, 10) : 0 };
}

static char *explain_tracer(pid_t tracer)
{
    g_auto(GStrv) command = pl_process_command(tracer);
    g_autofree char *name = g_filename_display_basename(*command);
    return g_strdup_printf(
        "it is being traced by %s (process %d), and can have only one tracer; detach that first", name,
        tracer);
}

static char *explain_user(uid_t user)
{
    const struct passwd *entry = getpwuid(user);
    g_autofree char *name = entry ? g_strdup(entry->pw_name) : g_strdup_printf("%u", user);
    return g_strdup_printf("it belongs to another user, %s; " WITH_RIGHTS, name);
}

char *pl_trace_rights_explain(const PlTraceRights *rights)
{
    if (rights->tracer)
        return explain_tracer(rights->tracer);
    if (rights->yama_scope >= YAMA_NOBODY)
        return g_strdup(
            "Yama forbids all debugging until the next boot (kernel.yama.ptrace_scope is 3); start the "
            "program under perflaw instead");
    if (!rights->may_trace_all) {
        if (!rights->is_same_user && rights->user != getuid())
            return explain_user(rights->user);
        if (!rights->is_same_user || !rights->is_same_group || !rights->is_dumpable)
            return g_strdup("it has changed its user or group, or has forbidden debugging with "
                            "PR_SET_DUMPABLE; " WITH_RIGHTS);
        if (rights->yama_scope)
            return g_strdup_printf(
                "Yama lets only %s debug it (kernel.yama.ptrace_scope is %d); " WITH_RIGHTS,
                rights->yama_scope == YAMA_DESCENDANTS ? "its ancestors and root" : "root",
                rights->yama_scope);
    }
    if (rights->is_filtered)
        return g_strdup(
            "perflaw runs under a seccomp filter, which may forbid ptrace; run it outside that or, in a "
            "container, with --cap-add SYS_PTRACE");
    return g_strdup(
        rights->may_trace_all
            ? "a security module such as AppArmor or SELinux forbids it; see the audit log, or start the "
              "program under perflaw"
            : "it has capabilities that perflaw lacks, or a security module forbids it; " WITH_RIGHTS);
}

gboolean pl_trace_rights_fail(pid_t pid, GError **error)
{
    g_autoptr(GArray) tids = pl_process_threads(pid);
    if (tids->len <= 1 && pl_process_thread_has_exited(pid))
        return pl_fail(error, "it has ended");
    PlTraceRights rights = pl_trace_rights_of(pid);
    g_autofree char *text = pl_trace_rights_explain(&rights);
    return pl_fail(error, "%s", text);
}
