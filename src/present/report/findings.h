/* findings.h: the findings, in the terminal's words, with the calls and runs that they rest on. */
#pragma once

#include "present/report/contents.h"

#include <jansson.h>

/** NULL if there are none. */
json_t *pl_html_findings(const PlReport *report);
