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

/** Notes an extension that would not load. */
void pl_extensions_diagnose(PlRecording *recording);
