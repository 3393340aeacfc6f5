/* abi.h: the registers, and where the System V calling convention puts arguments. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    PL_DWARF_FP = 6,
    PL_DWARF_SP = 7,
    PL_DWARF_PC = 16,
    PL_DWARF_REGISTERS = 17, /**< those that unwinding needs */
    PL_DWARF_FIRST_VECTOR = 17,
    PL_ARGUMENT_REGISTERS = 6,
    PL_VECTOR_REGISTERS = 8,
    PL_WORD = 8,
    /** From the stack pointer at entry to the call frame address, where stack arguments begin. */
    PL_ENTRY_FRAME_OFFSET = 8,
    /** From the frame pointer to the call frame address. */
    PL_FRAME_POINTER_OFFSET = 16,
    /** Where the thread pointer's block keeps the address of glibc's vector of thread-local blocks. */
    PL_THREAD_VECTOR_OFFSET = 8,
};

typedef struct {
    unsigned number; /**< DWARF's */
    const char *name;
    unsigned position; /**< in the agent's PlEntry */
} PlRegister;

extern const PlRegister pl_argument_registers[PL_ARGUMENT_REGISTERS];

/** The number that perf_event_open(2) has for each DWARF number. */
extern const guint8 pl_perf_registers[PL_DWARF_REGISTERS];

/** Go's first two arguments. Only the simulator runs Go, and only it has these positions. */
extern const PlRegister pl_go_registers[2];

/** Whether an argument can be in the register of this DWARF number at a function's entry. */
gboolean pl_abi_carries_arguments(unsigned number, gboolean is_go);

/* In rising order of precedence within one word. */
typedef enum {
    PL_CLASS_NONE,
    PL_CLASS_VECTOR_REST,
    PL_CLASS_FLOAT,
    PL_CLASS_INTEGER,
    PL_CLASS_X87,
    PL_CLASS_MEMORY
} PlClass;

/** A type, as far as the convention cares. Start from zeros and a size, then add each scalar in it. */
typedef struct {
    uint64_t size, alignment;
    PlClass words[2];
    gboolean is_vector;
} PlAbiType;

void pl_abi_type_add(PlAbiType *type, uint64_t offset, uint64_t size, PlClass kind);
void pl_abi_type_add_vector(PlAbiType *type, uint64_t offset, uint64_t size);

/** Whether a function that returns @type gets a hidden first argument that points to the result. */
gboolean pl_abi_type_is_returned_in_memory(const PlAbiType *type);

/** The places that earlier arguments have used. Start from zeros. */
typedef struct {
    unsigned integers, vectors;
    uint64_t stack;
} PlArguments;

typedef struct {
    gboolean on_stack;
    uint64_t stack_offset; /**< from the stack pointer at entry */
    int registers[2];      /**< DWARF number for each word, or -1 */
} PlPassing;

PlPassing pl_arguments_add(PlArguments *arguments, const PlAbiType *type);
