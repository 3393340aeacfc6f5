/* SPDX-License-Identifier: MIT */
#include "guest/java/costs.h"

#include "guest/wire/metric.h"

/* Pauses do not overlap, and only one thread tells of them. */
static uint64_t paused_ticks, pause_start, pause_call;
static uint32_t collector_site;
static __thread uint64_t own_ticks;

static jobject thread_bean;
static jmethodID allocated_bytes;
static __thread jlong reported_bytes;

static bool find_allocated_bytes(JNIEnv *jni)
{
    jclass bean = PL_JNI(FindClass, "com/sun/management/ThreadMXBean"),
           factory = bean ? PL_JNI(FindClass, "java/lang/management/ManagementFactory") : NULL;
    jmethodID get = factory ? PL_JNI(GetStaticMethodID, factory, "getThreadMXBean",
                                     "()Ljava/lang/management/ThreadMXBean;")
                            : NULL;
    jobject found = get ? PL_JNI(CallStaticObjectMethod, factory, get) : NULL;
    if (pl_java_threw(jni) || !found || !PL_JNI(IsInstanceOf, found, bean))
        return false;
    allocated_bytes = PL_JNI(GetMethodID, bean, "getCurrentThreadAllocatedBytes", "()J");
    return !pl_java_threw(jni) && (thread_bean = PL_JNI(NewGlobalRef, found));
}

bool pl_java_costs_start(JNIEnv *jni)
{
    collector_site = pl_java_agent->site("{collector}", PL_NAMED_SCRIPT, "");
    return !(pl_java_agent->metrics & PL_METRIC_BIT(PL_METRIC_ALLOC)) || find_allocated_bytes(jni);
}

void JNICALL pl_java_on_pause(jvmtiEnv *jvmti)
{
    (void)jvmti;
    pause_start = pl_java_agent->ticks();
    pause_call = collector_site ? pl_java_agent->begin(collector_site, 0) : 0;
}

void JNICALL pl_java_on_pause_end(jvmtiEnv *jvmti)
{
    (void)jvmti;
    if (pause_call)
        pl_java_agent->api->end(pause_call);
    uint64_t now = pl_java_agent->ticks();
    if (pause_start && now > pause_start)
        __atomic_fetch_add(&paused_ticks, now - pause_start, __ATOMIC_RELAXED);
    pause_start = pause_call = 0;
}

uint64_t pl_java_foreign_ticks(bool is_virtual)
{
    return __atomic_load_n(&paused_ticks, __ATOMIC_RELAXED) + (is_virtual ? 0 : own_ticks);
}

bool pl_java_wants_allocation(void)
{
    return thread_bean;
}

/* The total is -1 in a virtual thread, and the call may overflow a stack that is nearly full. */
static uint64_t take_fresh_bytes(JNIEnv *jni)
{
    jlong total = PL_JNI(CallLongMethod, thread_bean, allocated_bytes), before = reported_bytes;
    if (pl_java_threw(jni) || total < 0)
        return 0;
    reported_bytes = total;
    return total > before ? total - before : 0;
}

void pl_java_report_allocation(JNIEnv *jni)
{
    if (thread_bean)
        pl_java_agent->allocated(take_fresh_bytes(jni));
}

PlOwnWork pl_java_begin_own_work(JNIEnv *jni)
{
    pl_java_report_allocation(jni);
    return (PlOwnWork){ pl_java_agent->ticks(), pl_java_foreign_ticks(false) };
}

void pl_java_end_own_work(JNIEnv *jni, PlOwnWork work)
{
    if (thread_bean)
        take_fresh_bytes(jni);
    uint64_t counted_until = work.start + (pl_java_foreign_ticks(false) - work.foreign),
             now = pl_java_agent->ticks();
    own_ticks += now > counted_until ? now - counted_until : 0;
}
