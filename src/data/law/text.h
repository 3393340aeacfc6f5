/* text.h: the parts of a law as people read them. The caller frees every result.
 *
 * Inference rounds a law's numbers to the digits that mean something, so formulas print every digit that
 * they hold. Scaling to a larger unit only moves the decimal point. */
#pragma once

#include "data/law/law.h"

/** As a count of digits: the fewest that read back as the same double. */
enum { PL_ALL_DIGITS = 0 };

/** @value to @digits significant digits. */
double pl_round_digits(double value, int digits);

/** "4812", "0.031", "1.2e+18" */
char *pl_number_text(double value, int digits);
/** "3.1ns", "2.1ms", "48B", "4.096kB" (decimal prefixes), or a bare number if @unit is "". */
char *pl_quantity_text(double value, const char *unit, int digits);
/** The same for people alone, with a large count as in "1.25M", whose zeros would pass for exact. */
char *pl_total_text(double value, const char *unit, int digits);
/** "6%" for 0.06. */
char *pl_percent_text(double share, int digits);

/** A factor's x: "n", "min(n, m)". */
char *pl_input_text(const PlFactor *factor);
/** Without the coefficient: "n*log2(n)", "sqrt(n)", "rows^2 * columns", "2^n", "n / p", "1/p". */
char *pl_shape_text(const PlTerm *term);
/** "120ns + 3.1ns * n*log2(n)" */
char *pl_formula_text(const PlFormula *formula, const char *unit);
/** "±6%", "±40ns", or "exactly". */
char *pl_spread_text(const PlSpread *spread, const char *unit);
/** "mode in (SCAN, JOIN) and n > 512 and list.length present"; "" for none. */
char *pl_conditions_text(const GArray *when);
/** "n in 16..100000", "mode in (SCAN, JOIN)" */
char *pl_seen_text(const PlSeen *seen);

/** The same with each feature and label as @spell gives it, for a law file must put some in quotes. */
typedef char *(*PlQuoting)(const char *name);
char *pl_shape_spelt(const PlTerm *term, PlQuoting spell);
char *pl_formula_spelt(const PlFormula *formula, const char *unit, PlQuoting spell);
char *pl_conditions_spelt(const GArray *when, PlQuoting spell);
char *pl_seen_spelt(const PlSeen *seen, PlQuoting spell);

/** A case's conditions and formulas, without evidence, as one line or, for a mixture, several. */
GStrv pl_case_lines(const PlLaw *law, guint index);
GStrv pl_law_lines(const PlLaw *law);

/** Sentences that say what is in doubt and which inputs would settle it. */
char *pl_tie_text(const PlTie *tie, const char *unit);
char *pl_lookalike_text(const PlLookalike *lookalike);
