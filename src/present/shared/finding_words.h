/* finding_words.h: a finding in plain words. The caller frees every result. */
#pragma once

#include "analysis/findings/findings.h"

/** Whether @law accounts for most of how its calls differ, and has settled how they grow. */
gboolean pl_law_explains(const PlLaw *law);
/** Whether a finding's sentences give all of @law. */
gboolean pl_law_fits_a_sentence(const PlLaw *law);
/** The formula and spread of such a law. */
char *pl_law_in_a_sentence(const PlLaw *law);

/** The function whose law tells most about @finding. It is borrowed. */
const char *pl_finding_subject(const PlFinding *finding);

/* @law is the law of time of that function, or NULL. */

/** "94% of the time, and quadratic" */
char *pl_finding_headline(const PlFinding *finding, const PlLaw *law);
/** How it grows, where in it the time is, and who calls it: a line each, where known. */
GStrv pl_finding_sentences(const PlFinding *finding, const PlLaw *law);

/** "linear", "quadratic" and so on. */
char *pl_power_words(double power, gboolean has_log);
