/* A program to keep laws about: it counts the distinct words of random documents, and sorts them.
 * Usage: words SEED FEWEST_WORDS MOST_WORDS DOCUMENTS. With -DQUADRATIC, its hash function is broken. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

enum { WORD_SIZE = 8, LETTERS = 26, SLOTS_PER_WORD = 4 };

typedef struct {
    char text[WORD_SIZE];
} Word;

static uint32_t hash(const Word *word)
{
    uint32_t value = 2166136261U;
    for (const char *letter = word->text; *letter; letter++) {
        value = (value ^ (uint8_t)*letter) * 16777619U;
#ifdef QUADRATIC
        value &= LETTERS;
#endif
    }
    return value;
}

NOINLINE size_t count_distinct(const Word *words, size_t n, const Word **slots)
{
    size_t distinct = 0, size = SLOTS_PER_WORD * n;
    memset(slots, 0, size * sizeof *slots);
    for (size_t i = 0; i < n; i++) {
        size_t slot = hash(&words[i]) % size;
        while (slots[slot] && memcmp(slots[slot], &words[i], WORD_SIZE) != 0)
            slot = slot + 1 < size ? slot + 1 : 0;
        distinct += !slots[slot];
        slots[slot] = &words[i];
    }
    return distinct;
}

static int compare_words(const void *left, const void *right)
{
    return memcmp(left, right, WORD_SIZE);
}

NOINLINE char sort_words(Word *words, size_t n)
{
    qsort(words, n, sizeof *words, compare_words);
    return words[0].text[0];
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return EXIT_FAILURE;
    srand48(strtol(argv[1], NULL, 10));
    double fewest = strtod(argv[2], NULL), most = strtod(argv[3], NULL);
    Word *words = calloc((size_t)most, sizeof *words);
    const Word **slots = calloc((size_t)most * SLOTS_PER_WORD, sizeof *slots);
    size_t total = 0;
    for (long documents = strtol(argv[4], NULL, 10); documents > 0 && words && slots; documents--) {
        size_t n = (size_t)(fewest * pow(most / fewest, drand48()));
        for (size_t i = 0; i < n * (WORD_SIZE - 1); i++)
            words[i % n].text[i / n] = (char)('a' + lrand48() % LETTERS);
        total += count_distinct(words, n, slots) + (size_t)sort_words(words, n);
    }
    printf("%zu\n", total);
    free(words);
    free(slots);
    return EXIT_SUCCESS;
}
