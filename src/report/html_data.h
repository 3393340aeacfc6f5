/* html_data.h: all that the page knows, but for single calls. */
#pragma once

#include "report/html.h"

#include <jansson.h>

json_t *pl_html_data(const PlReport *report);
