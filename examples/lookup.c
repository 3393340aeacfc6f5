/* A lookup whose cost depends on how it searches and on the size of the table.
 *
 *     gcc -O2 -g lookup.c -o lookup -lm && perflaw run -f lookup -- ./lookup */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ROWS = 1 << 15, ROUNDS = 1500 };

typedef enum { SCAN, PAIRS } Mode;

typedef struct {
    size_t rows;
    int *keys;
} Table;

/* Counts the rows that hold @key, or the pairs of rows that add up to it. */
__attribute__((noinline)) long lookup(const Table *table, Mode mode, int key)
{
    long found = 0;
    for (size_t i = 0; i < table->rows; i++) {
        if (mode == SCAN)
            found += table->keys[i] == key;
        else
            for (size_t k = 0; k < i; k++)
                found += table->keys[i] + table->keys[k] == key;
    }
    return found;
}

int main(void)
{
    static int keys[MOST_ROWS];
    for (size_t i = 0; i < MOST_ROWS; i++)
        keys[i] = (int)(drand48() * MOST_ROWS);

    long found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Mode mode = drand48() < 0.5 ? SCAN : PAIRS;
        Table table = { (size_t)exp2(mode == SCAN ? 7 + 8 * drand48() : 5 + 6 * drand48()), keys };
        found += lookup(&table, mode, (int)(drand48() * MOST_ROWS));
    }
    printf("found %ld\n", found);
    return 0;
}
