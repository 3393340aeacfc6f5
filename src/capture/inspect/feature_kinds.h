/* feature_kinds.h: the kinds of feature that a datum can give. Each function adds one called @name to the
 * plan, or returns FALSE if the datum is not of its kind. */
#pragma once

#include "capture/inspect/value.h"

/** A number, or an enum's label. */
gboolean pl_measure_number(PlCompiler *compiler, const PlDatum *datum, const char *name);

/** The length of a C string, of the text in an array of char, or of a standard container. */
gboolean pl_measure_length(PlCompiler *compiler, const PlDatum *datum, const char *name);

/** The sum of an array of numbers. */
gboolean pl_measure_sum(PlCompiler *compiler, const PlDatum *array, const char *name);

/** From @first to @last: two integers, or two pointers or iterators of one type. */
gboolean pl_measure_distance(PlCompiler *compiler, const PlDatum *first, const PlDatum *last,
                             const char *name);

/** The dynamic type of a record with a vtable. */
gboolean pl_measure_type(PlCompiler *compiler, const PlDatum *record, const char *name);
