/* SPDX-License-Identifier: MIT
 * arguments.h: the features of an object that a Java method is given. */
#pragma once

#include "guest/java/methods.h"

/** Gives @call at most @room features of @argument. Leaves local references, for the native method to drop.
 */
void pl_java_read_argument(JNIEnv *jni, uint64_t call, PlJavaParameter *parameter, jobject argument,
                           unsigned room);
