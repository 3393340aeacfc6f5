/* category.h: tells the columns that are seldom the cause of a cost, however well they happen to fit. */
#pragma once

#include <glib.h>

typedef enum {
    PL_CATEGORY_ORDINARY,
    PL_CATEGORY_COUNTER, /**< A running total, a reference count or a thread's number: it follows whatever
                       else grows. */
    PL_CATEGORY_GARBAGE, /**< It looks read through a dangling pointer, or from the wrong member of a union.
                          */
    PL_CATEGORY_ADDRESS, /**< It holds pointers or fingerprints, which mean nothing in another run. */
} PlFeatureCategory;

/** Judges a number by its name and its @values, which are in call order and NAN where missing. */
PlFeatureCategory pl_screen_feature(const char *name, const double *values, size_t n);

/** Whether a number is named like a code, whose values have no order. */
gboolean pl_names_code(const char *name);

/** The array of which a feature is an element or the sum: "a.b" for a.b[2] and for sum(a.b). NULL for other
 * features. The caller frees it. */
char *pl_array_behind(const char *name);
