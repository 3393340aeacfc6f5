/* region.h: the inputs that one case covers, as at most one rule for each feature. */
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
} PlRegion;

/** Limits @region to one side of @cut (0 is the left), and puts that rule first. */
void pl_region_narrow(PlRegion *region, const PlCut *cut, int side);

/** Puts a rule that @heir lies in @bins in the place of the rule for @feature. Both are discrete. */
void pl_region_replace(PlRegion *region, int feature, int heir, PlBins bins);

/** For each call of @frame, which has slots, whether it is in @region. The caller frees them. */
guint8 *pl_region_members(const PlRegion *region, const PlFrame *frame);

/** The rule for @feature, or NULL. */
PlRule *pl_region_rule(PlRegion *region, int feature);

/** If two regions differ in one feature and their union is a region, sets @both and returns that feature.
 * Otherwise returns -1. */
int pl_region_unite(const PlStudy *study, const PlRegion *a, const PlRegion *b, PlRegion *both);

/** Adds the conditions that describe @region to @branch. */
void pl_region_describe(const PlStudy *study, const PlRegion *region, PlCase *branch);
