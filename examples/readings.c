/* Adds up a log of sensor readings. It looks linear, and is not.
 *
 *     cc -O2 -g readings.c -o readings && perflaw run -- ./readings 100000 */
#include <stdio.h>
#include <stdlib.h>

enum { LINE_BYTES = 16 };

__attribute__((noinline)) char *make_log(long lines)
{
    char *log = calloc(lines + 1, LINE_BYTES), *end = log;
    for (long i = 0; log && i < lines; i++)
        end += snprintf(end, LINE_BYTES, "%.3f\n", drand48() * 100);
    return log;
}

/* Returns the bytes that it used, or 0 at the end of @text. */
__attribute__((noinline)) long parse_reading(const char *text, double *reading)
{
#ifdef FIXED
    char *end;
    *reading = strtod(text, &end);
    return end - text;
#else
    int used = 0;
    return sscanf(text, "%lf%n", reading, &used) == 1 ? used : 0;
#endif
}

int main(int count, char **words)
{
    char *log = make_log(count > 1 ? labs(atol(words[1])) : 0);
    double sum = 0, reading;
    for (long at = 0, used; log && (used = parse_reading(log + at, &reading)); at += used)
        sum += reading;
    printf("sum %.0f\n", sum);
    free(log);
    return 0;
}
