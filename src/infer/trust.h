/* trust.h: tells the columns that are seldom the cause of a cost, however well they happen to fit. */
#pragma once

#include <glib.h>

typedef enum {
    PL_TRUST_PLAIN,
    PL_TRUST_TALLY,   /**< A running total, a reference count or a thread's number: it follows whatever else
                         grows. */
    PL_TRUST_GARBAGE, /**< It looks read through a dangling pointer, or from the wrong member of a union. */
    PL_TRUST_ADDRESS, /**< It holds pointers or fingerprints, which mean nothing in another run. */
} PlTrust;

/** Judges a number by its name and its @values, which are in call order and NAN where missing. */
PlTrust pl_trust_of(const char *name, const double *values, size_t n);

/** Whether a number is named like a code, whose values have no order. */
gboolean pl_names_code(const char *name);

/** Whether both features are elements, or the sum, of one array. */
gboolean pl_same_array(const char *a, const char *b);
