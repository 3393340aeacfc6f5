/* numbers.h: numbers as people type them on a command line. */
#pragma once

/** Reads "1500", "2.5", "1e6", "64k" or "4Mi": k, M and G are powers of 1,000, and with an i of 1,024. NAN if
 * @text is anything else, a negative number included. */
double pl_typed_number(const char *text);

/** Reads "500ms", "30s", "1.5m", "2 min", "1h" or "1d", in ns; a bare number is seconds. NAN if @text is none
 * of these. */
double pl_typed_duration(const char *text);

/** What follows the option in --count=5, count=5 or -n5; otherwise all of @word. */
const char *pl_value_in_argument(const char *word);
