// Has functions whose first bytes are reached by a return, by loops with calls in them, by a jump table and by another function.
// build: gcc -O2 -g {src} -o {out}
// calls: short_call=100 loop_with_call=100 far_loop=100 joins_other=100 joined=100 two_bytes=100 table_loop=100
// may skip: table_loop
// timed: short_call loop_with_call far_loop joins_other joined two_bytes
#include <stdio.h>

#define FUNCTION(name, body)                                                                                 \
    __asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": " body "; .size " #name         \
            ", . - " #name "; .skip 8, 0x90")

long short_call(long (*callee)(void));
long loop_with_call(long n), far_loop(long n), joins_other(long n), joined(long n), two_bytes(void);
long table_loop(const unsigned char *program);

FUNCTION(short_call, "push %rbx; call *%rdi; pop %rbx; ret");
FUNCTION(loop_with_call, "xor %eax, %eax; 1: add %rdi, %rax; lea 0(%rdi), %rdx; mov %rdx, %rdi; call 2f; dec "
                         "%rdi; jg 1b; ret; 2: ret");
FUNCTION(far_loop, "1: dec %rdi; .skip 200, 0x90; jg 1b; lea 5(%rdi), %rax; ret");
FUNCTION(joins_other, "lea 7(%rdi), %rax; add $1000, %rax; jmp joined + 3");
FUNCTION(joined, "mov %rdi, %rax; add %rax, %rax; add $123456, %rax; ret");
FUNCTION(two_bytes, "cltq; ret");
FUNCTION(table_loop,
         "xor %eax, %eax; 1: movzbl (%rdi), %ecx; inc %rdi; inc %rax; lea 3f(%rip), %rdx; movslq "
         "(%rdx,%rcx,4), %rcx;"
         "add %rdx, %rcx; jmp *%rcx; 2: ret; .pushsection .rodata; 3: .long 2b - 3b, 1b - 3b; .popsection");

static long seven(void)
{
    return 7;
}

int main(void)
{
    long sum = 0;
    for (long n = 0; n < 100; n++) {
        two_bytes();
        sum += short_call(seven) + loop_with_call(n) + far_loop(n) + joins_other(n) + joined(n);
        sum += table_loop((const unsigned char[]){ 1, 1, 1, 0 });
    }
    printf("%ld\n", sum);
    return 0;
}
