/* branches.h: finds every way into the first bytes of functions, since none may land inside a patch. */
#pragma once

#include "capture/x86_64/image.h"

/** How many bytes from a function's entry are looked at, and so may be moved. */
enum { PL_MOST_DISPLACED = 144 };

typedef struct {
    uint64_t target;
    uint64_t source, next; /**< The instruction, whose last @size bytes are the displacement. */
    uint8_t size;
    gboolean is_call;
} PlBranch;

/** The direct branches (PlBranch, by rising target) from anywhere in @image into any of @windows (PlRange).
 * Calls to the start of one, which no patch disturbs, may be left out. */
GArray *pl_branches_into(const PlImage *image, const GArray *windows);

typedef gboolean (*PlAddressTest)(uint64_t address, gpointer data);

/** FALSE only if no direct jump leads out of @code to an address that @is_wanted. It decodes nothing. */
gboolean pl_branches_may_leave(const PlImage *image, PlRange code, PlAddressTest is_wanted, gpointer data);

/** The first of @branches whose target is @address or later; it may be the end of the array. */
const PlBranch *pl_branches_from(const GArray *branches, uint64_t address);

/** The addresses (uint64_t) in @function that it reaches by a jump table or a label's address. */
GArray *pl_branches_indirect(const PlImage *image, PlRange function, PlRange cold);
