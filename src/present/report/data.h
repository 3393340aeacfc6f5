/* data.h: the laws, verdicts and inputs that the page shows. */
#pragma once

#include "present/report/contents.h"

#include <jansson.h>

json_t *pl_html_data(const PlReport *report);
