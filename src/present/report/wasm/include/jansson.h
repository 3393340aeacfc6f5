/* jansson.h: stands in for the one type that the headers of calls name. */
#pragma once

typedef struct json_t json_t;
