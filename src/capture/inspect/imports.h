/* imports.h: a binary's calls into libraries, under the names that its programmer wrote. */
#pragma once

#include "capture/inspect/functions.h"

/** Scanners are the functions of the C library that go through data of any length, such as strlen and sscanf.
 */
typedef enum { PL_IMPORTS_SCANNERS, PL_IMPORTS_ALL } PlImportChoice;

/** Appends its stubs to @functions (PlFunction *, which @binary owns). A probe there sees the calls of this
 * binary alone, whichever version of the function the loader has chosen. Call it once. */
void pl_imports_add(PlBinary *binary, PlImportChoice choice, GPtrArray *functions);

/** These give NULL if there is none. The import that the call before @return_address names... */
char *pl_import_called(const PlBinary *binary, uint64_t return_address);
/** ...the one whose stub holds @address... */
char *pl_import_at(PlBinary *binary, uint64_t address);
/** ...and the name under which the library @binary exports the code at @address. */
char *pl_export_at(PlBinary *binary, uint64_t address);
