// Asks the kernel whether it has seccomp, as libseccomp does, by calls that fail and so restrict nothing.
// build: gcc -O2 -g {src} -o {out}
// calls: weigh=1000
// timed: weigh:len(text)
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noipa)) long weigh(const char *text, long n)
{
    return text[n % 4] * n;
}

int main(void)
{
    long sum = syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) +
               syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, NULL) +
               prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL);
    for (long n = 0; n < 1000; n++)
        sum += weigh("text", n);
    printf("%ld\n", sum);
    return 0;
}
