/* What makes sampling hard, by the name on the command line. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline, used))

static volatile unsigned long sink;

/* Assembly that moves the stack pointer and has no frame rules and no size. */
void bare(unsigned long turns);
__asm__(".text\n.type bare, @function\nbare: push $0\npush $0\nnop\nnop\n1: dec %rdi\njnz 1b\nadd $16, "
        "%rsp\nret");

APART void call_bare(void)
{
    bare(200000000);
    sink++;
}

APART void tiny(void)
{
    sink++;
}

APART void call_tiny(void)
{
    for (int i = 0; i < 30000000; i++)
        tiny();
}

APART void read_clock(void)
{
    struct timespec now;
    for (int i = 0; i < 2000000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Most of its frame is never touched. */
APART void spin_in_large_frame(void)
{
    volatile char buffer[40000];
    for (int i = 0; i < 500000000; i++)
        buffer[0] = 1;
    sink += buffer[0];
}

static void *run_large_frame(void *unused)
{
    spin_in_large_frame();
    sink++;
    return unused;
}

/* A new thread has a fresh stack, whereas the loader has been all over the first one's. */
static void run_in_thread(void *(*run)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) == 0)
        pthread_join(thread, NULL);
}

/* Runs @command as a container would that does not allow sampling. */
static int run_without_sampling(char **command)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = { sizeof steps / sizeof *steps, steps };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
    return execv(command[0], command);
}

int main(int count, char **words)
{
    if (count > 2)
        return run_without_sampling(words + 2);
    if (strcmp(words[1], "tiny") == 0)
        call_tiny();
    else if (strcmp(words[1], "clock") == 0)
        read_clock();
    else if (strcmp(words[1], "large") == 0)
        run_in_thread(run_large_frame);
    else if (fork() == 0)
        call_bare();
    wait(NULL);
    return 0;
}
