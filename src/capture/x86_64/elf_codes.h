/* elf_codes.h: the processor's numbers in ELF headers and relocations. */
#pragma once

#include <elf.h>

#define PL_PROCESSOR_NAME "64-bit x86"
/* The newest level of it that Valgrind runs all of, as compilers call it. */
#define PL_SIMULATED_PROCESSOR "x86-64-v3"

enum {
    PL_ELF_MACHINE = EM_X86_64,
    PL_RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
    PL_RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    PL_RELOCATION_THREAD_OFFSET = R_X86_64_TPOFF64,
    PL_RELOCATION_THREAD_MODULE = R_X86_64_DTPMOD64,
};
