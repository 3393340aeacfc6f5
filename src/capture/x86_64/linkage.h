/* linkage.h: the code by which one object calls into another: stubs of the procedure linkage table (PLT),
 * calls through the global offset table, and the resolvers of indirect functions (IFUNC). */
#pragma once

#include "capture/x86_64/image.h"

/** A stub, up to the end of its jump through the word at @slot. */
typedef struct {
    PlRange code;
    uint64_t slot;
} PlLinkStub;

/** Appends to @stubs (PlLinkStub) those in @section. */
void pl_linkage_add_stubs(const PlImage *image, PlRange section, GArray *stubs);

/** The word that the call before @return_address went through, by itself or by way of a stub; or 0. */
uint64_t pl_linkage_slot_called(const PlImage *image, uint64_t return_address);

/** Appends to @addresses (uint64_t) those of the code that a @resolver may choose. */
void pl_linkage_add_variants(const PlImage *image, PlRange resolver, GArray *addresses);
