/* recorder.h: a recording and the program that it is of, which has been started or attached to. */
#pragma once

#include "capture/attach/attachment.h"
#include "capture/attach/process.h"
#include "capture/record/child.h"
#include "capture/simulate/valgrind.h"

typedef struct {
    PlRecording recording;
    PlChild child;            /**< With an attachment, it has only a status and the signals. */
    PlAttachment *attachment; /**< NULL for a command. */
    char *agent_path;
    PlValgrind valgrind;
    gint64 tick_at, poke_at, summing_at, commit_at;
    /** These tell a busy machine from a slow program. */
    PlProcessUsage first_usage, usage;
    gint64 first_queued_ns, queued_ns;
    gint64 stopped_at; /**< When a recording of only a stretch of the program ended; otherwise 0. */
    gboolean has_said_waiting, has_said_unmatched;
    GError *write_error;
} PlRecorder;
