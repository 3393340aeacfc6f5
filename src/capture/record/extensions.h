/* extensions.h: recognises an interpreter among the loaded objects, and has its extension loaded.
 * guest/wire/extension.h describes the other side. */
#pragma once

#include "capture/record/recording.h"

/** The language whose interpreter @binary holds, or NULL. */
const PlLanguage *pl_language_interpreted_by(const PlBinary *binary);

/** The interpreter in @binary, if the agent is to load its extension, or NULL. */
const PlInterpreter *pl_extensions_prepare(PlRecording *recording, const PlBinary *binary);

/** Whether the patterns are to be kept from @binary's own functions: it is an extension of ours, or the user
 * has named no function and will want those of the script. Call pl_extensions_prepare() first. */
gboolean pl_extensions_hide(const PlRecording *recording, const PlBinary *binary);

/** Whether @binary is there only to run a script that is being recorded. */
gboolean pl_extensions_only_interprets(const PlRecording *recording, const PlBinary *binary);

/** Whether only patterns that name a library are to match in @binary. */
gboolean pl_extensions_hide_unless_named(const PlRecording *recording, const PlBinary *binary);

/** Whether some recorded script shows in no samples, so that those are no picture of the whole job. */
gboolean pl_extensions_blind_samples(const PlRecording *recording);

/** Notes any extension that would not load. Returns whether there was one. */
gboolean pl_extensions_diagnose(PlRecording *recording);

/** Whether any interpreter was to load one. */
gboolean pl_extensions_are_in_use(const PlRecording *recording);
