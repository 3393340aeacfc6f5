/* output.h: where commands put their results. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdio.h>

/** Prints @json and a line feed on @out, and takes it. */
void pl_cli_print_json(FILE *out, json_t *json);

/** Fails if writing to @path, which may be NULL, would replace a profile or one of the @inputs, which may be
 * NULL too. @option is the one that named it. */
gboolean pl_cli_check_output(const char *option, const char *path, char *const *inputs, GError **error);
