/* detour.h: decides which of a function's first instructions make way for the jump to its trampoline.
 *
 * Branches into those instructions must follow them. One from among them moves along; a long one from
 * elsewhere is aimed at the copy; a short one is aimed at a branch island, a further jump in the vacated
 * bytes. Where five bytes cannot be vacated, two are, for a short jump to a long one in the padding nearby.
 */
#pragma once

#include "capture/x86_64/branches.h"
#include "guest/wire/plan.h"

enum { PL_SHORT_JUMP_SIZE = 2, PL_MAX_ISLANDS = 4 };

typedef struct {
    uint64_t end;  /**< of the displaced instructions */
    uint64_t jump; /**< where the jump goes: at the entry, or in padding */
    guint island_count;
    uint64_t island_targets[PL_MAX_ISLANDS];
    GArray *redirected; /**< PlBranch */
} PlDetour;

/** A function to patch. */
typedef struct {
    PlRange code, cold;
    uint32_t site; /**< PL_NO_SITE for a mere hook */
    PlHook hook;
    gboolean count_only;
    gboolean always_measured; /**< Every call goes to the agent, which may as well do the counting. */
    gpointer owner;           /**< the caller's own */
    const char *refusal;      /**< Why it cannot be patched; if NULL, @detour says how. */
    PlDetour detour;
} PlTarget;

/** An empty array of PlTarget. */
GArray *pl_targets_new(void);

/** By address. */
void pl_targets_sort(GArray *targets);

/** Sorts @targets, and gives a detour or a refusal to each that has no refusal yet. */
void pl_detours_plan(const PlImage *image, GArray *targets);

/** The address of island number @index. */
uint64_t pl_detour_island(const PlTarget *target, guint index);
