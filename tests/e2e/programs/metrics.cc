// Functions whose cost in one metric is known exactly, or has a known least value.
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fcntl.h>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

#define KEEP __attribute__((noipa))
enum { PAGE = 4096, PAUSE_US = 20000 };

static std::mutex lock;
static std::shared_mutex shared_lock;
static void *volatile block;

KEEP void small(int n)
{
    free(block = malloc(n));
}

KEEP void allocates(int n)
{
    delete[] static_cast<char *>(block = new char[n]);
    free(block = realloc(calloc(n, 2), 4L * n));
    free(block = aligned_alloc(64, 64));
    for (int i = 0; i < 200; i++)
        small(8);
}

KEEP void touches(int pages)
{
    void *memory =
        mmap(nullptr, (long)pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < pages; i++)
        static_cast<volatile char *>(memory)[i * PAGE] = 1;
    for (int i = 0; i < 2000; i++)
        small(8);
    munmap(memory, (long)pages * PAGE);
}

KEEP long transfers(int n)
{
    static char buffer[PAGE];
    FILE *stream = fopen("/dev/zero", "r+");
    long moved = read(fileno(stream), buffer, n) + write(-1, buffer, n) + fwrite(buffer, 1, 2L * n, stream);
    return moved + fclose(stream);
}

KEEP void sleeps()
{
    usleep(PAUSE_US);
}

KEEP void computes()
{
    timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 < PAUSE_US);
}

KEEP void holds()
{
    std::shared_lock<std::shared_mutex> held(shared_lock);
    usleep(PAUSE_US);
}

KEEP void waits()
{
    std::unique_lock<std::mutex> held(lock);
    std::condition_variable().wait_for(held, std::chrono::microseconds(10 * PAUSE_US), [] { return false; });
}

KEEP void may_throw(int n)
{
    if (n % 2)
        throw std::range_error("odd");
}

int main()
{
    for (int n = 100; n <= 500; n += 100) {
        allocates(n);
        touches(n / 10);
        transfers(n);
    }
    sleeps(), computes(), holds();
    std::thread(waits).join();
    for (int n = 0; n < 10; n++) {
        try {
            may_throw(n);
        } catch (const std::range_error &) {
            free(block = malloc(n));
        }
    }
}
