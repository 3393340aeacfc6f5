/* encode_calls.h: the rows of the table `calls`, with the two marks by which the engine finds a sample
 * without reading the rest.
 *
 * A call's priority is its weight over a uniform random number (Duffield, Lund and Thorup, 2007), so those
 * above any threshold are a weighted sample. The calls that hold their profile's least or greatest value of a
 * column, or its first use of a label, are extremes. */
#pragma once

#include "data/profile/calls.h"

typedef struct {
    const GString *common; /**< The cells that start every row. */
    const char *host;
    guint64 push; /**< The ids of runs and calls count up from it. */
    GRand *random;
    guint64 calls, extremes; /**< Those written so far. */
} PlCallEncoder;

/** @calls and their @context are as from pl_profile_calls(). */
typedef struct PlCallRows PlCallRows;
PlCallRows *pl_call_rows_new(const PlCalls *calls, const PlCalls *context);
void pl_call_rows_free(PlCallRows *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCallRows, pl_call_rows_free)

/** Appends one @row to @rows. */
void pl_call_rows_encode(PlCallRows *source, size_t row, PlCallEncoder *encoder, GString *rows);
