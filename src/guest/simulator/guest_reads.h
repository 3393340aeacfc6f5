/* guest_reads.h: runs the reads of guest/wire/reads.h on the simulated program, whose pointers may be wild.
 */
#pragma once

#include "guest/simulator/x86_64/guest_state.h"

/** The number of @size bytes (1 to 8) at any @address, or PL_MISSING. */
uint64_t pl_guest_load(Addr address, unsigned size);

/** The program's memory may have been mapped or protected otherwise. */
void pl_guest_memory_changed(void);

extern unsigned pl_guest_threads;

/** Puts the values of @plan, for a call that is starting in the object loaded at @bias, in @values. */
void pl_guest_read(const PlGuestState *state, uint64_t bias, const PlReads *plan, uint64_t *values);
