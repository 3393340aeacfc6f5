/* SPDX-License-Identifier: MIT
 * texts.h: the names and labels that programs make up as they run, each stored once for all processes.
 *
 * A text's id is its position in `words`, and is never 0. Texts are only added, and without a lock. */
#pragma once

#include <stdint.h>

enum {
    PL_MAX_TEXT_BYTES = 255,
    PL_MAX_TEXTS = 1 << 16,
    PL_TEXT_SLOTS = 2 * PL_MAX_TEXTS,
    PL_TEXT_WORDS = 1 << 20,
};

typedef struct {
    uint32_t site;     /* the one of this name; 0 if nobody has asked for it, or PL_NO_SITE */
    uint32_t follower; /* the name of the feature that last came after one of this name */
    char bytes[];
} PlText;

typedef struct {
    uint32_t count, used;
    uint32_t slots[PL_TEXT_SLOTS];                     /* a hash table of ids */
    uint32_t words[PL_TEXT_WORDS + PL_MAX_TEXT_BYTES]; /* with room for a whole text at any id */
} PlTexts;

static inline PlText *pl_text_at(PlTexts *texts, uint32_t id)
{
    return (PlText *)&texts->words[id % PL_TEXT_WORDS];
}

/* What asks for a site by name. */
typedef enum {
    PL_NAMED_REGION,
    PL_NAMED_SCRIPT,     /* a function in an interpreted language */
    PL_NAMED_BUILTIN,    /* one that its interpreter provides */
    PL_NAMED_BACKGROUND, /* one of a script's thousands, which gets features only if it proves costly */
} PlNamedKind;

/* A feature that the program itself has given to a call. */
typedef struct {
    uint32_t name, is_label;
    uint64_t value; /* the bits of a double, or the id of a text */
} PlAttached;

/* For a call of a named site, and for that of a patched function. */
enum { PL_MAX_ATTACHED = 64, PL_MAX_ATTACHED_TO_PROBE = 12 };
