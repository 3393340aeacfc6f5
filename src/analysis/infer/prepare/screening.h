/* screening.h: tells the columns that are seldom the cause of a cost, however well they happen to fit. */
#pragma once

#include "data/profile/descriptor.h"

typedef enum {
    PL_CATEGORY_ORDINARY,
    PL_CATEGORY_COUNTER, /**< A running total, a reference count or a thread's number: it follows whatever
                       else grows. */
    PL_CATEGORY_GARBAGE, /**< It looks read through a dangling pointer, or from the wrong member of a union.
                          */
    PL_CATEGORY_ADDRESS, /**< It holds pointers or fingerprints, which mean nothing in another run. */
} PlFeatureCategory;

/** Judges a number by its descriptor and its @values, which are in call order and NAN where missing. */
PlFeatureCategory pl_screen_feature(const PlDescriptor *feature, const double *values, size_t n);
