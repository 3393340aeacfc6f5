/* Work whose growth is known. The first argument chooses it, and the second is its size, or a file of that size.
 * Without a second, the size is that of standard input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define APART __attribute__((noinline, used))

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(unsigned long turns)
{
    unsigned long x = turns;
    for (unsigned long i = 0; i < turns; i++)
        x = x * x + i;
    sink = x;
}

/* No argument or variable of its own tells how much there is to do. */
APART void append(void)
{
    const char *items = getenv("ITEMS");
    spin(items ? 8 * atol(items) : 0);
}

APART void steady(void)
{
    spin(20000);
}

APART void all_pairs(const char *digits)
{
    spin(atol(digits) * atol(digits) * 8);
}

static long size_of_job(const char *word)
{
    struct stat file;
    long bytes = 0;
    if (word)
        return stat(word, &file) == 0 ? file.st_size : atol(word);
    while (getchar() != EOF)
        bytes++;
    return bytes;
}

int main(int count, char **words)
{
    long n = size_of_job(count > 2 ? words[2] : NULL);
    char digits[32];
    snprintf(digits, sizeof digits, "%ld", n);
    if (strcmp(words[1], "pairs") == 0)
        all_pairs(digits);
    for (long i = 0; i < n && strcmp(words[1], "steady") == 0; i++)
        steady();
    for (long i = 0; i < n && strcmp(words[1], "append") == 0; i++) {
        snprintf(digits, sizeof digits, "%ld", i);
        setenv("ITEMS", digits, 1);
        append();
    }
    return 0;
}
