/* The program of the tutorial. It imports batches of random keys, and leaves out duplicates when it merges.
 * Usage: import [SEED]. With -DBAD_HASH, merging becomes quadratic. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Functions this small would be inlined, and an inlined call cannot be probed. */
#define NOINLINE __attribute__((noinline))

enum { FEWEST_ROWS = 50, MOST_ROWS = 2000, BATCHES = 600, SLOTS_PER_ROW = 4 };

typedef enum { APPEND, MERGE } Mode;

typedef struct {
    size_t rows;
    uint32_t *keys;
} Batch;

static size_t first_slot(uint32_t key, size_t slot_count)
{
#ifdef BAD_HASH
    slot_count = 2;
#endif
    return key % slot_count;
}

/* Keeps the first of each key, by way of a hash table in which 0 marks a free slot. */
NOINLINE void drop_duplicates(Batch *batch)
{
    static uint32_t slots[SLOTS_PER_ROW * MOST_ROWS];
    size_t slot_count = SLOTS_PER_ROW * batch->rows, kept = 0;
    memset(slots, 0, slot_count * sizeof *slots);
    for (size_t i = 0; i < batch->rows; i++) {
        uint32_t key = batch->keys[i];
        size_t slot = first_slot(key, slot_count);
        while (slots[slot] && slots[slot] != key)
            slot = slot + 1 < slot_count ? slot + 1 : 0;
        if (!slots[slot])
            batch->keys[kept++] = slots[slot] = key;
    }
    batch->rows = kept;
}

NOINLINE uint32_t checksum(const Batch *batch)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < batch->rows; i++)
        sum = (sum * 31 + batch->keys[i]) % 65521;
    return sum;
}

NOINLINE uint32_t import(Batch *batch, Mode mode)
{
    if (mode == MERGE)
        drop_duplicates(batch);
    return checksum(batch) + 1;
}

int main(int argc, char **argv)
{
    static uint32_t keys[MOST_ROWS];
    srand48(argc > 1 ? strtol(argv[1], NULL, 10) : 1);
    uint32_t sum = 0;
    for (int i = 0; i < BATCHES; i++) {
        Batch batch = { (size_t)(FEWEST_ROWS * pow((double)MOST_ROWS / FEWEST_ROWS, drand48())), keys };
        for (size_t row = 0; row < batch.rows; row++)
            keys[row] = (uint32_t)lrand48() + 1;
        sum += import(&batch, drand48() < 0.5 ? APPEND : MERGE);
    }
    printf("checksum %u\n", sum);
    return 0;
}
