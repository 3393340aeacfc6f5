// A runtime compiled ahead of time: one part has unwind rules but lists its return addresses, another has no rules.
// build: gcc -O2 -g {src} -o {out}
// build: gcc -O2 -g -DWITHOUT_RULES {src} -o {out}
// calls: collect=2000
#include <stdint.h>
#include <stdio.h>

#ifdef WITHOUT_RULES
#define RULE(text) ""
#define CALLS "2"
#define TURNS 1000
#else
#define RULE(text) text ";"
#define CALLS "40"
#define TURNS 50
#endif

/* Each call passes the stack pointer, under which its return address then lies. */
__asm__(".section .data.rel; .p2align 3; returns: .text; .type managed, @function; managed:" RULE(
    ".cfi_startproc") "push %rbx;" RULE(".cfi_def_cfa_offset 16") "xor %ebx, %ebx;"
                                                                  ".rept " CALLS "; mov %rsp, %rdi; call "
                                                                  "collect; 1: add %eax, %ebx;"
                                                                  ".section .data.rel; .quad 1b; .text; "
                                                                  ".endr;"
                                                                  "mov %ebx, %eax; pop %rbx; ret;" RULE(
                                                                      ".cfi_endproc") ".size managed, . - "
                                                                                      "managed;"
                                                                                      ".section .data.rel; "
                                                                                      ".quad 0; .text");
extern const uintptr_t returns[];
int managed(void);

__attribute__((noipa)) int is_listed(uintptr_t address)
{
    for (const uintptr_t *listed = returns; *listed; listed++)
        if (*listed == address)
            return 1;
    return 0;
}

__attribute__((noipa, used)) int collect(const uintptr_t *frame)
{
    return is_listed(frame[-1]) * 2;
}

int main(void)
{
    int found = 0;
    for (int i = 0; i < TURNS; i++)
        found += managed();
    printf("%d\n", found);
    return 0;
}
