/* proportion.h: tests of how often something happens. */
#pragma once

/** The binomial standard error of a @share of @count values. */
double pl_share_error(double share, double count);

/** The signed root of the likelihood ratio (a G-test) for a @share of @count values against @expected, itself
 * measured on @expected_count values, or known if that is INFINITY. It reads like a normal score, also for
 * few values. */
double pl_share_score(double share, double count, double expected, double expected_count);

/** The normal score that chance exceeds with probability @alpha. */
double pl_critical_score(double alpha);
