/* json.h: laws as `infer --json` prints them. Figures that are not known are left out. */
#pragma once

#include "data/law/law.h"

#include <jansson.h>

/** For json_dumpf(): enough digits for any measurement, and few enough that 3.1 prints as 3.1. */
#define PL_JSON_FLAGS (JSON_INDENT(1) | JSON_REAL_PRECISION(15))

/** Each returns a new reference. */
json_t *pl_law_json(const PlLaw *law);
/** {"version": 1, "annotations": [...]} for an array of PlLaw. */
json_t *pl_laws_json(const GPtrArray *laws);
