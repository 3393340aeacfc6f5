/* instrument.h: adds the counting to each block of the program's code, as Valgrind translates it. */
#pragma once

#include "guest/simulator/core.h"

IRSB *pl_instrument(const IRSB *original, Addr start);
