/* domain.h: the inputs that one case covers, as at most one rule for each feature. */
#pragma once

#include "analysis/infer/search/scan.h"

enum { PL_MAX_DEPTH = 6 };

/** A discrete feature is limited by its bins, any other by low < x <= high and by PL_MISSING_BIN. */
typedef struct {
    int feature;
    PlBins bins;
    double low, high;
} PlRule;

typedef struct {
    int count;
    PlRule rules[PL_MAX_DEPTH];
} PlDomain;

/** Limits @domain to one side of @cut (0 is the left), and puts that rule first. */
void pl_domain_narrow(PlDomain *domain, const PlCutpoint *cut, int side);

/** For each call of @subset, which has slots, whether it is in @domain. The caller frees them. */
guint8 *pl_domain_members(const PlDomain *domain, const PlSubset *subset);

/** The rule for @feature, or NULL. */
PlRule *pl_domain_rule(PlDomain *domain, int feature);

/** If two domains differ in one feature and their union is a domain, sets @both and returns that feature.
 * Otherwise returns -1. */
int pl_domain_unite(const PlDataset *dataset, const PlDomain *a, const PlDomain *b, PlDomain *both);

/** Adds the conditions that describe @domain to @branch. */
void pl_domain_describe(const PlDataset *dataset, const PlDomain *domain, PlCase *branch);
/** Puts @labels (char *) in the order in which a law lists them. */
void pl_sort_labels(GPtrArray *labels);
