/* code_scan.h: what one pass over a function's machine code reveals about the data that it uses. */
#pragma once

#include "capture/x86_64/image.h"

/** An 8-byte load from the stack, which may be of the return address. */
typedef struct {
    uint64_t address;
    unsigned base; /**< DWARF number of the register */
    int64_t offset;
} PlStackLoad;

/** A word copied between two places in an unoptimised frame, as offsets from the frame pointer. */
typedef struct {
    int64_t from, to;
} PlFrameCopy;

typedef struct {
    GHashTable *offsets;   /**< The set of displacements and addresses in its memory operands. */
    GHashTable *constants; /**< The set of its immediates. */
    GArray *addresses;     /**< uint64_t: those of both that lie outside the code, and so may be of data. */
    GArray *compared;      /**< double: constants that it compares with. */
    GArray *callees;       /**< uint64_t */
    GArray *tail_callees;  /**< uint64_t */
    GArray *stack_loads;   /**< PlStackLoad */
    GArray *frame_copies;  /**< PlFrameCopy */
    gboolean uses_thread_pointer, jumps_through_pointer;
} PlCodeScan;

PlCodeScan *pl_code_scan_new(void);
/** These gather only calls, jumps and uses of the stack, which is quicker. */
PlCodeScan *pl_code_scan_new_of_flow(void);
void pl_code_scan_free(PlCodeScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCodeScan, pl_code_scan_free)

/** Adds what @code shows. */
void pl_code_scan_add(PlCodeScan *scan, const PlImage *image, PlRange code);

/** Whether the set @numbers has any from @start to @start + @size - 1; only the first few are tried. */
gboolean pl_code_scan_mentions(GHashTable *numbers, int64_t start, uint64_t size);

/** Whether the bytes before @return_address read as a direct call, whose @target is then set. */
gboolean pl_direct_call_before(const PlImage *image, uint64_t return_address, uint64_t *target);

enum { PL_CALL_WINDOW = 8 };
/** Whether @code may end in a direct call, or an indirect one of any length. */
gboolean pl_code_may_end_in_call(const uint8_t code[PL_CALL_WINDOW]);
