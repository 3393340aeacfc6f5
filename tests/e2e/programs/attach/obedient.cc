// Does what each line of its input says, and answers with a line. It aborts if a system call fails.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <iterator>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

#define CHECK(condition) ((condition) ? void() : (std::perror(#condition), std::abort()))
#define PROBED extern "C" __attribute__((noinline))

static sem_t is_there, may_go;
static std::thread waiter;

static void wait_for_go()
{
    sem_post(&is_there);
    CHECK(sem_wait(&may_go) == 0);
}

template <typename Job> static void start_waiter(Job job)
{
    waiter = std::thread(job);
    CHECK(sem_wait(&is_there) == 0);
}

PROBED long work(long size)
{
    long sum = 0;
    for (long i = 0; i < size; i++) {
        sum += i * i;
        __asm__ volatile("" : "+r"(sum));
    }
    return sum;
}

PROBED long linger(long answer)
{
    wait_for_go();
    if (answer < 0)
        throw answer;
    return answer;
}

static void call_linger(long answer)
{
    try {
        CHECK(linger(answer) == answer && answer >= 0);
    } catch (long thrown) {
        CHECK(thrown == answer);
    }
}

// Its second instruction faults, and the handler then waits.
extern "C" long load(const long *address);
__asm__(".text; .p2align 4; .globl load; .type load, @function; load: .cfi_startproc; nop; mov (%rdi), %rax;"
        "inc %rax; ret; .cfi_endproc; .size load, . - load");

static long *page;

static void on_fault(int)
{
    wait_for_go();
    mprotect(page, sizeof *page, PROT_READ);
}

static void fault_in_first_bytes()
{
    static char stack[1 << 16];
    stack_t alternate = { stack, 0, sizeof stack };
    struct sigaction action = {};
    action.sa_handler = on_fault;
    action.sa_flags = SA_ONSTACK;
    CHECK(sigaltstack(&alternate, nullptr) == 0 && sigaction(SIGSEGV, &action, nullptr) == 0);
    page = (long *)mmap(nullptr, sizeof *page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(load(page) == 1);
}

// malloc_stats() writes to stderr with an arena locked, and a plug-in's constructor runs with the loader locked.
static ssize_t write_slowly(void *, const char *, size_t size)
{
    static bool has_waited;
    if (!has_waited) {
        has_waited = true;
        dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return wait_for_go(), 1; }, nullptr);
    }
    return (ssize_t)size;
}

extern "C" void on_plugin_load()
{
    FILE *real = stderr;
    stderr = fopencookie(nullptr, "w", { nullptr, write_slowly, nullptr, nullptr });
    setvbuf(stderr, nullptr, _IONBF, 0);
    malloc_stats();
    stderr = real;
}

static void receive_all(int socket)
{
    char bytes[3] = "";
    sem_post(&is_there);
    CHECK(recv(socket, bytes, 2, MSG_WAITALL) == 2 && std::strcmp(bytes, "ab") == 0);
}

static void restrict_call(unsigned number, unsigned action)
{
    sock_filter code[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                           BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
                           BPF_STMT(BPF_RET | BPF_K, action), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) };
    sock_fprog filter = { std::size(code), code };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

static void serve();

static long obey(const char *order, const char *word)
{
    static int sockets[2];
    long number = std::atol(word), answer = 0;
    auto is = [order](const char *name) { return std::strcmp(order, name) == 0; };
    if (is("work")) {
        for (long i = 0; i < number; i++)
            answer += work(1 + i * 7919 % 20000) >= 0;
    } else if (is("linger")) {
        start_waiter([number] { call_linger(number); });
    } else if (is("fault")) {
        start_waiter(fault_in_first_bytes);
    } else if (is("lock")) {
        start_waiter([word] { CHECK(dlopen(word, RTLD_NOW)); });
    } else if (is("receive")) {
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 && write(sockets[1], "a", 1) == 1);
        start_waiter([] { receive_all(sockets[0]); });
    } else if (is("go")) {
        CHECK(sockets[1] ? write(sockets[1], "b", 1) == 1 : sem_post(&may_go) == 0);
        waiter.join();
    } else if (is("plugin")) {
        answer = ((long (*)(long))dlsym(dlopen(word, RTLD_NOW), "probed_in_plugin"))(1);
    } else if (is("fork") && !(answer = fork())) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;; usleep(1000))
            CHECK(work(3) == 5);
    } else if (is("forbid") || is("deny")) {
        restrict_call(number, is("deny") ? SECCOMP_RET_ERRNO | EPERM : SECCOMP_RET_KILL_PROCESS);
    } else if (is("vfork")) {
        start_waiter([] {
            if (!vfork()) {
                wait_for_go();
                _exit(0);
            }
        });
    } else if (is("nap")) {
        std::thread([] { CHECK(sleep(1000) == 0); }).detach();
    } else if (is("retire")) {
        std::puts("0");
        std::thread(serve).detach();
        pthread_exit(nullptr);
    } else if (is("exit")) {
        std::exit((int)number);
    }
    return answer;
}

static void serve()
{
    int set = epoll_create1(0);
    epoll_event event = { EPOLLIN, {} };
    CHECK(epoll_ctl(set, EPOLL_CTL_ADD, 0, &event) == 0);
    for (char line[512], order[16], word[sizeof line];;) {
        CHECK(epoll_wait(set, &event, 1, -1) == 1);
        if (!std::fgets(line, sizeof line, stdin))
            _exit(0);
        *word = '\0';
        std::sscanf(line, "%15s %511s", order, word);
        std::printf("%ld\n", obey(order, word));
    }
}

// With arguments, it obeys the first two and executes the rest.
int main(int argc, char **argv)
{
    if (argc > 3) {
        obey(argv[1], argv[2]);
        execv(argv[3], argv + 3);
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    sem_init(&is_there, 0, 0);
    sem_init(&may_go, 0, 0);
    alarm(300); // A thread that has been led astray must not hang the tests.
    serve();
}
