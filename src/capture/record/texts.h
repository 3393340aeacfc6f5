/* texts.h: the names and labels that programs make up, which may hold any bytes. */
#pragma once

#include "capture/record/recording.h"

/** At most @most of @bytes, as valid UTF-8 with no control characters. */
char *pl_recording_printable(const char *bytes, size_t most);

/** The text stored under @id. NULL if it is missing or blank. */
char *pl_recording_text(const PlRecording *recording, guint64 id);
