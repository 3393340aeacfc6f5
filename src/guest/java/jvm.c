/* SPDX-License-Identifier: MIT */
#include "guest/java/jvm.h"

const PlAgent *pl_java_agent;
jvmtiEnv *pl_jvmti;

static jobject platform_loader;

bool pl_java_threw(JNIEnv *jni)
{
    bool threw = PL_JNI(ExceptionCheck);
    if (threw)
        PL_JNI(ExceptionClear);
    return threw;
}

bool pl_java_find_platform(JNIEnv *jni)
{
    jclass loaders = PL_JNI(FindClass, "java/lang/ClassLoader");
    jmethodID get = PL_JNI(GetStaticMethodID, loaders, "getPlatformClassLoader", "()Ljava/lang/ClassLoader;");
    jobject loader = PL_JNI(CallStaticObjectMethod, loaders, get);
    return !pl_java_threw(jni) && (platform_loader = PL_JNI(NewGlobalRef, loader));
}

bool pl_java_is_jdk_loader(JNIEnv *jni, jobject loader)
{
    return !loader || PL_JNI(IsSameObject, loader, platform_loader);
}

void pl_java_copy_string(JNIEnv *jni, jstring string, PlJavaText text)
{
    enum { MOST_BYTES_PER_CHAR = 3 };
    char whole[MOST_BYTES_PER_CHAR * PL_MAX_TEXT_BYTES + 1] = "";
    jsize length = PL_JNI(GetStringLength, string);
    PL_JNI(GetStringUTFRegion, string, 0, length < PL_MAX_TEXT_BYTES ? length : PL_MAX_TEXT_BYTES, whole);
    *(char *)mempcpy(text, whole, strnlen(whole, PL_MAX_TEXT_BYTES)) = '\0';
}
