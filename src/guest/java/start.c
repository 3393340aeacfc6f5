/* SPDX-License-Identifier: MIT
 * Reports Java's calls to the agent, by rewriting bytecode; JVMTI's own events for methods turn the JIT
 * compiler off. The agent loads this file once the JVM is running, so no option or variable shows it to the
 * program. */
#include "guest/java/calls.h"
#include "guest/java/costs.h"
#include "guest/java/loading.h"

#include <dlfcn.h>

enum { OLDEST_JDK = 17, REFERENCES_TO_START = 32 };

/* A launcher need not have loaded the library into the global scope. */
static JavaVM *find_jvm(void)
{
    void *library = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(JNI_GetCreatedJavaVMs) *list = library ? dlsym(library, "JNI_GetCreatedJavaVMs") : NULL;
    JavaVM *jvm;
    jsize count;
    return list && list(&jvm, 1, &count) == JNI_OK && count ? jvm : NULL;
}

static bool is_new_enough(void)
{
    jint version;
    return !PL_JVMTI(GetVersionNumber, &version) &&
           (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR >= OLDEST_JDK;
}

/* Classes come last, so that none is rewritten unless all the rest works. */
static bool follow_events(void)
{
    static const jvmtiEvent events[] = { JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
                                         JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_EVENT_THREAD_END,
                                         JVMTI_EVENT_CLASS_FILE_LOAD_HOOK };
    jvmtiCapabilities capabilities = { .can_generate_garbage_collection_events = true };
    jvmtiEventCallbacks callbacks = { .GarbageCollectionStart = pl_java_on_pause,
                                      .GarbageCollectionFinish = pl_java_on_pause_end,
                                      .ThreadEnd = pl_java_on_thread_end,
                                      .ClassFileLoadHook = pl_java_on_class_file };
    jvmtiError error = PL_JVMTI(AddCapabilities, &capabilities);
    error = error ? error : PL_JVMTI(SetEventCallbacks, &callbacks, sizeof callbacks);
    for (size_t i = 0; !error && i < sizeof events / sizeof *events; i++)
        error = PL_JVMTI(SetEventNotificationMode, JVMTI_ENABLE, events[i], NULL);
    return !error;
}

static const char *start(JNIEnv *jni)
{
    static const char *const unknown =
        "this JVM lacks parts of OpenJDK's that the probes use; run the program on OpenJDK";
    if (!is_new_enough())
        return "this JDK is older than 17; run the program on a newer one";
    if (!pl_java_find_platform(jni) || !pl_java_loading_start(jni))
        return unknown;
    if (!pl_java_costs_start(jni))
        return "alloc needs the module jdk.management; give java --add-modules jdk.management, or leave "
               "alloc out";
    return follow_events() ? NULL : unknown;
}

__attribute__((visibility("default"))) const char *perflaw_extension_start(const PlAgent *given)
{
    if (given->version != PL_EXTENSION_VERSION)
        return "perflaw-java.so is of another version of perflaw; build perflaw again";
    if (pl_jvmti) /* The program has tried to make a second JVM. */
        return NULL;
    pl_java_agent = given;
    JavaVM *jvm = find_jvm();
    JNIEnv *jni;
    if (!jvm || (*jvm)->GetEnv(jvm, (void **)&jni, JNI_VERSION_1_8) != JNI_OK)
        return "the JVM did not start";
    if ((*jvm)->GetEnv(jvm, (void **)&pl_jvmti, JVMTI_VERSION_1_2) != JNI_OK ||
        PL_JNI(PushLocalFrame, REFERENCES_TO_START))
        return "this JVM has no tool interface; run the program on OpenJDK's server JVM";
    const char *refusal = start(jni);
    PL_JNI(PopLocalFrame, NULL);
    return refusal;
}
