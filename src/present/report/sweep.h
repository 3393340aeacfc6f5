/* sweep.h: each costly function's total in runs of different sizes. */
#pragma once

#include "analysis/findings/findings.h"

#include <jansson.h>

/** The accounts of @findings come first. NULL unless one of those goes with a size of the runs. */
json_t *pl_html_sweep(const PlLedger *ledger, const GArray *findings);
