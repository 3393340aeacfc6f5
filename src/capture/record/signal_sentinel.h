/* signal_sentinel.h: tells a signal that was sent to the recorder alone from one that its whole process group
 * got.
 *
 * The kernel does not say which it was. So an idle process stays in the group with all signals blocked, and
 * is asked whether the same one is waiting for it. */
#pragma once

#include <glib.h>

typedef struct {
    pid_t pid; /**< 0 if there is none. */
    int socket;
} PlSentinel;

/** It is a child that waitpid() ignores by default, and it ends with the recorder. */
PlSentinel pl_sentinel_start(void);
void pl_sentinel_stop(PlSentinel *sentinel);

/** Whether it has got @signal since it was last asked about that. FALSE if it cannot answer. */
gboolean pl_sentinel_got(PlSentinel *sentinel, int signal);
