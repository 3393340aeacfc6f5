/* array_descriptors.h: arrays whose bounds lie in memory beside the address of their data, as those of
 * Fortran's assumed-shape, allocatable and pointer arrays do. DWARF gives an expression for each bound. */
#pragma once

#include "capture/inspect/value.h"

/** How many dimensions it has; 0 if that is known only at run time. */
guint pl_descriptor_rank(Dwarf_Die *array);

/** Adds the feature @name for the extent of one @dimension of @array, counting from 1, or with 0 for all its
 * elements. It is missing while the array has no data. FALSE if @array has no descriptor. */
gboolean pl_add_size_feature(PlPlanBuilder *builder, const PlValue *array, guint dimension, const char *name);
