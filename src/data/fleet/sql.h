/* sql.h: literals for ClickHouse's SQL. 18.16 has no parameters, so every user's text goes through here. */
#pragma once

#include <glib.h>

/** The engine refuses a query of over 256 KiB or 50,000 elements, so a list ends once it is this long. */
enum { PL_LONGEST_SQL_LIST = 40000 };

/** Appends @before, then @text as a string literal. */
void pl_sql_text(GString *sql, const char *before, const char *text);
/** The same for a number, with all its digits. */
void pl_sql_number(GString *sql, const char *before, double number);
/** Appends @before, then the element of the array `NESTED.value` whose `NESTED.name` is @name. It is 0 or
 * empty if there is none. */
void pl_sql_lookup(GString *sql, const char *before, const char *nested, const char *name);
