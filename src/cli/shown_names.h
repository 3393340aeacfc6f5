/* shown_names.h: the names of the functions in this command's inputs, so that text for people can shorten
 * them. Each input is noted whole, before -f chooses from it, and so every command shows the same short
 * names. */
#pragma once

#include "data/profile/profile.h"

#include <stdio.h>

void pl_cli_note_name(const char *name); /**< Accepts NULL. */
/** Notes the functions that were probed, skipped, sampled or seen to call. */
void pl_cli_note_profile(PlProfile *profile);
/** The same. It is silent if @path does not open, since whatever loads the calls reports that. */
void pl_cli_note_profile_at(const char *path);
/** Notes the functions of @contracts (PlContract *). */
void pl_cli_note_contracts(const GPtrArray *contracts);

/** As from pl_short_names(). It is borrowed until the next name is noted. */
GHashTable *pl_cli_short_names(void);
/** @text with the noted names made short. Takes @text, and the caller frees the result. */
char *pl_cli_shortened(char *text);
/** Prints @text on @out with the noted names made short. */
void pl_cli_print_text(FILE *out, const char *text);
