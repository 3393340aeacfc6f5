/* functions.h: a binary's functions by their source names.
 *
 * Clones share their original's name, and overloads get their parameter types. A `.part` that gcc split off
 * is named NAME.part if NAME still exists, since a call through both would otherwise count twice. */
#pragma once

#include "capture/inspect/pattern.h"

/** How a function's code can leave it, other than by a plain return. */
typedef struct {
    GPtrArray *tail_callees;     /**< PlFunction * */
    GHashTable *tail_callee_set; /**< The same, for look-up; NULL if there are none. */
    GArray *stack_loads;         /**< PlStackLoad, any of which may be of the return address. */
    gboolean jumps_through_pointer;
    gboolean jumps_away; /**< directly, though perhaps to code without a name */
} PlExits;

typedef struct {
    const char *name;
    const PlSymbol *symbol;
    PlRange code, cold;
    gboolean is_clone;  /**< Its arguments may not be where the calling convention says. */
    gboolean is_import; /**< It is only a stub that leads into a library, and has no symbol; see imports.h. */
    gboolean is_standard; /**< It is of Rust's standard library, which is compiled into each program. */
    PlExits exits;        /**< See pl_functions_exits(). */
} PlFunction;

void pl_function_free(PlFunction *function);

/** The functions (PlFunction *, which @binary owns) that any of @patterns matches, by rising address. */
GPtrArray *pl_functions_match(PlBinary *binary, GPtrArray *patterns);

/** The function whose code, hot or cold, holds @address, or NULL. */
const PlFunction *pl_functions_at(PlBinary *binary, uint64_t address);

/** What to call the code at @address, which is in no function: by the start of its unwind rules, if it has
 * any. */
char *pl_functions_name_unknown(const PlBinary *binary, uint64_t address);

/** Decodes @function the first time. */
const PlExits *pl_functions_exits(PlBinary *binary, const PlFunction *function);

/** Adds every function's name to @names; @binary owns them. */
void pl_functions_add_names(PlBinary *binary, GPtrArray *names);
