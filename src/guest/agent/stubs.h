/* SPDX-License-Identifier: MIT
 * stubs.h: gives each return address one stub, through which its calls report their exit. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** The stub that returns to @return_address, or 0 if its caller would not bear one or, with the loss noted,
 * if there is none to give. */
uint64_t pl_stub_for(uint64_t return_address);

/** The same stub if it is found at the first try, and otherwise 0. */
uint64_t pl_stub_at_hand(uint64_t return_address);

bool pl_is_stub(uint64_t address);

/** Where @return_address leads in the end: itself, unless it is in a stub. */
uint64_t pl_stub_unwrap(uint64_t return_address);

/** Savannah's libunwind has been loaded between @start and @end. */
void pl_stubs_meet_libunwind(uint64_t start, uint64_t end);
