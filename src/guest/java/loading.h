/* SPDX-License-Identifier: MIT
 * loading.h: passes the program's classes through the rewriter as they load.
 *
 * No class is ever redefined. That would take the line numbers from older stack traces, and keep a running
 * loop from being compiled. */
#pragma once

#include "guest/java/jvm.h"

/** Defines our classes in the boot loader, where they need no path and no Java code to find them. */
bool pl_java_loading_start(JNIEnv *jni);

void JNICALL pl_java_on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader,
                                   const char *name, jobject domain, jint size, const unsigned char *bytes,
                                   jint *new_size, unsigned char **new_bytes);
