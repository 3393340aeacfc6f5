/* scan.h: the words of one line of a law file.
 *
 * Each reader skips leading spaces. One that fails sets the scanner's error, with the place and what was
 * expected there, and returns FALSE or NULL. The caller frees every string. */
#pragma once

#include <glib.h>

typedef struct {
    const char *file; /**< For messages; NULL for text from the command line. */
    guint line_number;
    const char *line; /**< Valid UTF-8, without its line ending. */
    const char *at;
    GError **error;
} PlScanner;

/** These look at the character at @text. A word has letters, '_' and '$' and, after its first, digits. */
gboolean pl_is_space(const char *text);
gboolean pl_starts_word(const char *text);
const char *pl_word_end(const char *text);

/** Skips spaces and returns where the next word starts. */
const char *pl_scan_peek(PlScanner *scanner);
/** Whether nothing but a comment is left. */
gboolean pl_scan_at_end(PlScanner *scanner);

/** These consume their text, in any letter case, if it comes next. Otherwise they set no error. */
gboolean pl_scan_symbol(PlScanner *scanner, const char *symbol);
gboolean pl_scan_keyword(PlScanner *scanner, const char *word);

/** Fails at @place, which points into the line. */
gboolean pl_scan_fail(PlScanner *scanner, const char *place, const char *format, ...) G_GNUC_PRINTF(3, 4);
/** Fails with "expected @what, found ...". */
gboolean pl_scan_expected(PlScanner *scanner, const char *what);
gboolean pl_scan_require(PlScanner *scanner, const char *symbol);

gboolean pl_scan_at_number(PlScanner *scanner);
/** Whether a number with a percent sign comes next. */
gboolean pl_scan_at_percent(PlScanner *scanner);
gboolean pl_scan_number(PlScanner *scanner, double *value);
/** "6%" gives 0.06. */
gboolean pl_scan_percent(PlScanner *scanner, double *share);
/** "99.9" gives 0.999. */
gboolean pl_scan_percentile(PlScanner *scanner, double *share);
/** A number with or without a unit, converted to @unit: the static "ns", "B" or "". */
gboolean pl_scan_quantity(PlScanner *scanner, double *value, const char **unit);

/** A feature or a label, bare or in double quotes. @what describes it in an error. */
char *pl_scan_name(PlScanner *scanner, const char *what);
/** Text in double quotes, or else the rest of the line. */
char *pl_scan_text(PlScanner *scanner);
/** FUNCTION.METRIC */
gboolean pl_scan_subject(PlScanner *scanner, char **function, char **metric);

/** The length of the bare name at the start of @text; 0 if there is none. */
size_t pl_bare_name_length(const char *text);

/* The inverses of the three readers above. They add quotes only where those would read something else. */
char *pl_name_source(const char *name);
char *pl_text_source(const char *text);
char *pl_subject_source(const char *function, const char *metric);
