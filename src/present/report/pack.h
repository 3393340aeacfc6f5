/* pack.h: JSON as the page holds it, deflated and in base64. No name in it can be taken for markup. */
#pragma once

#include <jansson.h>

/** Takes @json, and writes its reals to @digits significant digits. The caller frees the text. */
char *pl_html_pack(json_t *json, int digits);
