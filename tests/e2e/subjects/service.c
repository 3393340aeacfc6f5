/* Requests whose cost has a known source. The arguments are the largest request, and the regression if any.
 */
#include <stdlib.h>

#define APART __attribute__((noinline, used))

static volatile unsigned long sink;
static char regression;

static inline __attribute__((always_inline)) void spin(unsigned long turns)
{
    unsigned long x = turns;
    for (unsigned long i = 0; i < turns; i++)
        x = x * x + i;
    sink = x;
}

APART void find_key(int size)
{
    spin((regression == 'k' ? 300UL : 30UL) * size);
}

APART void parse(int n)
{
    for (int i = 0; i < n; i++)
        find_key(n);
    sink++;
}

/* The costliest callee in all, but the same for every request. */
APART void checksum(void)
{
    spin(200000);
}

APART void write_line(void)
{
    spin(regression == 'b' ? 25000 : 10000);
}

APART void flush(void)
{
    for (int i = 0; i < (regression == 'w' || regression == 'b' ? 200 : 2); i++)
        write_line();
    sink++;
}

APART void reply(void)
{
    flush();
    sink++;
}

/* Cheap today. */
APART void deduplicate(int n)
{
    spin((unsigned long)n * n * n / 200);
}

APART void handle(int n)
{
    checksum();
    parse(n);
    reply();
    sink++;
}

int main(int count, char **words)
{
    int largest = atoi(words[1]);
    regression = count > 2 ? words[2][0] : '-';
    for (int i = 0; i < 300; i++) {
        int n = 4 + i * 7919 % largest;
        handle(n);
        deduplicate(n);
    }
    return 0;
}
