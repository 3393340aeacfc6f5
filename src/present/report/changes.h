/* changes.h: the verdicts of a comparison, its excess by function, and how each law changed. */
#pragma once

#include "present/report/contents.h"

#include <jansson.h>

/** @report has a baseline. */
json_t *pl_html_changes(const PlReport *report);

/** The set of the functions that @version has calls or contracts of. It borrows their names. */
GHashTable *pl_html_function_names(PlVersion version);
