// A threaded program that does all that makes attaching hard, and aborts if any result is wrong. For each line
// of input it prints "well", once every thread has made progress. Its first argument is a plug-in to load and
// unload, and a second makes it lenient.
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <iterator>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define CHECK(condition) ((condition) ? void() : fail(#condition))
#define PROBED extern "C" __attribute__((noipa))

static void fail(const char *condition)
{
    std::printf("wrong: %s (errno %d)\n", condition, errno);
    std::fflush(stdout);
    std::abort();
}

// A thread is nearly always among the first bytes of these. The second needs a branch island, and the third
// waits in a system call there.
extern "C" long probed_loop(long turns), probed_far_loop(long turns),
    probed_wait(int file, void *byte, long size);
__asm__(R"(
.macro FUNCTION name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm
.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm
    .text
FUNCTION probed_loop
    xor %eax, %eax
1:  inc %eax
    dec %edi
    jnz 1b
    ret
END probed_loop
FUNCTION probed_far_loop
    xor %eax, %eax
1:  inc %eax
    .fill 60, 1, 0x90
    dec %edi
    jnz 1b
    ret
END probed_far_loop
FUNCTION probed_wait
    xor %eax, %eax
    syscall
    cltq
    ret
END probed_wait
)");

PROBED double probed_sum(long count)
{
    double sum = 0;
    for (long i = 1; i <= count; i++)
        sum += (double)i;
    return sum;
}

PROBED long probed_tiny(long number)
{
    return number * 3 + 1;
}

PROBED void probed_throw(int number, int pause_us)
{
    if (pause_us)
        CHECK(usleep(pause_us) == 0);
    throw number;
}

static void compute(unsigned round)
{
    long size = 1 + round * 7919 % 3000;
    errno = EDOM;
    CHECK(probed_loop(size) == size && probed_far_loop(size) == size);
    CHECK(probed_sum(size) == (double)(size * (size + 1) / 2));
    for (long i = 0; i < 500; i++)
        CHECK(probed_tiny(i) == i * 3 + 1);
    CHECK(errno == EDOM);
}

static void throw_and_catch(int number, int pause_us)
{
    try {
        probed_throw(number, pause_us);
        fail("nothing was thrown");
    } catch (int caught) {
        CHECK(caught == number);
    }
}

static void on_timer(int)
{
    int saved = errno;
    CHECK(probed_tiny(5) == 16);
    poll(nullptr, 0, 1); // So the handler is often under way, with its thread anywhere.
    errno = saved;
}

static void mask_timer(int how)
{
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(how, &timer, nullptr);
}

static void compute_amid_signals(unsigned round)
{
    static char stack[1 << 16];
    stack_t alternate = { stack, round / 1000 % 2 ? SS_DISABLE : 0, sizeof stack };
    if (round % 1000 == 0)
        sigaltstack(&alternate, nullptr);
    if (!round)
        mask_timer(SIG_UNBLOCK);
    compute(round);
}

static const char *plugin_path;

static void churn(unsigned round)
{
    std::vector<std::vector<char>> blocks;
    for (unsigned i = 0; i < 50; i++)
        blocks.emplace_back(1 + (round + i) * 977 % 5000, (char)i);
    for (unsigned i = 0; i < 50; i++)
        CHECK(blocks[i].back() == (char)i);
    throw_and_catch((int)round, 0);
    void *plugin = dlopen(plugin_path, RTLD_NOW);
    CHECK(plugin && ((long (*)(long))dlsym(plugin, "probed_in_plugin"))(round) == round + 1L &&
          dlclose(plugin) == 0);
    std::thread(compute, round).join();
    CHECK(usleep(500) == 0);
}

static void throw_late(unsigned round)
{
    throw_and_catch((int)round, 30000);
}

static void fork_children(unsigned round)
{
    pid_t child = fork();
    if (!child)
        _exit(probed_loop(100) == 100 && usleep(20000) == 0 && probed_tiny(round) == round * 3L + 1 ? 0 : 1);
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

// A tracer that dies just after it has stopped a thread cannot make up for the interruption.
static bool is_lenient;

static bool was_interrupted(long result)
{
    return is_lenient && result == -1 && errno == EINTR;
}

static void wait_in_epoll(unsigned)
{
    static int set = epoll_create1(0);
    epoll_event event;
    int result = epoll_wait(set, &event, 1, 20);
    CHECK(result == 0 || was_interrupted(result));
}

static void wait_for_signal(unsigned)
{
    sigset_t never;
    sigemptyset(&never);
    sigaddset(&never, SIGUSR2);
    timespec limit = { 0, 20000000 };
    CHECK(sigtimedwait(&never, nullptr, &limit) == -1 && (errno == EAGAIN || was_interrupted(-1)));
}

static int sockets[2], bulk[2], bell[2];

static void wait_on_socket(unsigned)
{
    char byte;
    CHECK(recv(sockets[0], &byte, 1, 0) == -1 && (errno == EAGAIN || was_interrupted(-1)));
}

static void wait_in_first_bytes(unsigned)
{
    char byte = 0;
    CHECK(probed_wait(bell[0], &byte, 1) == 1 && byte == '!');
}

enum { BULK_BYTES = 1 << 18, PRIME = 251 };

static void write_bulk(unsigned round)
{
    static unsigned char bytes[BULK_BYTES];
    for (unsigned i = 0; !round && i < sizeof bytes; i++)
        bytes[i] = i % PRIME;
    for (ssize_t done = 0, moved; done < BULK_BYTES; done += moved) {
        moved = write(bulk[1], bytes + done, BULK_BYTES - done);
        CHECK(moved == BULK_BYTES || (is_lenient && moved > 0));
    }
}

static void read_bulk(unsigned)
{
    static unsigned char bytes[BULK_BYTES / 8];
    static unsigned position;
    ssize_t got = read(bulk[0], bytes, sizeof bytes);
    for (ssize_t i = 0; i < got; i++, position = (position + 1) % BULK_BYTES)
        CHECK(bytes[i] == position % PRIME);
    CHECK(got > 0 && write(bell[1], "!", 1) == 1 && usleep(5000) == 0);
}

static void (*const jobs[])(unsigned) = { compute_amid_signals, churn,         throw_late, fork_children,
                                          wait_in_first_bytes,  read_bulk,     write_bulk, wait_in_epoll,
                                          wait_for_signal,      wait_on_socket };
static std::atomic<unsigned> rounds[std::size(jobs)];

int main(int argc, char **argv)
{
    is_lenient = argc > 2;
    plugin_path = argv[1];
    timeval period = { 0, 4000 };
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 && pipe(bulk) == 0 && pipe(bell) == 0);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &period, sizeof period);
    struct sigaction action = {};
    action.sa_handler = on_timer;
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGALRM, &action, nullptr);
    mask_timer(SIG_BLOCK);
    itimerval timer = { period, period };
    setitimer(ITIMER_REAL, &timer, nullptr);
    for (unsigned job = 0; job < std::size(jobs); job++)
        std::thread([job] {
            for (;;)
                jobs[job](rounds[job]++);
        }).detach();
    for (char line[16]; std::fgets(line, sizeof line, stdin);) {
        unsigned before[std::size(jobs)];
        for (unsigned job = 0; job < std::size(jobs); job++)
            before[job] = rounds[job];
        for (unsigned job = 0; job < std::size(jobs); job++)
            while (rounds[job] == before[job])
                CHECK(usleep(1000) == 0);
        std::puts("well");
        std::fflush(stdout);
    }
    _exit(0);
}
