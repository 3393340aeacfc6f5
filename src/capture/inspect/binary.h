/* binary.h: a program or library on disk: its segments, symbols and relocations. Addresses are the file's. */
#pragma once

#include "capture/inspect/debug_files.h"
#include "capture/x86_64/image.h"

#include <elfutils/libdwfl.h>

typedef struct {
    const char *name; /**< As in the symbol table, less any version. */
    uint64_t address, size;
    gboolean is_global, is_indirect;
    gboolean
        is_variant; /**< It is made up, for a version that the indirect function of this name may choose. */
} PlSymbol;

/** A word of the global offset table that the loader fills in. */
typedef struct {
    enum { PL_SLOT_ADDRESS, PL_SLOT_THREAD_OFFSET, PL_SLOT_THREAD_MODULE } kind;
    const char *symbol; /**< "" for the object's own thread-local block. */
    int64_t addend;
} PlSlot;

typedef struct PlDebug PlDebug;
typedef struct PlNames PlNames;
typedef struct PlLineCache PlLineCache;

typedef struct {
    char *path;
    const char *name;   /**< The last part of the path. */
    const char *soname; /**< "" if it has none. */
    GPtrArray *needed;  /**< const char *: the sonames of the libraries that it is linked with. */
    char *identity;     /**< The same for copies of this very file, and for no other. */
    PlImage image;
    uint64_t frame_index;  /**< The address of its .eh_frame_hdr, or 0. */
    GArray *unwind_starts; /**< uint64_t, rising: where that says that each set of rules begins. */
    PlRange span;          /**< of all that it loads */
    PlRange writable;      /**< of the data that can change */
    uint64_t dynamic;      /**< The address of its dynamic section, or 0. */
    uint64_t thread_block_size;
    gboolean is_program, has_interpreter, is_go;
    const char *hazard;                               /**< Why nothing in it may be patched, or NULL. */
    GArray *functions, *variables, *thread_variables; /**< PlSymbol, by rising address. */
    GHashTable *slots;                                /**< PlSlot by address. */
    GArray *link_sections;                            /**< PlRange: those of the procedure linkage table. */

    Dwfl *dwfl;
    Dwfl_Module *module;
    PlDebugFile debug_file;
    GStringChunk *strings;

    /* Later modules make these when they are first needed, and give them to `indexes` to free. */
    GData *indexes;
    PlDebug *debug;            /**< See debug.h. */
    PlNames *names;            /**< See functions.h. */
    PlLineCache *line_cache;   /**< See line_cache.h. */
    gint64 slowest_compile_us; /**< See plan_cache.c. */
} PlBinary;

/** Fails unless @path is an ELF program or library for this processor. */
PlBinary *pl_binary_open(const char *path, GError **error);
/** The same, without the symbols. */
PlBinary *pl_binary_open_bare(const char *path, GError **error);
void pl_binary_free(PlBinary *binary); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlBinary, pl_binary_free)

/** The first section whose name has that @ending, and its @header; or NULL. */
Elf_Scn *pl_binary_section(const PlBinary *binary, const char *ending, GElf_Shdr *header);

gboolean pl_binary_is_system_library(const PlBinary *binary);

/** The one of @symbols that holds @address, or NULL. */
const PlSymbol *pl_symbols_at(const GArray *symbols, uint64_t address);
const PlSymbol *pl_symbols_named(const GArray *symbols, const char *name);
