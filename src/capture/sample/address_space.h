/* address_space.h: where one process has its code. */
#pragma once

#include "capture/sample/frame_rules.h"

/** A program or library, which all the processes that load it share. */
typedef struct {
    char *name;
    char *path; /**< Names @descriptor, and so holds after the file is removed. NULL if it cannot be read. */
    int descriptor;
    Elf *elf;
    PlFrameRules *rules; /**< NULL if it cannot be read. */
    gboolean is_agent;
} PlCodeFile;

typedef struct {
    guint64 start, end, file_offset;
    guint64 bias;           /**< Its addresses less the file's. */
    const PlCodeFile *file; /**< NULL for code that the process has made. */
} PlCodeRange;

typedef struct {
    guint32 pid;
    guint threads;
    guint execution; /**< The sampler's number for the `exec` that made it. A forked child keeps that. */
    gboolean samples_itself;
    GArray *ranges; /**< PlCodeRange; a later one hides an earlier. */
} PlAddressSpace;

/** A table of PlCodeFile by path, for pl_address_space_add(). */
GHashTable *pl_code_files_new(void);

/** A copy of @parent, or an empty space if that is NULL. */
PlAddressSpace *pl_address_space_new(guint32 pid, const PlAddressSpace *parent);
void pl_address_space_free(PlAddressSpace *space);

void pl_address_space_add(PlAddressSpace *space, const PlMapping *mapping, GHashTable *files);

/** The range that holds @address, or NULL. */
const PlCodeRange *pl_address_space_find(const PlAddressSpace *space, guint64 address);

/** Has the kernel map the live process's pages in @size bytes at @address. One that was never written becomes
 * the shared page of zeros, which takes no memory. */
void pl_address_space_fault_in(const PlAddressSpace *space, guint64 address, size_t size);
