/* formula_guard.h: keeps spreadsheets from running the text of a CSV cell as a formula (CSV injection).
 *
 * The guard is a ' before the text. It also goes before text that only looks guarded, so that taking it off
 * always gives back what was written. */
#pragma once

#include <glib.h>

#define PL_FORMULA_GUARD "'"

/** Whether @text starts with a tab or a line break, or if the first character that shows is =, +, - or @, or
 * a wide form of one. */
gboolean pl_starts_formula(const char *text);

gboolean pl_needs_formula_guard(const char *text);

/** @text after its guard, or all of it if it has none. */
const char *pl_skip_formula_guard(const char *text);

/** The same, but text with no guard loses the blanks at both ends, in place. */
const char *pl_cell_contents(char *text);
