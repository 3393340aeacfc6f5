/* SPDX-License-Identifier: MIT */
#include "guest/java/methods.h"

#include <stdlib.h>

/* The last one is for sys.compiled. */
enum { MOST_FEATURES = PL_MAX_ATTACHED - 1 };

/* In a whole program, the methods that are called after these must earn their features. */
enum { MOST_WITH_FEATURES = 100 };

/* The recorder retires a method only after it has been optimised, which must then be done again. So the plain
 * cases are settled here, just short of the 5,000 calls at which HotSpot does that. */
enum {
    REVIEW_CALLS = 4000,
    HOT_INTERVAL_TICKS = 1 << 24,
    SHORT_TICKS = 1 << 11,
    SHORT_COLD_TICKS = 1 << 13,
    SHORT_BOUNDED_TICKS = 1 << 17,
    MEAN_CALLS = 3,
    GROWTH = 2,
};

static PlJavaMethod *methods[PL_MAX_JAVA_METHODS];
static PlJavaSite sites[PL_MAX_JAVA_METHODS];
static uint32_t method_count, called_count;
static jbooleanArray retired;

static const char *keep(JNIEnv *jni, jstring string)
{
    PlJavaText text;
    pl_java_copy_string(jni, string, text);
    PL_JNI(DeleteLocalRef, string);
    const char *copy = strdup(text);
    return copy ? copy : "";
}

jint pl_java_add_method(JNIEnv *jni, jstring name, jstring location, jobjectArray parameters, jint objects,
                        bool is_bounded)
{
    if (__atomic_load_n(&method_count, __ATOMIC_RELAXED) >= PL_MAX_JAVA_METHODS)
        return -1;
    uint32_t number = __atomic_fetch_add(&method_count, 1, __ATOMIC_RELAXED);
    jsize count = PL_JNI(GetArrayLength, parameters);
    PlJavaMethod *method =
        number < PL_MAX_JAVA_METHODS ? calloc(1, sizeof *method + count * sizeof(PlJavaParameter)) : NULL;
    if (!method)
        return -1;
    method->is_bounded = is_bounded;
    method->name = keep(jni, name);
    method->location = keep(jni, location);
    method->parameter_count = count < MOST_FEATURES ? count : MOST_FEATURES;
    unsigned spare = (MOST_FEATURES - method->parameter_count) / (pl_java_agent->has_patterns ? 1 : 2);
    method->room = 1 + (objects ? spare / objects : 0);
    for (unsigned i = 0; i < method->parameter_count; i++)
        method->parameters[i].name = keep(jni, PL_JNI(GetObjectArrayElement, parameters, i));
    __atomic_store_n(&methods[number], method, __ATOMIC_RELEASE);
    return number;
}

PlJavaMethod *pl_java_method(jint number)
{
    return __atomic_load_n(&methods[number], __ATOMIC_ACQUIRE);
}

void pl_java_note_duration(PlJavaMethod *method, uint64_t ticks, bool is_compiled)
{
    /* A pre-emption must not pass for the usual cost, so that can at most double at a time. */
    uint64_t mean = method->mean_ticks, most = (MEAN_CALLS + 1) * mean;
    mean = !mean ? ticks : ((MEAN_CALLS - 1) * mean + (ticks < most ? ticks : most)) / MEAN_CALLS;
    method->mean_ticks = mean;
    method->is_compiled = is_compiled;
    if (!method->least_mean_ticks || mean < method->least_mean_ticks)
        method->least_mean_ticks = mean;
}

static bool is_worth_probing(PlJavaMethod *method)
{
    uint64_t now = pl_java_agent->ticks(), elapsed = now - method->reviewed_at, mean = method->mean_ticks;
    method->reviewed_at = now;
    if (elapsed > (uint64_t)REVIEW_CALLS * HOT_INTERVAL_TICKS)
        return true;
    if (method->is_bounded)
        return mean > SHORT_BOUNDED_TICKS;
    /* Warm-up only makes calls cheaper, so a method whose calls have got dearer may be a growing one. */
    bool may_grow = mean > GROWTH * method->least_mean_ticks;
    return mean > (method->is_compiled || may_grow ? SHORT_TICKS : SHORT_COLD_TICKS);
}

static uint32_t ask_for_site(const PlJavaMethod *method)
{
    bool has_features = pl_java_agent->has_patterns ||
                        __atomic_fetch_add(&called_count, 1, __ATOMIC_RELAXED) < MOST_WITH_FEATURES;
    return pl_java_agent->site(method->name, has_features ? PL_NAMED_SCRIPT : PL_NAMED_BACKGROUND,
                               method->location);
}

static bool stays_probed(PlJavaMethod *method, PlJavaSite *entry)
{
    if (!entry->site) {
        method->reviewed_at = pl_java_agent->ticks();
        entry->calls_until_review = pl_java_agent->keeps_probes ? 0 : REVIEW_CALLS;
        entry->site = ask_for_site(method);
    } else if (entry->calls_until_review == 1) {
        entry->calls_until_review = REVIEW_CALLS;
        if (!is_worth_probing(method)) {
            pl_java_agent->miss_calls(entry->site, false);
            return false;
        }
    }
    return entry->site && !pl_java_agent->is_retired(entry->site);
}

uint32_t pl_java_site(JNIEnv *jni, jint number)
{
    PlJavaMethod *method = pl_java_method(number);
    if (method && stays_probed(method, &sites[number]))
        return sites[number].site;
    PL_JNI(SetBooleanArrayRegion, retired, number, 1, &(jboolean){ JNI_TRUE });
    return 0;
}

const PlJavaSite *pl_java_sites(void)
{
    return sites;
}

jbooleanArray pl_java_retired(JNIEnv *jni)
{
    jbooleanArray array = PL_JNI(NewBooleanArray, PL_MAX_JAVA_METHODS);
    retired = array ? PL_JNI(NewGlobalRef, array) : NULL;
    return array;
}
