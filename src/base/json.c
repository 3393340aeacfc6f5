#include "base/json.h"

#include <math.h>

json_t *pl_text_json(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

json_t *pl_taken_text_json(char *text)
{
    json_t *json = pl_text_json(text);
    g_free(text);
    return json;
}

json_t *pl_texts_json(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, pl_text_json(texts->pdata[i]));
    return array;
}

json_t *pl_number_json(double value)
{
    return value == trunc(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value) : json_real(value);
}

const char *pl_json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double pl_json_number(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}
