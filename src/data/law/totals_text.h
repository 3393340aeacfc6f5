/* totals_text.h: writes totals in the syntax that parse_totals.c reads. */
#pragma once

#include "data/law/totals.h"

/** All its lines, each with its line ending. The caller frees the text. */
char *pl_totals_text(const PlTotals *totals);
