/* child.h: starts the command, and follows it and its descendants to their end. */
#pragma once

#include "capture/record/signals.h"

#include <sys/resource.h>

typedef struct {
    pid_t pid;
    gint64 queued_ns; /**< How long its first thread waited for a processor, once it has ended. */
    int status;       /**< As a shell reports it; valid once @has_ended. */
    gboolean has_ended, has_descendants;
    PlRelay relay;
} PlChild;

/** The agent's path in a form that LD_PRELOAD can take. */
char *pl_child_agent_path(GError **error);

/** Whether the program at @path runs with rights that its user lacks. */
gboolean pl_child_gains_rights(const char *path);

/** Why @command cannot load the agent, or NULL. Sets @is_foreign if it is not even worth running. */
char *pl_child_obstacle(const char *command, gboolean *is_foreign);

/** Ours, with what makes a program load the agent and join the recording called @session. */
GStrv pl_child_environment(const char *agent_path, const char *session);

/** Raises our limit on open files. Returns it as it was at first, which is what every command must get. */
const struct rlimit *pl_child_allow_many_files(void);

/** On failure, @child->status is one of PL_STATUS_*. */
gboolean pl_child_start(PlChild *child, char **command, char **environment, GError **error);
/** Fails as that does when executing @command gives the errno @cause. */
gboolean pl_child_fail_to_run(PlChild *child, const char *command, int cause, GError **error);

/** Whether the recording should go on. */
gboolean pl_child_poll(PlChild *child);
void pl_child_clear(PlChild *child);

/** How long the first thread of process @pid has waited for a processor; 0 if it is gone. */
gint64 pl_child_queued_ns(pid_t pid);
