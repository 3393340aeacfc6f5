/* SPDX-License-Identifier: MIT
 * cpu.h: all that the agent's C code knows of the processor. The rest is in the assembly files beside it. */
#pragma once

#include "guest/wire/x86_64.h"

#include <stdint.h>
#include <sys/ucontext.h>

enum { PL_PAGE_SHIFT = 12, PL_PAGE = 1 << PL_PAGE_SHIFT, PL_ADDRESS_BITS = 47 };

/* The stack as pl_enter_thunk leaves it. Changes are loaded back into the registers.
 * pl_argument_registers, in the recorder, knows this order. */
typedef struct {
    uint64_t rdx, rsi, rdi, r8, r9, r10, r11, rcx, rax;
    uint64_t return_address;
} PlEntry;

/* Where a call goes on: at `code`, and through `stub` unless that is 0. */
typedef struct {
    uint64_t code, stub;
} PlResume;

/* The kernel's struct sigaction. */
typedef struct {
    uint64_t handler, flags, restorer, mask;
} PlAction;

#pragma GCC visibility push(hidden)
void pl_enter_thunk(void);
void pl_return_from_signal(void);
/** Calls the calibration sites PL_SITE_NESTING and, within it, PL_SITE_EMPTY. */
void pl_calibration_round(void);
/** Calls PL_SITE_COLD. */
void pl_calibration_cold(void);
extern const char pl_transfer_resumed[], pl_transfer_end[];
extern const int32_t __start_pl_guarded_loads[], __stop_pl_guarded_loads[];
#pragma GCC visibility pop

static inline long pl_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uint64_t pl_cpu_ticks(void)
{
    uint32_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
    return (uint64_t)high << 32 | low;
}

/** Each turn is a slow chain and much padding, so turns overlap only as far as the core can look ahead. An
 * awake sibling thread takes half of that window, even while it waits for memory. */
static inline uint64_t pl_cpu_time_fixed_loop(void)
{
    uint32_t turns = 4, product;
    __asm__ volatile("lfence");
    uint64_t start = pl_cpu_ticks();
    __asm__ volatile("lfence; .p2align 5; 1: xor %1, %1; .rept 40; imul %1, %1; .endr; .rept 130; nop; .endr;"
                     "dec %0; jnz 1b; lfence"
                     : "+r"(turns), "=&r"(product)
                     :
                     : "cc");
    return pl_cpu_ticks() - start;
}

static inline uint64_t pl_cpu_counter(uint32_t index)
{
    uint32_t low, high;
    __asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
    return (uint64_t)high << 32 | low;
}

static inline uint64_t pl_cpu_thread_pointer(void)
{
    uint64_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/** One instruction, so that no signal handler can come between the load and the store. */
static inline void pl_cpu_add(uint64_t *word, uint64_t amount)
{
    __asm__ volatile("addq %1, %0" : "+m"(*word) : "er"(amount));
}

static inline void pl_cpu_copy(void *to, const void *from, uint64_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline uint64_t pl_cpu_argument(const PlEntry *entry, unsigned index)
{
    const uint64_t *arguments[] = { &entry->rdi, &entry->rsi, &entry->rdx, &entry->rcx };
    return *arguments[index];
}

static inline uint64_t pl_cpu_register(const PlEntry *entry, uint64_t position)
{
    return ((const uint64_t *)entry)[position % 8];
}

/** The agent never writes a vector register, so they still hold the caller's arguments. */
static inline uint64_t pl_cpu_vector(uint64_t index)
{
    uint64_t value = 0;
#define VECTOR(n)                                                                                            \
    case n:                                                                                                  \
        __asm__ volatile("movq %%xmm" #n ", %0" : "=r"(value));                                              \
        break;
    switch (index) {
        VECTOR(0) VECTOR(1) VECTOR(2) VECTOR(3) VECTOR(4) VECTOR(5) VECTOR(6) VECTOR(7)
    }
#undef VECTOR
    return value;
}

/** The word at @address, or @otherwise if that faults and the handler calls pl_cpu_skip_load(). */
static inline uint64_t pl_cpu_guarded_load(uint64_t address, uint64_t otherwise)
{
    __asm__ volatile("1: mov (%1), %0\n"
                     "2: .pushsection pl_guarded_loads, \"a\"\n"
                     ".long 1b - ., 2b - 1b\n"
                     ".popsection"
                     : "+r"(otherwise)
                     : "r"(address));
    return otherwise;
}

static inline uint64_t *pl_cpu_program_counter(ucontext_t *context)
{
    return (uint64_t *)&context->uc_mcontext.gregs[REG_RIP];
}

/** If @context is at a guarded load, moves it past that and returns 1. */
static inline int pl_cpu_skip_load(ucontext_t *context)
{
    uint64_t *pc = pl_cpu_program_counter(context);
    for (const int32_t *load = __start_pl_guarded_loads; load < __stop_pl_guarded_loads; load += 2) {
        if (*pc == (uint64_t)load + load[0]) {
            *pc += load[1];
            return 1;
        }
    }
    return 0;
}

/** The first five bytes, lowest first, of a jump at @address to @destination. */
static inline uint64_t pl_cpu_jump(uint64_t address, uint64_t destination)
{
    return (destination - (address + PL_JUMP_SIZE)) << 8 | 0xe9;
}

/** Whether @size bytes of code at @address can be replaced at once under running threads. */
static inline int pl_cpu_can_replace_live(uint64_t address, unsigned size)
{
    enum { CACHE_LINE = 64 };
    return address % CACHE_LINE + size <= CACHE_LINE;
}
