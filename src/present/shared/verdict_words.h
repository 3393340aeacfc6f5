/* verdict_words.h: verdicts and diffs in sentences, for every format that shows them. The caller frees each
 * result. Names stand in them as they are, so each format escapes them in its own way. */
#pragma once

#include "analysis/check/check.h"

/** "broken", "untested", "improved" or "holds". */
const char *pl_status_name(PlStatus status);
/** "worse", "better", "doubtful" or "note". */
const char *pl_effect_name(PlEffect effect);

/** "25% slower", "3.1 times slower"; "25% more" for a metric that is not a time. */
char *pl_ratio_words(double ratio, const PlLaw *law);

/** What changed, by how much, and for which inputs. */
char *pl_reason_words(const PlVerdict *verdict, const PlReason *reason);
/** "n = 9000, mode = SCAN: 3.2ms, expected 71µs" */
char *pl_example_words(const PlVerdict *verdict, const PlExample *example);
/** Text for people leaves out the laws that the totals stand for, but for the culprit's. */
gboolean pl_verdict_is_shown(const PlVerdict *verdict);
/** "1 broken, 4 hold (tolerance 10%)" */
char *pl_check_summary(const PlCheck *check);
