/* file_text.h: writes contracts in the syntax that parse.h reads, with every digit that they hold.
 * The caller frees each result. */
#pragma once

#include "data/law/contract.h"

/** All its lines, each with its line ending. */
char *pl_contract_text(const PlContract *contract);

/** The first line alone: "sort.time", "insert.alloc <= 64B", "sort.time is O(n*log2(n))". */
char *pl_contract_title(const PlContract *contract);
