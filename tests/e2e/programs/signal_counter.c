// Counts signals instead of dying of them, and answers each line of its input with the counts so far.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t counts[NSIG];

__attribute__((noipa)) void work(int number)
{
    counts[number]++;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        setsid();
    signal(SIGTERM, work);
    signal(SIGUSR1, work);
    signal(SIGUSR2, work);
    char line[8];
    do {
        printf("%d %d %d\n", counts[SIGTERM], counts[SIGUSR1], counts[SIGUSR2]);
        fflush(stdout);
    } while (fgets(line, sizeof line, stdin));
    return 0;
}
