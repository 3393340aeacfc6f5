/* SPDX-License-Identifier: MIT */
#include "guest/java/values.h"

#include <math.h>

enum { MOST_WRAPPERS = 8 };

double pl_java_number_in(JNIEnv *jni, jobject owner, const PlJavaField *field)
{
    switch (*field->signature) {
    case 'Z':
        return PL_JNI(GetBooleanField, owner, field->id);
    case 'B':
        return PL_JNI(GetByteField, owner, field->id);
    case 'C':
        return PL_JNI(GetCharField, owner, field->id);
    case 'S':
        return PL_JNI(GetShortField, owner, field->id);
    case 'I':
        return PL_JNI(GetIntField, owner, field->id);
    case 'J':
        return (double)PL_JNI(GetLongField, owner, field->id);
    case 'F':
        return PL_JNI(GetFloatField, owner, field->id);
    case 'D':
        return PL_JNI(GetDoubleField, owner, field->id);
    default:
        return NAN;
    }
}

static PlJavaObject with_layout(JNIEnv *jni, jobject object, PlJavaField *origin)
{
    return (PlJavaObject){ object, object ? pl_java_layout(jni, object, &origin->likely) : NULL };
}

PlJavaObject pl_java_object_in(JNIEnv *jni, jobject owner, PlJavaField *field)
{
    return with_layout(jni, pl_java_is_reference(field) ? PL_JNI(GetObjectField, owner, field->id) : NULL,
                       field);
}

static double length_of(JNIEnv *jni, PlJavaObject value, unsigned wrappers);

/* A key that is a number, or a box of one, is itself the length. */
static double length_in(JNIEnv *jni, jobject owner, PlJavaField *key, unsigned wrappers)
{
    if (!pl_java_is_reference(key))
        return pl_java_number_in(jni, owner, key);
    PlJavaObject inner = pl_java_object_in(jni, owner, key);
    double length = inner.layout && inner.layout->shape == PL_SHAPE_BOX
                        ? pl_java_number_in(jni, inner.object, inner.layout->keys)
                        : length_of(jni, inner, wrappers + 1);
    PL_JNI(DeleteLocalRef, inner.object);
    return length;
}

static double sum_of_cells(JNIEnv *jni, jobject owner, PlJavaField *key)
{
    jobjectArray cells = *key->signature == '[' ? PL_JNI(GetObjectField, owner, key->id) : NULL;
    double sum = 0;
    for (jsize i = cells ? PL_JNI(GetArrayLength, cells) : 0; i--;) {
        PlJavaObject cell = with_layout(jni, PL_JNI(GetObjectArrayElement, cells, i), key);
        if (cell.layout)
            sum += cell.layout->shape == PL_SHAPE_BOX ? pl_java_number_in(jni, cell.object, cell.layout->keys)
                                                      : NAN;
        PL_JNI(DeleteLocalRef, cell.object);
    }
    PL_JNI(DeleteLocalRef, cells);
    return sum;
}

static double one_or_two(JNIEnv *jni, jobject owner, PlJavaField *key)
{
    PlJavaObject second = pl_java_object_in(jni, owner, key);
    PL_JNI(DeleteLocalRef, second.object);
    return second.layout && strcmp(second.layout->signature, "Ljava/lang/Object;") != 0 ? 2 : 1;
}

static double length_of(JNIEnv *jni, PlJavaObject value, unsigned wrappers)
{
    if (!value.layout || wrappers > MOST_WRAPPERS)
        return NAN;
    jobject object = value.object;
    PlJavaField *keys = value.layout->keys;
    switch (value.layout->shape) {
    case PL_SHAPE_STRING:
        return PL_JNI(GetStringLength, object);
    case PL_SHAPE_ARRAY:
        return PL_JNI(GetArrayLength, object);
    case PL_SHAPE_SIZED:
        return length_in(jni, object, keys, wrappers);
    case PL_SHAPE_RANGE: {
        double span = pl_java_number_in(jni, object, &keys[1]) - pl_java_number_in(jni, object, keys);
        return span >= 0 ? span : keys[2].name ? span + length_in(jni, object, &keys[2], wrappers) : NAN;
    }
    case PL_SHAPE_STRIPED:
        return pl_java_number_in(jni, object, keys) + sum_of_cells(jni, object, &keys[1]);
    case PL_SHAPE_ONE_OR_TWO:
        return one_or_two(jni, object, keys);
    case PL_SHAPE_BITS:
        return *keys->signature == 'J' ? __builtin_popcountll(PL_JNI(GetLongField, object, keys->id)) : NAN;
    case PL_SHAPE_EMPTY:
        return 0;
    case PL_SHAPE_SINGLETON:
        return 1;
    default:
        return NAN;
    }
}

double pl_java_length(JNIEnv *jni, PlJavaObject value)
{
    return length_of(jni, value, 0);
}
