/* SPDX-License-Identifier: MIT
 * reads.h: the program that the agent runs at a call's entry to fetch its features.
 *
 * Each read yields one 64-bit value from the values of earlier reads. The agent ships them all as they are;
 * the recorder turns them into numbers. A read whose input is missing is missing too. */
#pragma once

#include <stdint.h>

/* No pointer, and as a number too odd to meet. */
#define PL_MISSING 0xfff5c0de4d155146ULL

enum {
    PL_MAX_READS = 1024,
    PL_MAX_TEXT = 1 << 24,  /* A longer string has no length. */
    PL_MAX_CHAIN = 1 << 16, /* Nor has a longer linked list. */
};

typedef enum {
    PL_READ_CONSTANT,   /* offset */
    PL_READ_REGISTER,   /* the integer register that the agent saves at position `offset`; see below */
    PL_READ_VECTOR,     /* the low half of vector register `offset` */
    PL_READ_STACK,      /* the stack pointer */
    PL_READ_OBJECT,     /* the load bias of the function's object */
    PL_READ_THREAD,     /* the thread pointer */
    PL_READ_THREADS,    /* how many threads the process has */
    PL_READ_LOAD,       /* `size` bytes at a + offset; any higher bytes are arbitrary */
    PL_READ_ADD,        /* a + b * offset */
    PL_READ_TEXT,       /* the length of the string at a + offset, which ends within `limit` bytes */
    PL_READ_SUM,        /* the sum of `limit` unsigned numbers of `size` bytes at a + offset */
    PL_READ_SIGNED_SUM, /* the same, of signed numbers */
    PL_READ_CHAIN,      /* how many links lead on from the one at a + offset */
    PL_READ_DISTANCE,   /* the elements of `limit` bytes from a to b, if those could lie in one array */
    PL_READ_LOCATE,     /* the address a, as a location (see plan.h) */
    PL_READ_IF_WITHIN,  /* a, if offset <= b < offset + limit */
    PL_READ_IF_BITS,    /* a, if b & limit == offset */
    PL_READ_IF_AMONG,   /* a, if b lies between a start and an end in the `limit` bounds from `offset` on */
    PL_READ_PRODUCT,    /* a * b, where either counts as 0 if it is negative */
} PlReadKind;

/* As the `limit` of a register whose type is not known: it is missing if it points into the program's memory.
 * The simulator's addresses are so low that they would pass for sizes. */
enum { PL_UNLESS_ADDRESS = 1 };

typedef struct {
    uint8_t kind, size;
    uint16_t a, b, unused;
    int64_t offset;
    uint64_t limit;
} PlRead;

typedef struct {
    uint32_t id, count;
    PlRead reads[]; /* The bounds follow them: 64-bit numbers, rising within each read's share. */
} PlReads;
