// Limits its address space and files, changes its user if it can, and only then starts threads and many short children.
// build: gcc -O2 -g {src} -o {out} -lpthread
// calls: work=3040
// timed: work:n
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

__attribute__((noipa)) long work(long n)
{
    return n * 1000 + 1;
}

static void *worker(void *sum)
{
    for (long n = 0; n < 10; n++)
        *(long *)sum += work(n);
    return NULL;
}

int main(void)
{
    long sum = 0;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 3 });
    setrlimit(RLIMIT_AS, &(struct rlimit){ 1UL << 31, 1UL << 31 });
    if (getuid() == 0 && setuid(NOBODY) != 0)
        return 2;
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, worker, &sum);
        pthread_join(thread, NULL);
    }
    for (int i = 0; i < 300; i++) {
        int status;
        if (fork() == 0)
            _exit(worker(&sum) != NULL);
        wait(&status);
        sum += status;
    }
    printf("%ld\n", sum);
    return 0;
}
