/* arrays.h: what GLib lacks for arrays. */
#pragma once

#include <glib.h>

/** Removes and frees the items whose entry in @kept is FALSE, in linear time. The rest keep their order. */
void pl_array_keep(GPtrArray *array, const gboolean *kept);

/** Whether any two of the @count @values differ. All that are NAN count as one value. */
gboolean pl_values_vary(const double *values, size_t count);

/** Orders unsigned numbers of 64 bits, the least first. */
int pl_compare_words(const void *left, const void *right);

/** Orders the elements of @array by the unsigned word of 64 bits at @offset in each, in linear time. Equal
 * ones keep their order. */
void pl_array_sort_by_word(GArray *array, size_t offset);
