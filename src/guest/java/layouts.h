/* SPDX-License-Identifier: MIT
 * layouts.h: what there is to read in the objects of a class. It is worked out once for each class, and does
 * not keep the class from being unloaded. */
#pragma once

#include "guest/java/jvm.h"

typedef enum {
    PL_SHAPE_PLAIN,
    PL_SHAPE_STRING,
    PL_SHAPE_ARRAY,
    /* These have keys: the fields of the JDK's that hold the answer. */
    PL_SHAPE_ENUM,       /* its name */
    PL_SHAPE_BOX,        /* a value that stands for the whole */
    PL_SHAPE_SIZED,      /* its length, or an object with the same length */
    PL_SHAPE_RANGE,      /* where its elements start and end, and for a ring, the array that they lie in */
    PL_SHAPE_STRIPED,    /* a count, and an array of cells with more of it */
    PL_SHAPE_ONE_OR_TWO, /* its second element, which is a bare Object if there is none */
    PL_SHAPE_BITS,       /* a word with a bit for each element */
    PL_SHAPE_EMPTY,
    PL_SHAPE_SINGLETON,
} PlJavaShape;

typedef struct PlJavaLayout PlJavaLayout;

typedef struct {
    const char *name, *signature;
    jfieldID id;
    const PlJavaLayout *likely; /* that of the last object in it */
} PlJavaField;

enum { PL_MOST_KEYS = 3 };

struct PlJavaLayout {
    const PlJavaLayout *next;
    jweak class;
    const char *signature, *name;
    PlJavaShape shape;
    PlJavaField *keys;
    PlJavaField *fields; /* those that the program's classes declare */
    unsigned field_count;
};

/** The layout of @object, or NULL. @likely is tried first, and gets the answer. */
const PlJavaLayout *pl_java_layout(JNIEnv *jni, jobject object, const PlJavaLayout **likely);
