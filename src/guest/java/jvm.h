/* SPDX-License-Identifier: MIT
 * jvm.h: what all parts of the Java extension share. */
#pragma once

#include "guest/wire/extension.h"

#include <jvmti.h>

extern const PlAgent *pl_java_agent;
extern jvmtiEnv *pl_jvmti;

/** Calls a function of JNI through the variable `jni`, or one of JVMTI. */
#define PL_JNI(function, ...) (*jni)->function(jni, ##__VA_ARGS__)
#define PL_JVMTI(function, ...) (*pl_jvmti)->function(pl_jvmti, __VA_ARGS__)

typedef char PlJavaText[PL_MAX_TEXT_BYTES + 1];

/** Notes the platform's class loader. */
bool pl_java_find_platform(JNIEnv *jni);

/** Whether @loader is one of the two that load the JDK's library. */
bool pl_java_is_jdk_loader(JNIEnv *jni, jobject loader);

/** Whether the last call threw. The exception is dropped, since the program must not find one of ours. */
bool pl_java_threw(JNIEnv *jni);

/** Copies as much of @string as fits. */
void pl_java_copy_string(JNIEnv *jni, jstring string, PlJavaText text);

static inline void pl_java_free(void *from_jvmti)
{
    PL_JVMTI(Deallocate, from_jvmti);
}

static inline void pl_java_give_number(uint64_t call, const char *name, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    pl_java_agent->api->number(call, name, bits);
}
