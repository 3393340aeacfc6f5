/* SPDX-License-Identifier: MIT */
#include "guest/agent/attached.h"

#include "guest/agent/measure.h"

void pl_attached_insert(PlFrame *frame, const PlAttached *features, unsigned count)
{
    uint64_t *callees = (uint64_t *)&frame->call + frame->call.words;
    size_t words = count * PL_WORDS(PlAttached);
    for (size_t i = frame->call.callee_count * PL_WORDS(PlCallee); i-- > 0;)
        callees[i + words] = callees[i];
    for (unsigned i = 0; i < count; i++)
        ((PlAttached *)callees)[i] = features[i];
    frame->call.words += words;
}

PlAttached *pl_attached_find(PlAttached *features, unsigned count, uint32_t name)
{
    for (PlAttached *feature = features; feature < features + count; feature++)
        if (feature->name == name)
            return feature;
    return NULL;
}

void pl_attached_give(const PlThread *thread, PlFrame *frame, PlAttached feature)
{
    PlProbe probe = { .site = thread->slab->arcs[frame->call.arc % PL_MAX_ARCS].site % PL_MAX_SITES };
    const PlReads *reads = frame->call.reads ? pl_measure_reads(&probe) : NULL;
    size_t before = pl_settings.meter_count + pl_measure_feature_words(reads);
    size_t count = (frame->call.words - PL_WORDS(PlRingCall) - before) / PL_WORDS(PlAttached);
    if (count > PL_MAX_ATTACHED_TO_PROBE)
        return;
    PlAttached *earlier = pl_attached_find((PlAttached *)(frame->words + before), count, feature.name);
    if (earlier)
        *earlier = feature;
    else if (count < PL_MAX_ATTACHED_TO_PROBE)
        pl_attached_insert(frame, &feature, 1);
    else
        pl_session_lose(PL_LOSS_ATTACHED);
}
