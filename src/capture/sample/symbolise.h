/* symbolise.h: names the functions, inlined ones too, and the source lines of unwound stacks. */
#pragma once

#include "capture/inspect/binary.h"
#include "capture/sample/executions.h"
#include "capture/sample/unwind.h"
#include "data/profile/stacks.h"

typedef struct {
    /** The binary at @path if it is open already, and otherwise NULL. */
    PlBinary *(*find)(const char *path, gpointer data);
    /** NULL unless the samples are of a whole program, whose calls into libraries are then named too. */
    PlCodeKind (*kind_of)(PlBinary *binary, gpointer data);
    gpointer data;
    /** Lines and inlined functions can take longer than a short run to read. Without this, only a whole
     * program's costliest functions get them. */
    gboolean reads_dwarf;
} PlSymbolSource;

/** Only its first PL_SAMPLED_STACK_SIZE() bytes are kept. */
typedef struct {
    guint64 execution;
    PlCodeAddress frames[PL_MOST_FRAMES];
} PlSampledStack;
#define PL_SAMPLED_STACK_SIZE(depth) (offsetof(PlSampledStack, frames) + (depth) * sizeof(PlCodeAddress))

/** Adds to @stacks the samples in @counts, a table from a GBytes of PlSampledStack to a number. */
void pl_symbolise(GHashTable *counts, const PlExecutions *executions, PlSymbolSource source,
                  PlStacks *stacks);
