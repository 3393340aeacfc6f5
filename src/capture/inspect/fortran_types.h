/* fortran_types.h: gfortran's strings, optional arguments and polymorphic objects. What it adds to the source
 * has a name that starts with "_" or ".", as no name in Fortran can. */
#pragma once

#include "capture/inspect/dialect.h"

extern const PlDialect pl_fortran_dialect;
