#include "present/report/pack.h"

#include <glib.h>
#include <string.h>
#include <zlib.h>

char *pl_html_pack(json_t *json, int digits)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(digits));
    json_decref(json);
    uLong length = strlen(text);
    uLongf size = compressBound(length);
    g_autofree Bytef *deflated = g_malloc(size);
    if (compress(deflated, &size, (const Bytef *)text, length) != Z_OK)
        g_error("out of memory");
    return g_base64_encode(deflated, size);
}
