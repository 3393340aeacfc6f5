/* feature_kinds.h: the kinds of feature that a value can give. Each function adds one called @name to the
 * plan, or returns FALSE if the value is not of its kind. */
#pragma once

#include "capture/inspect/value.h"

/** A number, or an enum's label. */
gboolean pl_add_number_feature(PlPlanBuilder *builder, const PlValue *value, const char *name);

/** The length of a C string, or of the text in an array of char. */
gboolean pl_add_text_feature(PlPlanBuilder *builder, const PlValue *value, const char *name);

/** The sum of an array of numbers. */
gboolean pl_add_sum_feature(PlPlanBuilder *builder, const PlValue *array, const char *name);

/** From @first to @last: two integers, or two pointers or iterators of one type. That of pointers is missing
 * when they cannot be in one object. */
gboolean pl_add_distance_feature(PlPlanBuilder *builder, const PlValue *first, const PlValue *last,
                                 const char *name);

/** The dynamic type of an object of a C++ class with a vtable. */
gboolean pl_add_class_feature(PlPlanBuilder *builder, const PlValue *record, const char *name);
