/* accesses.h: the program's loads and stores, and the size of each measured call's input.
 *
 * The size of a call
 * is the words that it loads before it stores to them: the read memory size of Coppa, Demetrescu and Finocchi
 * (PLDI 2012). Each word has a stamp in shadow memory, that of the last measured call to use it. */
#pragma once

#include "guest/simulator/trace.h"

typedef struct {
    uint64_t *end;
    uint64_t site; /**< shifted, for the accesses that come next */
    uint64_t accesses[PL_TRACE_ROOM];
} PlAccessTrace;

extern PlAccessTrace pl_trace;
extern bool pl_measures_sizes, pl_models_cache;

/** The input of a measured call that is under way. */
typedef struct PlCallInput {
    struct PlCallInput *outer; /**< the measured call around it on the same stack, or NULL */
    uint64_t stamp;
    int64_t words; /**< Less those that it has yet to get from the calls within. */
} PlCallInput;

/** Each of these gives up measuring sizes if the shadow memory cannot be had, or would use up the addresses
 * that the program has just limited itself to. */
void pl_accesses_init(void);
void pl_accesses_heed_limit(void);

/** Empties the trace. The next three do that first. */
void pl_accesses_take_in(void);

void pl_input_begin(PlCallInput *input);
/** Ends the innermost, and returns its size in bytes. */
uint64_t pl_input_end(void);
/** Makes @innermost, which may be NULL, the call that is under way, and returns the one that was. */
PlCallInput *pl_input_exchange(PlCallInput *innermost);

/** What the kernel has written there is new input, even to a call that has read the place before. */
void pl_accesses_refill(Addr start, SizeT size);
/** Gives back the stamps of pages that are unmapped or replaced. */
void pl_accesses_forget(Addr start, SizeT size);
