/* findings.h: the key `findings` of `infer --json`. */
#pragma once

#include "analysis/findings/findings.h"

/** A new array, with an object for each PlFinding. */
json_t *pl_findings_json(const GArray *findings);
