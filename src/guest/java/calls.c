/* SPDX-License-Identifier: MIT */
#include "guest/java/calls.h"

#include "guest/java/arguments.h"
#include "guest/java/costs.h"
#include "guest/wire/slab.h"

#include <stddef.h>

enum { SLOTS = 1 << 14, POOL = 1 << 14, MOST_TRIES = 256 };

/* What the probe needs of a thread, found by the thread's id. A thread whose slot is taken goes without: all
 * its calls come here, and have no caller. */
typedef struct {
    _Alignas(64) jlong owner; /* 0 if it is free */
    const void *counters;     /* as from PlAgent.counters() */
    uint32_t running;         /* the site of its innermost call */
} Slot;

_Static_assert(sizeof(Slot) == 64 && offsetof(Slot, counters) == 8 && offsetof(Slot, running) == 16 &&
                   sizeof(PlJavaSite) == 8 && offsetof(PlJavaSite, calls_until_review) == 4 &&
                   PL_COUNTER_BITS == 16 && sizeof(PlCounter) == 16 && offsetof(PlCounter, tally) == 8 &&
                   PL_TALLY_CALLS(PL_TALLY_STEP) == 1 && PL_TALLY_COUNTDOWN(PL_TALLY_STEP) == -1 &&
                   PL_KEY(1, 3) == (2ULL << 47 | 3) &&
                   PL_HASH(5, 7) == (7 * 0x9e3779b1u + 5 * 0x85ebca6bu) >> 16,
               "PerflawProbe.java has a copy of these");

/* A call that is being measured. Its token is the complement of its place in the pool, where a virtual thread
 * finds it wherever that runs next. */
typedef struct Call Call;
struct Call {
    _Alignas(64) jlong thread; /* 0 if it is free */
    uint64_t id;
    Call *below; /* in its thread, unless that is virtual */
    PlJavaMethod *method;
    uint64_t start, foreign_ticks; /* both when it began */
    uint32_t caller;
    uint16_t arguments_given;
    bool is_virtual, wants_features;
};

static Slot slots[SLOTS];
static Call pool[POOL];
static __thread Slot *own_slot;
static __thread Call *top;
static __thread uint32_t likely_free;

static const char compiled_feature[] = "sys.compiled";

static Slot *slot_of(jlong thread, bool is_virtual)
{
    /* A virtual thread could move to another carrier just after it had looked the counters up. */
    static const PlCounter *const no_counters;
    Slot *slot = &slots[(uint64_t)thread % SLOTS];
    jlong owner = __atomic_load_n(&slot->owner, __ATOMIC_ACQUIRE);
    if (owner == thread)
        return slot;
    if (owner ||
        !__atomic_compare_exchange_n(&slot->owner, &owner, thread, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return NULL;
    const void *counters = is_virtual ? NULL : pl_java_agent->counters();
    slot->counters = counters ? counters : &no_counters;
    slot->running = 0;
    own_slot = is_virtual ? own_slot : slot;
    return slot;
}

static Call *take_call(jlong thread)
{
    for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
        Call *call = &pool[likely_free % POOL];
        jlong none = 0;
        if (__atomic_compare_exchange_n(&call->thread, &none, thread, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            return call;
        likely_free += 2 * (uint32_t)thread + 1;
    }
    return NULL;
}

static void free_call(Call *call)
{
    top = call == top ? call->below : top;
    likely_free = call - pool;
    __atomic_store_n(&call->thread, 0, __ATOMIC_RELEASE);
}

/* A full stack can keep the probe from telling of an exit, and so can an exception out of super(). */
static void cancel_above(const Call *call)
{
    while (top && top != call) {
        pl_java_agent->api->cancel(top->id);
        free_call(top);
    }
}

/* The agent reads the total on its way into a call and out of it, so it must be told before. */
static void report_allocation(JNIEnv *jni)
{
    if (!pl_java_wants_allocation())
        return;
    PlOwnWork work = pl_java_begin_own_work(jni);
    pl_java_end_own_work(jni, work);
}

static jint JNICALL begin(JNIEnv *jni, jclass class, jint number, jlong thread, jboolean is_virtual)
{
    (void)class;
    uint32_t site = pl_java_site(jni, number);
    if (!site)
        return 0;
    Slot *slot = slot_of(thread, is_virtual);
    uint32_t caller = slot ? slot->running : 0;
    if (slot)
        slot->running = site;
    if (!is_virtual)
        report_allocation(jni);
    uint64_t id = pl_java_agent->begin(site, caller);
    Call *call = id ? take_call(thread) : NULL;
    if (!call) {
        if (id)
            pl_java_agent->api->cancel(id);
        return 1 + caller;
    }
    if (is_virtual)
        pl_java_agent->api->detach(id);
    call->id = id;
    call->below = top;
    top = is_virtual ? top : call;
    call->method = pl_java_method(number);
    call->caller = caller;
    call->arguments_given = 0;
    call->is_virtual = is_virtual;
    call->wants_features = pl_java_agent->api->pause(id);
    return ~(jint)(call - pool);
}

static Call *call_of(jint token)
{
    return &pool[(uint32_t)~token % POOL];
}

static PlJavaParameter *next_parameter(Call *call)
{
    return call->wants_features && call->arguments_given < call->method->parameter_count
               ? &call->method->parameters[call->arguments_given++]
               : NULL;
}

static jint JNICALL give_number(JNIEnv *jni, jclass class, jint token, jdouble argument)
{
    (void)jni, (void)class;
    Call *call = call_of(token);
    const PlJavaParameter *parameter = next_parameter(call);
    if (parameter)
        pl_java_give_number(call->id, parameter->name, argument);
    return token;
}

static jint JNICALL give_object(JNIEnv *jni, jclass class, jint token, jobject argument)
{
    (void)class;
    Call *call = call_of(token);
    PlJavaParameter *parameter = next_parameter(call);
    if (parameter)
        pl_java_read_argument(jni, call->id, parameter, argument, call->method->room);
    return token;
}

static void JNICALL start(JNIEnv *jni, jclass class, jint token)
{
    (void)jni, (void)class;
    Call *call = call_of(token);
    call->foreign_ticks = pl_java_foreign_ticks(call->is_virtual);
    if (call->wants_features) {
        pl_java_give_number(call->id, compiled_feature, true);
        pl_java_agent->api->resume(call->id);
    }
    call->start = pl_java_agent->ticks();
}

static void finish(JNIEnv *jni, Call *call, bool is_compiled)
{
    uint64_t ticks = pl_java_agent->ticks() - call->start;
    if (!call->is_virtual) {
        cancel_above(call);
        report_allocation(jni);
    }
    if (!is_compiled && call->wants_features)
        pl_java_give_number(call->id, compiled_feature, false);
    uint64_t foreign_ticks = pl_java_foreign_ticks(call->is_virtual) - call->foreign_ticks;
    if (foreign_ticks)
        pl_java_agent->exclude(call->id, foreign_ticks);
    pl_java_agent->api->end(call->id);
    if (ticks > foreign_ticks)
        pl_java_note_duration(call->method, ticks - foreign_ticks, is_compiled);
    free_call(call);
}

static jint JNICALL end(JNIEnv *jni, jclass class, jint token, jlong thread, jboolean is_compiled)
{
    (void)class;
    Call *call = call_of(token);
    if (__atomic_load_n(&call->thread, __ATOMIC_RELAXED) != thread)
        return 0; /* An error struck the probe after it had ended the call, and the handler tries again. */
    uint32_t caller = call->caller;
    finish(jni, call, is_compiled);
    return caller;
}

static jlong JNICALL address_of_slots(JNIEnv *jni, jclass class)
{
    (void)jni, (void)class;
    return (jlong)slots;
}

static jlong JNICALL address_of_sites(JNIEnv *jni, jclass class)
{
    (void)jni, (void)class;
    return (jlong)pl_java_sites();
}

static jbooleanArray JNICALL retired(JNIEnv *jni, jclass class)
{
    (void)class;
    return pl_java_retired(jni);
}

bool pl_java_bind_probe(JNIEnv *jni, jclass probe)
{
    static const JNINativeMethod natives[] = {
        { "begin", "(IJZ)I", begin },
        { "give", "(ID)I", give_number },
        { "give", "(ILjava/lang/Object;)I", give_object },
        { "start", "(I)V", start },
        { "end", "(IJZ)I", end },
        { "slots", "()J", address_of_slots },
        { "sites", "()J", address_of_sites },
        { "retired", "()[Z", retired },
    };
    return PL_JNI(RegisterNatives, probe, natives, sizeof natives / sizeof *natives) == JNI_OK;
}

/* A thread that ends with frames on its stack is in System.exit(), and its calls end here. A constructor's
 * may be one that super() threw out of long ago. */
void JNICALL pl_java_on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jvmti;
    jint frames = 0;
    if (top)
        PL_JVMTI(GetFrameCount, thread, &frames);
    while (top) {
        if (frames && !strstr(top->method->name, ".<init>"))
            finish(jni, top, false);
        else
            cancel_above(top->below);
    }
    if (own_slot)
        __atomic_store_n(&own_slot->owner, 0, __ATOMIC_RELEASE);
    own_slot = NULL;
}
