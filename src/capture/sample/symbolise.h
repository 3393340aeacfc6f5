/* symbolise.h: names the functions, inlined ones too, and the source lines of unwound stacks. */
#pragma once

#include "capture/inspect/binary.h"
#include "capture/sample/unwind.h"
#include "data/profile/stacks.h"

typedef struct {
    /** The binary at @path if it is open already, and otherwise NULL. */
    PlBinary *(*find)(const char *path, gpointer data);
    gpointer data;
    gboolean reads_dwarf; /**< for lines and inlined functions, which can take longer than a short run */
} PlSymbolSource;

/** Adds to @stacks the samples in @counts, a table from a GBytes of PlCodeAddress to a number. */
void pl_symbolise(GHashTable *counts, PlSymbolSource source, PlStacks *stacks);
