// Turns a fault in a function's very first instruction into an exception.
// build: g++ -O2 -g -fnon-call-exceptions {src} -o {out}
// calls: peek=200
#include <csignal>
#include <cstdio>

__attribute__((noipa)) long peek(const long *value)
{
    return *value * 1000;
}

static void on_fault(int number)
{
    throw number;
}

int main()
{
    struct sigaction action = {};
    action.sa_handler = on_fault;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    long sum = 0;
    for (long i = 0; i < 200; i++) {
        try {
            sum += peek(i % 2 ? &i : nullptr);
        } catch (int number) {
            sum += number;
        }
    }
    printf("%ld\n", sum);
}
