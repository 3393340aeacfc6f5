/* SPDX-License-Identifier: MIT
 * stubs.h: gives each return address one stub, through which its calls report their exit. */
#pragma once

#include "guest/wire/plan.h"

#include <stdbool.h>
#include <stdint.h>
#include <unwind.h>

/** The stub that returns to @return_address, or 0 if its caller would not bear one or, with the loss noted,
 * if there is none to give. */
uint64_t pl_stub_for(uint64_t return_address);

/** The same stub if it is found at the first try, and otherwise 0. */
uint64_t pl_stub_at_hand(uint64_t return_address);

/** Tells a new session of the stubs that were given out in earlier ones. */
void pl_stubs_log_all(void);

/** Keeps what pl_stub_personality() needs of @plan, of the object at @bias, for when its session is gone. */
void pl_stubs_remember_unwinder(const PlPlan *plan, uint64_t bias);

bool pl_is_stub(uint64_t address);

/** Where @return_address leads in the end: itself, unless it is in a stub. */
uint64_t pl_stub_unwrap(uint64_t return_address);

/** Called by an unwinder as an exception passes a stub. Savannah's libunwind is about to write a landing pad
 * over the place where it finds the return address, so this puts that back on the stack, clear of the table.
 */
_Unwind_Reason_Code pl_stub_personality(int version, _Unwind_Action actions, _Unwind_Exception_Class kind,
                                        struct _Unwind_Exception *exception, struct _Unwind_Context *context);
