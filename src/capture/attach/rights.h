/* rights.h: says why the kernel will not let us debug a process, and what would. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/** What ptrace(2) goes by. */
typedef struct {
    pid_t pid, tracer;
    uid_t user;
    gboolean is_same_user, is_same_group, is_dumpable;
    gboolean may_trace_all, is_filtered; /**< We have CAP_SYS_PTRACE; we are under seccomp. */
    int yama_scope;
} PlTraceRights;

PlTraceRights pl_trace_rights_of(pid_t pid);

/** The cause of a refusal under @rights, and its fix. */
char *pl_trace_rights_explain(const PlTraceRights *rights);

/** Sets @error to that for process @pid, or to say that it has ended. Returns FALSE. */
gboolean pl_trace_rights_fail(pid_t pid, GError **error);

/** Whether this process has the @capability. */
gboolean pl_has_capability(int capability);
