/* data.h: all that the page shows, but for the call graph and the calls. */
#pragma once

#include "present/report/contents.h"

#include <jansson.h>

json_t *pl_html_data(const PlReport *report);
