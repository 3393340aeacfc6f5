/* json_value.h: JSON values that are NULL, which json_pack's "o*" leaves out, where there is nothing to say.
 */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <math.h>

static inline json_t *pl_text_json(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

/** Whole numbers keep every digit. */
static inline json_t *pl_number_json(double value)
{
    return value == trunc(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value) : json_real(value);
}
