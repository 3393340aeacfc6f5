/* SPDX-License-Identifier: MIT
 * plan.h: how the agent is to patch one loaded object.
 *
 * The agent maps an area near the object, copies the plan's image there, applies the fix-ups, and then
 * writes the patches, which lead from the object's code into the area. */
#pragma once

#include "guest/wire/x86_64.h"

#include <stdint.h>

/* A location names an address in any process: the object's id, then the address in its file. 0 is unknown. */
#define PL_LOCATION(object, address) ((uint64_t)(object) << 48 | (address))
#define PL_LOCATION_OBJECT(location) ((uint32_t)((location) >> 48))
#define PL_LOCATION_ADDRESS(location) ((location) & ((1ULL << 48) - 1))

/* Each interpreted language has its own; see capture/languages/rows.h. */
typedef unsigned PlExtensionId;
enum { PL_EXTENSION_COUNT = 3 };

/* Functions that the agent must hear of. It patches them like any other, and so exports no symbol. */
typedef enum {
    PL_HOOK_NONE,
    PL_HOOK_LOADER,      /* the set of loaded objects changed */
    PL_HOOK_FIND_OBJECT, /* an unwinder looks for the rules of an address */
    PL_HOOK_ITERATE,     /* or goes through all objects; only in a process that was attached to */
    PL_HOOK_SIGACTION,
    PL_HOOK_FORK,
    PL_HOOK_EXECVE,
    PL_HOOK_FEXECVE,
    PL_HOOK_EXECVEAT,
    PL_HOOK_EXIT,
    PL_HOOK_NEW_EPOCH, /* may unmap memory or block a signal */
    PL_HOOK_PRCTL,
    PL_HOOK_SYSCALL,
    PL_HOOK_ASKS_CALLER, /* acts on the object that its return address is in */
    PL_HOOK_INTERPRETER, /* This plus a PlExtensionId: the moment to load that extension. */
    PL_HOOK_LAST_INTERPRETER = PL_HOOK_INTERPRETER + PL_EXTENSION_COUNT - 1,
    PL_HOOK_BLOCK,
    PL_HOOK_ALLOC_FIRST, /* the size is the first argument */
    PL_HOOK_ALLOC_SECOND,
    PL_HOOK_ALLOC_THIRD,
    PL_HOOK_CALLOC,
    PL_HOOK_REALLOCARRAY,
    PL_HOOK_ALLOC_TAILED, /* count, size of each, and bytes besides */
    PL_HOOK_REALLOC_TAILED,
    PL_HOOK_LOCK,
    PL_HOOK_UNLOCK,
    PL_HOOK_CONDITION_WAIT,
    PL_HOOK_READ,
    PL_HOOK_IO, /* any other transfer */
    PL_HOOK_COUNT,
    PL_HOOK_ALLOC_FIXED = PL_HOOK_COUNT, /* This plus i allocates PlSession.fixed_sizes[i] bytes. */
} PlHook;

enum { PL_MAX_FIXED_SIZES = 32 };

enum {
    PL_PROBE_COUNT_ONLY = 1, /* The function must see its true return address. */
    PL_PROBE_REMOVABLE = 2,  /* Writing `original` over the jump undoes the patch. */
};

/* What a trampoline hands to the agent. It lies in the area, and offsets count from its own address. */
typedef struct {
    uint32_t site;
    int32_t resume; /* where the call goes on */
    int32_t area;   /* the PlArea */
    int32_t jump;   /* the jump that leads here from the function */
    uint8_t hook, flags;
    uint8_t original[PL_JUMP_SIZE];
    uint8_t unused;
} PlProbe;

/* Set in the address of a PlProbe when the trampoline has counted the call already. */
enum { PL_PROBE_COUNTED = 1 };

/* The start of an area, filled in by the agent. */
typedef struct {
    uint64_t enter; /* where trampolines jump with a PlProbe */
    uint64_t bias;
} PlArea;

typedef enum {
    PL_FIX_TO_OBJECT, /* 32 bits: add the object's bias less the area's address */
    PL_FIX_ADDRESS,   /* 64 bits: add the object's bias */
    PL_FIX_THREAD,    /* 32 bits: the thread-local offset of the pointer to the thread's state */
    PL_FIX_BLOCKS,    /* 32 bits: the thread-local offset of the count of blocks */
} PlFixKind;

typedef struct {
    uint32_t offset, kind;
} PlFix;

enum { PL_NO_SITE = UINT32_MAX, PL_MAX_PATCH = 8 };

/* Bytes to write into the object. Neighbours of one `group` are written all or none. */
typedef struct {
    uint64_t address;
    uint32_t group, site;
    uint8_t size;
    uint8_t leads_to_area; /* The last four bytes get the area's address less the object's bias added. */
    uint8_t hook;
    uint8_t before[PL_MAX_PATCH], after[PL_MAX_PATCH];
} PlPatch;

/* Where a displaced instruction went. A function's copies are neighbours, in order, after one with no
 * address. The jump back counts as a copy of the instruction that it leads to. */
typedef struct {
    uint64_t offset, address;
} PlCopy;

/* The functions through which unwinders ask libc for the rules of an address. */
typedef enum { PL_LOOKUP_FIND_OBJECT, PL_LOOKUP_ITERATE, PL_LOOKUP_COUNT } PlLookup;

/* An object may have a slot for calls of each, and another for its address. */
enum { PL_SLOTS_PER_LOOKUP = 2 };

/* Followed by the patches, the fix-ups and the image. */
typedef struct {
    uint32_t object;
    uint32_t patch_count, fix_count, image_size;
    uint32_t unwind_table;         /* offset of an .eh_frame_hdr in the image */
    uint32_t copies, copy_count;   /* offset of the PlCopy table in the image */
    uint64_t start, end;           /* of the object */
    uint64_t code_start, code_end; /* of its one segment of code; equal if it has several */
    uint64_t frame_index;          /* address of its own .eh_frame_hdr, or 0 if its code mostly lacks rules */
    uint64_t lists_returns;        /* Its data list its return addresses, for a collector to look up. */
    uint64_t thread_count;         /* address of libc's count of threads, or 0 */
    uint64_t libunwind_get_cfa;    /* address of _Unwind_GetCFA if it is Savannah's libunwind's, or 0 */
    uint64_t api_pointers, api_pointers_size;                    /* the section that perflaw.h adds */
    uint64_t lookup_slots[PL_LOOKUP_COUNT][PL_SLOTS_PER_LOOKUP]; /* in its global offset table, or 0 */
} PlPlan;
