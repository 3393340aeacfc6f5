/* SPDX-License-Identifier: MIT */
#include "guest/agent/epoch.h"

#include "guest/agent/session.h"

static uint32_t changes;

void pl_epoch_advance(void)
{
    __atomic_fetch_add(&changes, 1, __ATOMIC_SEQ_CST);
}

uint32_t pl_epoch_now(void)
{
    /* The recorder's tick bounds how long a change that we did not hear of can mislead us. */
    return pl_load(&changes) + pl_session->tick;
}
