// Forbids itself all but a few system calls, on pain of death, and in one child the clock as well.
// build: gcc -O2 -g {src} -o {out}
// calls: weigh=200001
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) long weigh(const char *text, long n)
{
    return text[n % 4] * n;
}

static void work_and_leave(void)
{
    char line[32];
    long sum = 0;
    for (long n = 0; n < 100000; n++)
        sum += weigh("text", n);
    syscall(SYS_exit, write(STDOUT_FILENO, line, sprintf(line, "%ld\n", sum)) < 0);
}

int main(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    int status = 0;
    if (fork() == 0) {
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
        work_and_leave();
    }
    wait(&status);
    dprintf(STDOUT_FILENO, "child %d, %ld\n", status, weigh("text", 1));
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 5, filter });
    work_and_leave();
}
