/* json.h: JSON values that are NULL, which json_pack's "o*" leaves out, where there is nothing to say.
 * Each returns a new reference. */
#pragma once

#include <glib.h>
#include <jansson.h>

/** Bytes that are not UTF-8, as in a path or an argument, become U+FFFD. With json_pack's "s", they would
 * make the whole object NULL. */
json_t *pl_text_json(const char *text);
/** The same for a @text that it then frees. */
json_t *pl_taken_text_json(char *text);
/** An array of @texts (char *). */
json_t *pl_texts_json(const GPtrArray *texts);

/** Whole numbers keep every digit. NULL if @value is not finite. */
json_t *pl_number_json(double value);

/** The text under @key in @object, or "" if there is none. */
const char *pl_json_text_at(const json_t *object, const char *key);
/** NAN unless @value is a number. */
double pl_json_number(const json_t *value);
