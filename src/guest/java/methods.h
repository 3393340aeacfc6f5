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
    bool is_bounded; /* It has no loop and calls no method of the JDK's, so its own code takes next to no
                        time. */
    /* For its reviews. Threads may overwrite one another's figures, as any of them will do. */
    bool is_compiled;
    uint64_t reviewed_at;
    uint64_t mean_ticks, least_mean_ticks; /* of a few measured calls in a row: the last, and the cheapest */
    unsigned room;                         /* for the features of each argument */
    unsigned parameter_count;
    PlJavaParameter parameters[]; /* with `this` last */
} PlJavaMethod;

/** What the probe knows of a method. Threads may overwrite one another's countdown, which only delays a
 * review. */
typedef struct {
    uint32_t site;               /* 0 until its first call */
    uint32_t calls_until_review; /* due at 1, and never at 0 */
} PlJavaSite;

/** The number of a new method, or -1. Of its @parameters, @objects may have fields. */
jint pl_java_add_method(JNIEnv *jni, jstring name, jstring location, jobjectArray parameters, jint objects,
                        bool is_bounded);

PlJavaMethod *pl_java_method(jint number);

/** The method's site; or 0 if it is not to be recorded any more, and its probe is then switched off. */
uint32_t pl_java_site(JNIEnv *jni, jint number);

void pl_java_note_duration(PlJavaMethod *method, uint64_t ticks, bool is_compiled);

/** The probe's tables, by number: the sites that are known, and whether it is off. NULL if the heap is full.
 */
const PlJavaSite *pl_java_sites(void);
jbooleanArray pl_java_retired(JNIEnv *jni);
