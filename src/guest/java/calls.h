/* SPDX-License-Identifier: MIT
 * calls.h: the native half of PerflawProbe, which a call reaches when it may have to be measured. */
#pragma once

#include "guest/java/jvm.h"

bool pl_java_bind_probe(JNIEnv *jni, jclass probe);

void JNICALL pl_java_on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread);
