/* coverage.h: how much of the new cost a comparison could not test, and where that is. */
#pragma once

#include "present/report/contents.h"

#include <jansson.h>

/** The functions whose own cost in @metric is not all under a tested contract, each with the share of the
 * whole cost that escaped. */
json_t *pl_html_untested(const PlReport *report, const char *metric);
