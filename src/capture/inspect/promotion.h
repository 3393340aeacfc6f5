/* promotion.h: finds the parts of arguments that the optimiser passes in place of a pointer to them.
 *
 * LLVM's argument promotion and gcc's IPA-SRA do that to a local function, and DWARF then has no location for
 * the parameter. Both keep the order of the parameters, and within each the order of its fields. So the
 * registers that DWARF does not explain are a subsequence of the scalars of the lost parameters. How the
 * function uses a register, and what its callers load into it, rule most scalars out. A register is named
 * only if one is left. */
#pragma once

#include "capture/inspect/value.h"

typedef struct {
    Dwarf_Die declared, own; /**< The second may be zeros. */
    gboolean is_found;
    PlValue value;
    uint32_t registers; /**< A bit for the DWARF number of each that it is in. */
} PlArgument;

/** Fills in those of the @count @parameters that were not found, as far as it can. Returns a bit for each
 * register that the function reads, and that is still not explained. */
uint32_t pl_promotion_recover(PlPlanBuilder *builder, PlArgument *parameters, guint count);
