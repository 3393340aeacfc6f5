/* packing.h: a row of numbers as bytes. Most are small integers, which take a byte or two.
 *
 * Each starts with a base-128 varint: 0 is missing, 1 is followed by a little-endian double, and any other
 * is 2 plus an integer with its sign in the lowest bit. Values missing at the end are left off. */
#pragma once

#include <glib.h>

#define PL_PACKED_SIZE(count) ((count) * (1 + sizeof(double)))

/** Writes at most PL_PACKED_SIZE(@count) bytes, and returns how many. */
size_t pl_pack(const double *values, size_t count, guint8 *bytes);

/** Fills all @count @values. FALSE if the bytes are malformed. */
gboolean pl_unpack(const guint8 *bytes, size_t size, double *values, size_t count);
