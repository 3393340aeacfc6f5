/* SPDX-License-Identifier: MIT */
#include "guest/java/layouts.h"

#include <classfile_constants.h>
#include <stdlib.h>

enum { BUCKETS = 1 << 12, MOST_FIELDS = 2 * PL_MAX_ATTACHED };

typedef struct {
    PlJavaShape shape;
    const char *keys[PL_MOST_KEYS];
    const char *classes; /* each between spaces, and without its package */
} Known;

/* size() may take a lock, walk a list or call the program's code, so the fields behind it are read instead.
 */
static const Known known[] = {
    { PL_SHAPE_STRING, { 0 }, " String " },
    { PL_SHAPE_ENUM, { "name" }, " Enum " },
    { PL_SHAPE_BOX,
      { "value" },
      " Boolean Byte Character Short Integer Long Float Double Optional AtomicBoolean AtomicInteger "
      "AtomicLong AtomicReference " },
    { PL_SHAPE_SIZED,
      { "size" },
      " ArrayList LinkedList PriorityQueue PriorityBlockingQueue HashMap TreeMap IdentityHashMap WeakHashMap "
      "EnumMap JumboEnumSet ArrayList$SubList AbstractList$SubList ImmutableCollections$SubList "
      "ImmutableCollections$SetN ImmutableCollections$MapN " },
    { PL_SHAPE_SIZED,
      { "count" },
      " AbstractStringBuilder Hashtable ArrayBlockingQueue LinkedBlockingQueue LinkedBlockingDeque "
      "ByteArrayOutputStream CharArrayWriter " },
    { PL_SHAPE_SIZED, { "elementCount" }, " Vector " },
    { PL_SHAPE_SIZED, { "elements" }, " ImmutableCollections$ListN " },
    { PL_SHAPE_SIZED, { "a" }, " Arrays$ArrayList " },
    { PL_SHAPE_SIZED, { "n" }, " Collections$CopiesList " },
    { PL_SHAPE_SIZED, { "array" }, " CopyOnWriteArrayList " },
    { PL_SHAPE_SIZED, { "al" }, " CopyOnWriteArraySet " },
    { PL_SHAPE_SIZED, { "adder" }, " ConcurrentSkipListMap " },
    { PL_SHAPE_SIZED, { "mag" }, " BigInteger " },
    { PL_SHAPE_SIZED, { "buf" }, " StringWriter " },
    { PL_SHAPE_SIZED, { "map" }, " HashSet Properties ConcurrentHashMap$CollectionView " },
    { PL_SHAPE_SIZED,
      { "c" },
      " Collections$UnmodifiableCollection Collections$SynchronizedCollection "
      "Collections$CheckedCollection " },
    { PL_SHAPE_SIZED,
      { "m" },
      " TreeSet TreeMap$KeySet ConcurrentSkipListSet Collections$SetFromMap Collections$UnmodifiableMap "
      "Collections$SynchronizedMap Collections$CheckedMap " },
    { PL_SHAPE_SIZED,
      { "this$0" },
      " HashMap$KeySet HashMap$Values HashMap$EntrySet LinkedHashMap$LinkedKeySet LinkedHashMap$LinkedValues "
      "LinkedHashMap$LinkedEntrySet TreeMap$Values TreeMap$EntrySet " },
    { PL_SHAPE_RANGE, { "head", "tail", "elements" }, " ArrayDeque " },
    { PL_SHAPE_RANGE, { "position", "limit" }, " Buffer " },
    { PL_SHAPE_RANGE, { "pos", "count" }, " ByteArrayInputStream CharArrayReader " },
    { PL_SHAPE_STRIPED, { "baseCount", "counterCells" }, " ConcurrentHashMap " },
    { PL_SHAPE_STRIPED, { "base", "cells" }, " LongAdder " },
    { PL_SHAPE_BOX, { "value" }, " ConcurrentHashMap$CounterCell Striped64$Cell " },
    { PL_SHAPE_ONE_OR_TWO, { "e1" }, " ImmutableCollections$List12 ImmutableCollections$Set12 " },
    { PL_SHAPE_BITS, { "elements" }, " RegularEnumSet " },
    { PL_SHAPE_EMPTY, { 0 }, " Collections$EmptyList Collections$EmptySet Collections$EmptyMap " },
    { PL_SHAPE_SINGLETON,
      { 0 },
      " Collections$SingletonList Collections$SingletonSet Collections$SingletonMap "
      "ImmutableCollections$Map1 " },
};

/* By the hash of the class's name. */
static const PlJavaLayout *buckets[BUCKETS];

/* "Ljava/util/Map$Entry;" gives "Map$Entry". The rest of a lambda's name differs between runs. */
static char *simple_name(const char *signature)
{
    const char *lambda = strstr(signature, "$$Lambda"), *slash = strrchr(signature, '/'),
               *start = slash ? slash + 1 : signature + 1;
    return strndup(start,
                   lambda && lambda > start ? lambda - start + strlen("$$Lambda") : strcspn(start, ".;"));
}

static const Known *find_known(jclass class)
{
    char *signature = NULL, word[PL_MAX_TEXT_BYTES];
    if (PL_JVMTI(GetClassSignature, class, &signature, NULL))
        return NULL;
    const char *name = strrchr(signature, '/');
    size_t length = strncmp(signature, "Ljava/", strlen("Ljava/")) == 0 ? strlen(name) : 0;
    bool fits = length && length < sizeof word;
    if (fits) {
        strcpy(word, name);
        word[0] = word[length - 1] = ' ';
    }
    pl_java_free(signature);
    for (size_t i = 0; fits && i < sizeof known / sizeof *known; i++)
        if (strstr(known[i].classes, word))
            return &known[i];
    return NULL;
}

/* Takes over the texts of @field if it is wanted. A subclass's field hides one of the same name. */
static bool place_field(PlJavaLayout *layout, const Known *keyed, PlJavaField field)
{
    for (unsigned i = 0; keyed && i < PL_MOST_KEYS; i++) {
        if (keyed->keys[i] && !layout->keys[i].name && strcmp(keyed->keys[i], field.name) == 0) {
            layout->keys[i] = field;
            return true;
        }
    }
    for (unsigned i = 0; i < layout->field_count; i++)
        if (strcmp(layout->fields[i].name, field.name) == 0)
            return false;
    if (keyed || layout->field_count == MOST_FIELDS)
        return false;
    layout->fields[layout->field_count++] = field;
    return true;
}

static void add_fields(PlJavaLayout *layout, jclass class, const Known *keyed)
{
    jint count, modifiers;
    jfieldID *ids;
    if (PL_JVMTI(GetClassFields, class, &count, &ids))
        return;
    for (jint i = 0; i < count; i++) {
        char *name, *signature;
        if (PL_JVMTI(GetFieldModifiers, class, ids[i], &modifiers) || modifiers & JVM_ACC_STATIC ||
            PL_JVMTI(GetFieldName, class, ids[i], &name, &signature, NULL) ||
            place_field(layout, keyed, (PlJavaField){ name, signature, ids[i], NULL }))
            continue;
        pl_java_free(name);
        pl_java_free(signature);
    }
    pl_java_free(ids);
}

static bool is_programs(JNIEnv *jni, jclass class)
{
    jobject loader = NULL;
    PL_JVMTI(GetClassLoader, class, &loader);
    bool is_jdks = pl_java_is_jdk_loader(jni, loader);
    PL_JNI(DeleteLocalRef, loader);
    return !is_jdks;
}

/* If a later JDK renames a key, the length is missing. */
static void describe(JNIEnv *jni, PlJavaLayout *layout, jclass own)
{
    const Known *keyed = NULL;
    for (jclass class = PL_JNI(NewLocalRef, own), below; class; PL_JNI(DeleteLocalRef, below)) {
        if (is_programs(jni, class))
            add_fields(layout, class, NULL);
        else if (keyed || (keyed = find_known(class)))
            add_fields(layout, class, keyed);
        below = class;
        class = PL_JNI(GetSuperclass, below);
    }
    layout->shape = keyed ? keyed->shape : PL_SHAPE_PLAIN;
    for (unsigned i = 0; keyed && i < PL_MOST_KEYS; i++)
        if (keyed->keys[i] && !layout->keys[i].name)
            layout->shape = PL_SHAPE_PLAIN;
}

static PlJavaLayout *make_layout(JNIEnv *jni, jclass class, const char *signature)
{
    PlJavaField found[PL_MOST_KEYS + MOST_FIELDS] = { 0 };
    PlJavaLayout draft = { .shape = PL_SHAPE_ARRAY, .keys = found, .fields = found + PL_MOST_KEYS };
    if (*signature != '[')
        describe(jni, &draft, class);
    size_t size = (PL_MOST_KEYS + draft.field_count) * sizeof *found;
    PlJavaLayout *layout = malloc(sizeof *layout + size);
    if (!layout)
        return NULL;
    *layout = draft;
    layout->keys = memcpy(layout + 1, found, size);
    layout->fields = layout->keys + PL_MOST_KEYS;
    layout->class = PL_JNI(NewWeakGlobalRef, class);
    layout->signature = signature;
    layout->name = simple_name(signature);
    return layout;
}

static const PlJavaLayout *look_up(JNIEnv *jni, jclass class)
{
    char *signature;
    if (PL_JVMTI(GetClassSignature, class, &signature, NULL))
        return NULL;
    uint32_t hash = 0;
    for (const char *letter = signature; *letter; letter++)
        hash = 31 * hash + *letter;
    const PlJavaLayout **bucket = &buckets[hash % BUCKETS],
                       *found = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    while (found && !PL_JNI(IsSameObject, found->class, class))
        found = found->next;
    PlJavaLayout *fresh = found ? NULL : make_layout(jni, class, signature);
    if (!fresh) {
        pl_java_free(signature);
        return found;
    }
    while (
        !__atomic_compare_exchange_n(bucket, &fresh->next, fresh, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        ;
    return fresh;
}

const PlJavaLayout *pl_java_layout(JNIEnv *jni, jobject object, const PlJavaLayout **likely)
{
    jclass class = PL_JNI(GetObjectClass, object);
    const PlJavaLayout *layout = __atomic_load_n(likely, __ATOMIC_ACQUIRE);
    if (!layout || !PL_JNI(IsSameObject, layout->class, class))
        __atomic_store_n(likely, layout = look_up(jni, class), __ATOMIC_RELEASE);
    PL_JNI(DeleteLocalRef, class);
    return layout;
}
