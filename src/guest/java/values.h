/* SPDX-License-Identifier: MIT
 * values.h: reads numbers and lengths out of fields. No method is called, so none of the program's code runs.
 * What cannot be read is NAN. */
#pragma once

#include "guest/java/layouts.h"

/** An object, which may be null, with its layout, which is NULL if there is none. */
typedef struct {
    jobject object;
    const PlJavaLayout *layout;
} PlJavaObject;

static inline bool pl_java_is_reference(const PlJavaField *field)
{
    return *field->signature == 'L' || *field->signature == '[';
}

/** The value of a primitive @field. */
double pl_java_number_in(JNIEnv *jni, jobject owner, const PlJavaField *field);

/** What a reference @field leads to, as a new local reference. */
PlJavaObject pl_java_object_in(JNIEnv *jni, jobject owner, PlJavaField *field);

/** The elements in an array, a string, or one of the JDK's collections. */
double pl_java_length(JNIEnv *jni, PlJavaObject value);
