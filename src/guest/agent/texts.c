/* SPDX-License-Identifier: MIT */
#include "guest/agent/texts.h"

#define FNV_BASIS 0x811c9dc5u
#define FNV_PRIME 0x01000193u

PL_RARE static uint32_t store(PlTexts *texts, const char *text, size_t length, bool is_label)
{
    uint32_t words = (sizeof(PlText) + length) / sizeof *texts->words + 1;
    if (pl_load(&texts->count) >= (uint32_t)PL_MAX_TEXTS >> is_label ||
        pl_load(&texts->used) + words >= (uint32_t)PL_TEXT_WORDS >> is_label)
        return 0;
    __atomic_fetch_add(&texts->count, 1, __ATOMIC_RELAXED);
    uint32_t id = __atomic_fetch_add(&texts->used, words, __ATOMIC_RELAXED) + 1;
    if (id >= PL_TEXT_WORDS)
        return 0;
    pl_copy(pl_text_at(texts, id)->bytes, text, length);
    return id;
}

uint32_t pl_text_id(const char *text, bool is_label)
{
    if (!text)
        return 0;
    PlTexts *texts = &pl_session->texts;
    uint32_t hash = FNV_BASIS, stored = 0;
    size_t length = 0;
    for (; length < PL_MAX_TEXT_BYTES && text[length]; length++)
        hash = (hash ^ (uint8_t)text[length]) * FNV_PRIME;

    for (unsigned tries = 0; tries < PL_TEXT_SLOTS; tries++) {
        uint32_t *slot = &texts->slots[(hash + tries) % PL_TEXT_SLOTS], id = pl_load(slot);
        if (!id && !stored && !(stored = store(texts, text, length, is_label)))
            break;
        if (!id && pl_claim(slot, &id, stored))
            return stored;
        const char *found = pl_text_at(texts, id)->bytes;
        if (!found[length] && pl_same(found, text, length))
            return id;
    }
    pl_session_lose(PL_LOSS_NO_TEXT);
    return 0;
}

/* Calls mostly give the same names in the same order, and a guess that holds saves the way through a table
 * that has gone cold. */
uint32_t pl_text_id_after(uint32_t previous, const char *name)
{
    uint32_t *follower = &pl_text_at(&pl_session->texts, previous)->follower, guess = pl_load(follower);
    const char *rest = guess && name ? pl_after(name, pl_text_at(&pl_session->texts, guess)->bytes) : NULL;
    if (rest && !*rest)
        return guess;
    uint32_t id = pl_text_id(name, false);
    pl_store(follower, id);
    return id;
}
