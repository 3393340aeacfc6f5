/* seccomp.h: whether a thread's seccomp filters would punish it for a system call that attaching adds.
 *
 * A call that merely fails is no obstacle, since the agent copes with that. One that kills, raises SIGSYS or
 * waits for a supervisor is. */
#pragma once

#include <glib.h>
#include <linux/filter.h>
#include <sys/types.h>

/** Whether the filter in @code, of @length instructions, may punish call @number, with any arguments. */
gboolean pl_seccomp_may_punish(const struct sock_filter *code, size_t length, guint32 number);

/** Fails if thread @tid has filters that we could not read, even with it stopped. */
gboolean pl_seccomp_check_readable(pid_t tid, GError **error);

/** Fails if the stopped thread @tid could be punished for what the agent does to record @metrics. Sets
 * @may_restart to whether it may make the call by which the kernel resumes a sleep. */
gboolean pl_seccomp_check(pid_t tid, guint32 metrics, gboolean *may_restart, GError **error);
