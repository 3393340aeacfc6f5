/* rotation.h: closes a whole profile at each interval of a long recording.
 *
 * The agents know nothing of it, and their counters run on. A profile gets what they have gained since the
 * last one, so the profiles add up to the counts of one recording, and a sample of calls of its own. */
#pragma once

#include "capture/record/recording.h"
#include "capture/record/rotation_options.h"

typedef struct PlRotation PlRotation;

/** Has @recording rotate as @options say, which are borrowed. Fails if its other options do not allow it. */
gboolean pl_rotation_begin(PlRecording *recording, const PlRotationOptions *options, GError **error);
void pl_rotation_free(PlRotation *rotation); /**< Accepts NULL. */

/** Whether the open interval is over. It never is in a recording that does not rotate. */
gboolean pl_rotation_is_due(const PlRecording *recording);

/** Closes the open interval, whose samples have been stored, and opens the next. One that cannot be written
 * is lost, with a warning. @queued_ns is how long the command has waited for a processor since it began. */
void pl_rotation_turn(PlRecording *recording, gint64 queued_ns);

/** Closes the last interval, which has been flushed. Fails only if no interval at all could be written. */
gboolean pl_rotation_finish(PlRecording *recording, gint64 queued_ns, GError **error);
