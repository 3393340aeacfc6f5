// Ends threads from inside nested calls with pthread_cancel and pthread_exit, relying on cleanup handlers in the frames above.
// build: gcc -O2 -g -fexceptions {src} -o {out} -lpthread
// build: gcc -O2 -g {src} -o {out} -lpthread
// calls: serve=20 wait_for_work=20 clean_up=40
// timed: clean_up
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

static sem_t waiting;
static long cleaned;

KEEP void clean_up(void *weight)
{
    cleaned += 2 * (long)weight;
}

KEEP void wait_for_work(long id)
{
    sem_post(&waiting);
    if (id % 2)
        pthread_exit((void *)id);
    for (;;)
        pause();
}

KEEP void serve(long id)
{
    pthread_cleanup_push(clean_up, (void *)1);
    wait_for_work(id);
    pthread_cleanup_pop(0);
}

static void *worker(void *id)
{
    pthread_cleanup_push(clean_up, (void *)100);
    serve((long)id);
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void)
{
    int as_expected = 0;
    sem_init(&waiting, 0, 0);
    for (long id = 0; id < 20; id++) {
        pthread_t thread;
        void *result;
        if (pthread_create(&thread, NULL, worker, (void *)id))
            return 2;
        sem_wait(&waiting);
        if (id % 2 == 0)
            pthread_cancel(thread);
        pthread_join(thread, &result);
        as_expected += result == (id % 2 ? (void *)id : PTHREAD_CANCELED);
    }
    printf("ended as expected %d cleaned %ld\n", as_expected, cleaned);
    return !(as_expected == 20 && cleaned == 4040);
}
