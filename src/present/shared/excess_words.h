/* excess_words.h: a comparison of totals in words. The caller frees each result. */
#pragma once

#include "analysis/excess/excess.h"

/** "+650ms ±40ms" */
char *pl_excess_words(PlExcess excess, const char *unit);

/** "3.6s, where 2.9s was expected: +700ms ±90ms" */
char *pl_expectation_words(PlExcess excess, const char *unit);

/** A line for each of the @most functions whose own cost moved furthest, and one for the machine if it did.
 */
char *pl_comparison_lines(const PlComparison *comparison, const char *indent, guint most);
