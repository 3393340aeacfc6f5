/* lattice.h: finds the step of the instrument that some values were read from, such as a coarse clock. */
#pragma once

#include <glib.h>

/** The step, if the @n values are often tied and lie on a lattice; otherwise 0. Whole numbers may be off it
 * by one, as from rounding. NAN is passed over. */
double pl_lattice_step(const double *values, size_t n);
