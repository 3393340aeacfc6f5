/* attachment.h: records a process that is running already, and leaves it as it was.
 *
 *   open ──▶ survey ──▶ enter ──▶ (the recorder watches as for any program) ──▶ leave
 *
 * Only the last two stop the process. During them the recorder must have no other thread. */
#pragma once

#include "capture/record/recording.h"

#include <sys/types.h>

typedef struct PlAttachment PlAttachment;

/** @pid may be that of a thread. The error names the cause of a refusal, and its fix. */
PlAttachment *pl_attachment_open(pid_t pid, GError **error);
void pl_attachment_free(PlAttachment *attachment); /**< Accepts NULL. */

pid_t pl_attachment_pid(const PlAttachment *attachment);
/** Its command line, which is borrowed. */
char **pl_attachment_command(const PlAttachment *attachment);

/** Plans all that it has loaded. Returns why it cannot take the agent, or NULL. */
char *pl_attachment_survey(PlAttachment *attachment, PlRecording *recording);

/** Begins its run. It can then be sampled, even without the agent. */
void pl_attachment_begin_run(PlAttachment *attachment, PlRecording *recording);

/** Loads the agent and puts the patches in. Leave afterwards, even if this fails. */
gboolean pl_attachment_enter(PlAttachment *attachment, PlRecording *recording, GError **error);

/** Has the recording's sampler follow it. */
gboolean pl_attachment_sample(const PlAttachment *attachment, const PlRecording *recording, GError **error);

/** FALSE once it has exited or executed another program. */
gboolean pl_attachment_lives(const PlAttachment *attachment);

/** Ends the session, and takes the patches out of the process and of the children that it has forked since.
 * Notes what had to stay. */
void pl_attachment_leave(PlAttachment *attachment, PlRecording *recording);
