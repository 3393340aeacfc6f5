/* label_index.h: gives labels their values while columns are being filled, without searching their lists. */
#pragma once

#include "data/profile/calls.h"

typedef struct PlLabelIndex PlLabelIndex;

/** One index serves any number of columns, which must get their labels only through it. */
PlLabelIndex *pl_label_index_new(void);
void pl_label_index_free(PlLabelIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlLabelIndex, pl_label_index_free)

/** The value that stands for @label in @column, whose list of labels gets a copy if it is new. */
guint pl_label_index_value(PlLabelIndex *index, PlColumn *column, const char *label);
