/* outcome.h: writes a recording into its profile, as it goes and at its end. */
#pragma once

#include "capture/record/recorder.h"

void pl_outcome_put_opening_facts(PlRecorder *recorder);

/** Notes the processor time that the program has used so far, and how it has had to wait. */
void pl_outcome_read_usage(PlRecorder *recorder);

/** Stores what has been counted so far. A failure is told once, and the recording goes on. */
void pl_outcome_commit(PlRecorder *recorder);

/** Closes the open interval of a recording that rotates. */
void pl_outcome_rotate(PlRecorder *recorder);

/** Completes the profile, or fails if nothing was recorded. @obstacle is why the agent could not be loaded,
 * or NULL. */
gboolean pl_outcome_finish(PlRecorder *recorder, const char *obstacle, GError **error);
