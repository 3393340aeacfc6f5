/* SPDX-License-Identifier: MIT */
#include "guest/java/methods.h"

#include <stdlib.h>

/* The last one is for sys.compiled. */
enum { MOST_FEATURES = PL_MAX_ATTACHED - 1 };

static PlJavaMethod *methods[PL_MAX_JAVA_METHODS];
static uint32_t sites[PL_MAX_JAVA_METHODS], method_count;
static jbooleanArray retired;

static const char *keep(JNIEnv *jni, jstring string)
{
    PlJavaText text;
    pl_java_copy_string(jni, string, text);
    PL_JNI(DeleteLocalRef, string);
    const char *copy = strdup(text);
    return copy ? copy : "";
}

jint pl_java_add_method(JNIEnv *jni, jstring name, jstring location, jobjectArray parameters, jint objects)
{
    if (__atomic_load_n(&method_count, __ATOMIC_RELAXED) >= PL_MAX_JAVA_METHODS)
        return -1;
    uint32_t number = __atomic_fetch_add(&method_count, 1, __ATOMIC_RELAXED);
    jsize count = PL_JNI(GetArrayLength, parameters);
    PlJavaMethod *method =
        number < PL_MAX_JAVA_METHODS ? calloc(1, sizeof *method + count * sizeof(PlJavaParameter)) : NULL;
    if (!method)
        return -1;
    method->name = keep(jni, name);
    method->location = keep(jni, location);
    method->parameter_count = count < MOST_FEATURES ? count : MOST_FEATURES;
    method->room = 1 + (objects ? (MOST_FEATURES - method->parameter_count) / objects : 0);
    for (unsigned i = 0; i < method->parameter_count; i++)
        method->parameters[i].name = keep(jni, PL_JNI(GetObjectArrayElement, parameters, i));
    __atomic_store_n(&methods[number], method, __ATOMIC_RELEASE);
    return number;
}

PlJavaMethod *pl_java_method(jint number)
{
    return __atomic_load_n(&methods[number], __ATOMIC_ACQUIRE);
}

uint32_t pl_java_site(JNIEnv *jni, jint number)
{
    const PlJavaMethod *method = pl_java_method(number);
    uint32_t site = __atomic_load_n(&sites[number], __ATOMIC_RELAXED);
    if (!site && method) {
        site = pl_java_agent->site(method->name, PL_NAMED_SCRIPT, method->location);
        __atomic_store_n(&sites[number], site, __ATOMIC_RELAXED);
    }
    if (site && !pl_java_agent->is_retired(site))
        return site;
    PL_JNI(SetBooleanArrayRegion, retired, number, 1, &(jboolean){ JNI_TRUE });
    return 0;
}

const uint32_t *pl_java_sites(void)
{
    return sites;
}

jbooleanArray pl_java_retired(JNIEnv *jni)
{
    jbooleanArray array = PL_JNI(NewBooleanArray, PL_MAX_JAVA_METHODS);
    retired = array ? PL_JNI(NewGlobalRef, array) : NULL;
    return array;
}
