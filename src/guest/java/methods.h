/* SPDX-License-Identifier: MIT
 * methods.h: the methods that have a probe, by the number that the probe holds. Each asks for its site when
 * it is first called, since most of a library never is. */
#pragma once

#include "guest/java/layouts.h"

enum { PL_MAX_JAVA_METHODS = 1 << 18 };

typedef struct {
    const char *name;
    const PlJavaLayout *likely; /* that of the last argument */
} PlJavaParameter;

typedef struct {
    const char *name, *location;
    unsigned room; /* for the features of each argument */
    unsigned parameter_count;
    PlJavaParameter parameters[]; /* with `this` last */
} PlJavaMethod;

/** The number of a new method, or -1. Of its @parameters, @objects may have fields. */
jint pl_java_add_method(JNIEnv *jni, jstring name, jstring location, jobjectArray parameters, jint objects);

PlJavaMethod *pl_java_method(jint number);

/** The method's site; or 0 if it is not to be recorded any more, and its probe is then switched off. */
uint32_t pl_java_site(JNIEnv *jni, jint number);

/** The probe's tables, by number: the sites that are known, and whether it is off. NULL if the heap is full.
 */
const uint32_t *pl_java_sites(void);
jbooleanArray pl_java_retired(JNIEnv *jni);
