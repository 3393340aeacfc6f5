/* explain.h: the JSON of an explanation, as docs/formats.md describes. */
#pragma once

#include "analysis/explain/explanation.h"

#include <jansson.h>

json_t *pl_explanation_json(const PlExplanation *explanation);
