/* executions.h: tells which run each sampled process belongs to. The kernel reports every `exec`, but only
 * programs that load the agent begin a run, so the two lists are matched by process, program and order. */
#pragma once

#include <glib.h>

typedef struct PlExecutions PlExecutions;

PlExecutions *pl_executions_new(void);
void pl_executions_free(PlExecutions *executions);

/** The kernel says that process @pid has executed the file at @path. Returns a number for that, from 1. */
guint pl_executions_add(PlExecutions *executions, guint32 pid, const char *path);

/** The agent says so too. Another thread may call this, before or after the other. */
void pl_executions_add_run(PlExecutions *executions, guint32 pid, const char *path, guint32 run);

/** The run of execution @number, or 0. */
guint32 pl_executions_run(const PlExecutions *executions, guint number);

/** Copies execution @number, which may be 0, from @earlier. Returns its number in @executions. */
guint pl_executions_carry_over(PlExecutions *executions, const PlExecutions *earlier, guint number);
