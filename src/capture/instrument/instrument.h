/* instrument.h: compiles with regions put into the source.
 *
 *   command ──▶ libclang ──▶ definitions ──▶ regions, loops, features ──▶ copies ──▶ the user's compiler
 *
 * This folder is the only code that needs libclang, and is linked into an executable of its own. */
#pragma once

#include "capture/instrument/options.h"

/** Runs the compiler's @words on instrumented copies, and returns its diagnostics. If it returns NULL, the
 * command is still to be run as it is: nothing in it matches, or else @error says what went wrong. */
char *pl_instrument(const PlInstrumentOptions *options, char **words, GError **error);
