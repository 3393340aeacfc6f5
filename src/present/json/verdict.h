/* verdict.h: the JSON of a check, as docs/formats.md describes. */
#pragma once

#include "analysis/check/check.h"

#include <jansson.h>

json_t *pl_check_json(const PlCheck *check);
