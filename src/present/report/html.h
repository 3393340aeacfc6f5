/* html.h: the report, one page that needs no other file. The scripts in page/ draw it from the data that
 * these files put in it; page/types.d.ts gives the shape of that data. */
#pragma once

#include "present/report/contents.h"

/** The caller frees the page. */
char *pl_report_html(const PlReport *report, GError **error);
