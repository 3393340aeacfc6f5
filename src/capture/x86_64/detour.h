/* detour.h: decides which of a function's first instructions make way for the jump to its trampoline.
 *
 * Branches into those instructions must follow them. One from among them moves along; a long one from
 * elsewhere is aimed at the copy; a short one is aimed at an island, a further jump in the vacated bytes.
 * Where five bytes cannot be vacated, two are, for a hop to a jump in the padding nearby. */
#pragma once

#include "capture/x86_64/branches.h"
#include "guest/wire/plan.h"

enum { PL_HOP_SIZE = 2, PL_MAX_ISLANDS = 4 };

typedef struct {
    uint64_t end;  /**< of the displaced instructions */
    uint64_t jump; /**< where the jump goes: at the entry, or in padding */
    guint island_count;
    uint64_t island_targets[PL_MAX_ISLANDS];
    GArray *redirected; /**< PlBranch */
} PlCut;

/** A function to patch. */
typedef struct {
    PlRange code, cold;
    uint32_t site; /**< PL_NO_SITE for a mere hook */
    PlHook hook;
    gboolean count_only;
    gboolean always_measured; /**< Every call goes to the agent, which may as well do the counting. */
    gpointer owner;           /**< the caller's own */
    const char *refusal;      /**< Why it cannot be patched; if NULL, @cut says how. */
    PlCut cut;
} PlTarget;

/** An empty array of PlTarget. */
GArray *pl_targets_new(void);

/** By address. */
void pl_targets_sort(GArray *targets);

/** Sorts @targets, and gives a cut or a refusal to each that has no refusal yet. */
void pl_targets_cut(const PlImage *image, GArray *targets);

/** The address of island number @index. */
uint64_t pl_cut_island(const PlTarget *target, guint index);
