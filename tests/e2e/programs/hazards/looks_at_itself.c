// Prints what it can see of its own environment, descriptors and signal actions, before and after an exec with no environment, then dies of a fault.
// build: gcc -O2 -g {src} -o {out}
// calls: report=2 crash=1
// timed: report
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

extern char **environ;

static void once(int number)
{
    dprintf(STDOUT_FILENO, "handled %d\n", number);
}

KEEP void report(int round)
{
    sigset_t blocked;
    struct rlimit files;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    getrlimit(RLIMIT_NOFILE, &files);
    printf("round %d, limit %lu:", round, files.rlim_cur);
    for (char **entry = environ; *entry; entry++)
        printf(" %.*s", (int)strcspn(*entry, "="), *entry);
    for (int descriptor = 0; descriptor < 64; descriptor++)
        putchar(fcntl(descriptor, F_GETFD) < 0 ? '.' : 'o');
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf(" %d%d%x", sigismember(&blocked, number), action.sa_handler == SIG_DFL, action.sa_flags);
    }
    puts("");
    fflush(stdout);
}

KEEP void crash(volatile long *nowhere)
{
    *nowhere = 123456789;
}

int main(int argc, char **argv)
{
    report(argc);
    if (argc == 1) {
        signal(SIGBUS, SIG_IGN);
        return execle(argv[0], argv[0], "again", NULL, (char *[]){ NULL });
    }
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = once, .sa_flags = SA_RESETHAND }, NULL);
    crash(NULL);
    return 0;
}
