/* source.h: the lines of source that a finding points to. */
#pragma once

#include "present/report/contents.h"

#include <jansson.h>

/** Adds to the array @excerpts the lines around @place, a "file:line" or NULL, or from there to the end of
 * the function if it @is_definition. Only files under the report's source folder are read; without one,
 * nothing is added. */
void pl_html_add_excerpt(json_t *excerpts, const PlReport *report, const char *place, gboolean is_definition);
