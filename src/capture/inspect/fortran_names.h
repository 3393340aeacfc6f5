/* fortran_names.h: the source names of what gfortran compiles.
 *
 * A module's procedure or variable is __MODULE_MOD_NAME, which says so itself. An external procedure is
 * NAME_, a contained one NAME.1, and the main program MAIN__, any of which might be C's. */
#pragma once

#include "capture/inspect/debug.h"

/** "MODULE::NAME", or NULL if @symbol is not a module's. */
char *pl_fortran_module_name(const char *symbol);

/** NAME, or NULL if @symbol does not look like an external procedure's. */
char *pl_fortran_external_name(const char *symbol);

/** Whether @symbol is either, and not that of a clone. */
gboolean pl_fortran_may_name(const char *symbol);

/** Whether @binary uses Fortran's runtime, or has a Fortran program or module. */
gboolean pl_fortran_is_in(const PlBinary *binary);

/** The name of @procedure, after those of the module and the host that contain it. */
char *pl_fortran_qualified_name(Dwarf_Die *procedure);
