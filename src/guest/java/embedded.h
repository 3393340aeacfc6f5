/* SPDX-License-Identifier: MIT
 * embedded.h: the class files that the build puts into the extension; see tools/Embed.java. */
#pragma once

#include <jni.h>

typedef struct {
    const char *name;
    const jbyte *bytes;
    jsize size;
} PlEmbeddedClass;

/** In the order in which they can be defined, and then one without a name. */
extern const PlEmbeddedClass pl_java_embedded[];
