/* SPDX-License-Identifier: MIT */
#include "guest/java/loading.h"

#include "guest/java/calls.h"
#include "guest/java/costs.h"
#include "guest/java/embedded.h"
#include "guest/java/methods.h"

#include <strings.h>

static jclass probe, rewriter;
static jmethodID rewrite;
static bool is_probe_bound, runs_source_file;

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A class may be defined without a @name. */
static bool is_under(const char *name, const char *const *packages)
{
    while (name && *packages && !has_prefix(name, *packages))
        packages++;
    return name && *packages;
}

/* An ending may go on to name parameters. */
static bool has_selected_ending(const char *name)
{
    size_t length = strlen(name);
    for (const char *ending = pl_java_agent->endings, *end; (end = strchr(ending, '\n')); ending = end + 1) {
        size_t size = strcspn(ending, "(\n");
        if (size <= length && strncasecmp(name + length - size, ending, size) == 0)
            return true;
    }
    return !*pl_java_agent->endings;
}

static jboolean JNICALL may_be_selected(JNIEnv *jni, jclass class, jstring name)
{
    (void)class;
    PlJavaText text;
    pl_java_copy_string(jni, name, text);
    if (has_selected_ending(text))
        return true;
    pl_java_agent->mention(text);
    return false;
}

static jint JNICALL add_method(JNIEnv *jni, jclass class, jstring name, jstring location,
                               jobjectArray parameters, jint objects, jboolean is_bounded)
{
    (void)class;
    return pl_java_add_method(jni, name, location, parameters, objects, is_bounded);
}

static void JNICALL bind_probe(JNIEnv *jni, jclass class)
{
    (void)class;
    is_probe_bound = pl_java_bind_probe(jni, probe);
}

static bool define_classes(JNIEnv *jni)
{
    for (const PlEmbeddedClass *each = pl_java_embedded; each->name; each++) {
        jclass class = PL_JNI(DefineClass, each->name, NULL, each->bytes, each->size);
        if (!class)
            return false;
        if (strcmp(each->name, "java/lang/invoke/PerflawProbe") == 0)
            probe = PL_JNI(NewGlobalRef, class);
        else if (strcmp(each->name, "perflaw/Rewriter") == 0)
            rewriter = PL_JNI(NewGlobalRef, class);
        PL_JNI(DeleteLocalRef, class);
    }
    return probe && rewriter;
}

static bool link_classes(JNIEnv *jni)
{
    static const JNINativeMethod natives[] = {
        { "bindProbe", "()V", bind_probe },
        { "mayBeSelected", "(Ljava/lang/String;)Z", may_be_selected },
        { "addMethod", "(Ljava/lang/String;Ljava/lang/String;[Ljava/lang/String;IZ)I", add_method },
    };
    if (PL_JNI(RegisterNatives, rewriter, natives, sizeof natives / sizeof *natives) != JNI_OK ||
        !(rewrite = PL_JNI(GetStaticMethodID, rewriter, "rewrite", "([BLjava/lang/ClassLoader;Z)[B")))
        return false;
    jmethodID link_probe = PL_JNI(GetStaticMethodID, rewriter, "linkProbe", "()V");
    PL_JNI(CallStaticVoidMethod, rewriter, link_probe);
    /* Any internals of the JDK that the probe lacks must show now, and not in a method of the program. */
    if (pl_java_threw(jni) || !is_probe_bound)
        return false;
    jclass handles = PL_JNI(FindClass, "java/lang/invoke/MethodHandleImpl");
    return handles && PL_JNI(GetStaticMethodID, handles, "isCompileConstant", "(Ljava/lang/Object;)Z") &&
           PL_JNI(GetStaticMethodID, probe, "enter", "(I)I");
}

bool pl_java_loading_start(JNIEnv *jni)
{
    char *command;
    if (!PL_JVMTI(GetSystemProperty, "sun.java.command", &command)) {
        runs_source_file = has_prefix(command, "jdk.compiler/com.sun.tools.javac.launcher.");
        pl_java_free(command);
    }
    bool is_ready = define_classes(jni) && link_classes(jni);
    return !pl_java_threw(jni) && is_ready;
}

/* The JDK puts proxies and reflection's helpers into the program's loaders, and `java Main.java` its compiler
 * too. */
static bool is_programs(JNIEnv *jni, jobject loader, const char *name)
{
    static const char *const helpers[] = { "jdk/internal/", "jdk/proxy", "sun/", "com/sun/proxy/", NULL };
    static const char *const compiler[] = { "com/sun/tools/", "com/sun/source/", "jdk/", NULL };
    return !pl_java_is_jdk_loader(jni, loader) && !is_under(name, helpers) &&
           !(runs_source_file && is_under(name, compiler));
}

static void replace_class_file(JNIEnv *jni, jobject loader, const unsigned char *bytes, jint size,
                               unsigned char **new_bytes, jint *new_size)
{
    jbyteArray input = PL_JNI(NewByteArray, size);
    if (pl_java_threw(jni))
        return;
    PL_JNI(SetByteArrayRegion, input, 0, size, (const jbyte *)bytes);
    jbyteArray output =
        PL_JNI(CallStaticObjectMethod, rewriter, rewrite, input, loader, pl_java_agent->has_patterns);
    if (pl_java_threw(jni) || !output)
        return;
    jint length = PL_JNI(GetArrayLength, output);
    if (PL_JVMTI(Allocate, length, new_bytes))
        return;
    PL_JNI(GetByteArrayRegion, output, 0, length, (jbyte *)*new_bytes);
    *new_size = length;
}

void JNICALL pl_java_on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader,
                                   const char *name, jobject domain, jint size, const unsigned char *bytes,
                                   jint *new_size, unsigned char **new_bytes)
{
    (void)jvmti, (void)redefined, (void)domain;
    if (!is_programs(jni, loader, name))
        return;
    PlOwnWork work = pl_java_begin_own_work(jni);
    replace_class_file(jni, loader, bytes, size, new_bytes, new_size);
    pl_java_end_own_work(jni, work);
}
