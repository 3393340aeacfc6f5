/* Posts some entries to a ledger. Each macro plants one regression. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noipa))

#ifndef CLOSING
#define CLOSING 1
#endif
#ifndef TITLE
#define TITLE 1
#endif
#ifndef POSTINGS
#define POSTINGS 1
#endif

static volatile long sink;

static inline __attribute__((always_inline)) void work(long steps)
{
    for (long step = 0; step < steps; step++)
        sink = sink + step;
}

APART void post(long amount)
{
    work(2000 + amount % 100);
}

APART void audit(long entries)
{
    work(50 * entries);
}

APART void print_title(void)
{
    work(100L * TITLE);
}

APART void close_books(long entries)
{
    work(1000 * entries * CLOSING);
}

APART void post_all(long entries)
{
    for (long i = 0; i < entries * POSTINGS; i++) {
        post(i);
#ifdef AUDIT
        audit(i);
#endif
    }
}

APART long count_words(long entries)
{
    char *text = calloc(entries * 2000 + 1, 1), word[4];
    long words = 0;
    memset(text, 'x', entries * 2000);
    /* sscanf measures all of the text first. */
    for (long i = 0; i < 4 * entries; i++)
        words += sscanf(text + i, "%3s", word);
    free(text);
    return words;
}

int main(int count, char **words)
{
    long entries = count > 1 ? strtol(words[1], NULL, 10) : 0;
    if (!entries) {
        char line[20];
        entries = fgets(line, sizeof line, stdin) ? strtol(line, NULL, 10) : 0;
    }
    print_title();
    post_all(entries);
#ifdef SCAN
    sink = count_words(entries);
#endif
    close_books(entries);
    return !entries;
}
