/* SPDX-License-Identifier: MIT */
#include "guest/agent/requests.h"

enum {
    /* A stopped recorder must not hold the program for ever, but reading a huge binary takes a while. */
    PATIENCE_MS = 120000,
    /* A process that was attached to has not been started to wait for us. */
    ATTACHED_PATIENCE_MS = 2000,
    /* Requests that stay taken for this long, with none of them waiting for the recorder, are abandoned. */
    ABANDONED_MS = 2000,
    ANSWER_POLL_MS = 100,
    VACANCY_POLL_MS = 5,
};

/* The recorder is stopped or busy for as long as its tick stays at this. */
static uint32_t unanswered_at_tick;

static unsigned patience_ms(void)
{
    return pl_settings.is_attached ? ATTACHED_PATIENCE_MS : PATIENCE_MS;
}

static PlRequest *take_request(void)
{
    if (pl_settings.is_attached && unanswered_at_tick == pl_session->tick) {
        pl_session_lose(PL_LOSS_UNANSWERED);
        return NULL;
    }
    static bool has_given_up; /* A process waits in vain only once. */
    uint32_t pid = pl_session_own_pid();
    for (unsigned waited = 0, idle = 0; pl_session_is_live(); waited += VACANCY_POLL_MS) {
        idle += VACANCY_POLL_MS;
        for (PlRequest *request = pl_session->requests; request < pl_session->requests + PL_REQUESTS;
             request++) {
            uint32_t none = 0;
            if (!pl_load(&request->owner) && pl_claim(&request->owner, &none, pid))
                return request;
            if (pl_load(&request->is_waiting))
                idle = 0;
        }
        if (has_given_up || waited >= patience_ms() || idle >= ABANDONED_MS)
            break;
        pl_sleep(VACANCY_POLL_MS);
    }
    if (pl_session_is_live()) {
        has_given_up = true;
        pl_session_lose(PL_LOSS_UNANSWERED);
    }
    return NULL;
}

/* Frees @request, unless the recorder may still answer it. */
static uint32_t await_answer(PlRequest *request, PlRequestKind kind)
{
    request->kind = kind;
    request->answer = 0;
    pl_store(&request->is_waiting, true);
    pl_session_wake_recorder();
    for (unsigned waited = 0; pl_load(&request->is_waiting); waited += ANSWER_POLL_MS) {
        if (!pl_session_is_live())
            return 0;
        if (waited >= patience_ms()) {
            unanswered_at_tick = pl_session->tick;
            pl_session_lose(PL_LOSS_UNANSWERED);
            return 0;
        }
        pl_wait(&request->is_waiting, true, ANSWER_POLL_MS);
    }
    uint32_t answer = request->answer;
    pl_store(&request->owner, 0);
    return answer;
}

uint32_t pl_request(PlRequestKind kind, const char *path, uint64_t number)
{
    PlRequest *request = take_request();
    if (!request)
        return 0;
    if (!pl_write_absolute_path(request->path, PL_MAX_PATH, path)) {
        pl_store(&request->owner, 0);
        return 0;
    }
    request->number = number;
    return await_answer(request, kind);
}

const PlPlan *pl_request_plan(const char *path, uint64_t dynamic)
{
    uint32_t answer = pl_request(PL_ASKS_FOR_PLAN, path, dynamic);
    return answer && answer < PL_ARENA_SIZE ? (const PlPlan *)(pl_session->arena + answer) : NULL;
}

uint32_t pl_request_site(uint32_t name, PlNamedKind kind, const char *location)
{
    PlRequest *request = take_request();
    if (!request)
        return 0;
    size_t size = pl_length(location) + 1;
    pl_copy(request->path, location, size < PL_MAX_PATH ? size : PL_MAX_PATH);
    request->name = name;
    request->name_kind = kind;
    return await_answer(request, PL_ASKS_FOR_SITE);
}

uint32_t pl_request_run(const char *path, char *const *argv)
{
    PlRequest *request = take_request();
    if (!request)
        return 0;
    if (!pl_write_absolute_path(request->path, PL_MAX_PATH, path))
        *request->path = '\0';
    uint32_t count = 0, size = 0;
    for (bool fits = true; argv[count]; count++) {
        size_t bytes = pl_length(argv[count]) + 1;
        if ((fits &= size + bytes <= PL_MAX_ARGUMENT_BYTES)) {
            pl_copy(request->run.arguments + size, argv[count], bytes);
            size += bytes;
        }
    }
    request->run.count = count;
    request->run.size = size;
    request->run.start = pl_cpu_ticks();
    return await_answer(request, PL_ASKS_FOR_RUN);
}
