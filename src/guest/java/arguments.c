/* SPDX-License-Identifier: MIT */
#include "guest/java/arguments.h"

#include "guest/java/values.h"
#include "guest/wire/feature_paths.h"

#include <math.h>

enum { SPARE_REFERENCES = 24 };

typedef struct {
    PlJavaObject value;
    char path[PL_FEATURE_PATH_SIZE];
} Visit;

/* The search is breadth first, so the features nearest to the argument are the ones that fit. */
typedef struct {
    JNIEnv *jni;
    uint64_t call;
    unsigned room, objects;
    Visit queue[PL_MOST_OBJECTS];
} Search;

static void give_number(Search *search, const char *name, double value)
{
    if (isnan(value) || !search->room)
        return;
    search->room--;
    pl_java_give_number(search->call, name, value);
}

static void give_label(Search *search, const char *name, const char *text)
{
    if (!search->room)
        return;
    search->room--;
    pl_java_agent->api->label(search->call, name, text);
}

static void read_enum(Search *search, const char *path, PlJavaObject constant)
{
    JNIEnv *jni = search->jni;
    jstring name = PL_JNI(GetObjectField, constant.object, constant.layout->keys->id);
    PlJavaText text;
    if (!name)
        return;
    pl_java_copy_string(jni, name, text);
    PL_JNI(DeleteLocalRef, name);
    give_label(search, path, text);
}

/* An object that points back to its owner would only repeat the owner's features. */
static void enqueue(Search *search, const char *path, PlJavaObject value)
{
    JNIEnv *jni = search->jni;
    if (!value.layout->field_count || search->objects == PL_MOST_OBJECTS ||
        (search->objects && PL_JNI(IsSameObject, search->queue->value.object, value.object)))
        return;
    Visit *visit = &search->queue[search->objects];
    if (!pl_join_path(visit->path, path, "", ""))
        return;
    visit->value = (PlJavaObject){ PL_JNI(NewLocalRef, value.object), value.layout };
    search->objects++;
}

/* A type is worth a label only where it is not the @declared one. */
static void read_object(Search *search, const char *path, PlJavaObject value, const char *declared,
                        unsigned depth)
{
    char name[PL_FEATURE_PATH_SIZE];
    PlJavaShape shape = value.layout->shape;
    if (shape == PL_SHAPE_ENUM) {
        read_enum(search, path, value);
        return;
    }
    if (pl_join_path(name, "len(", path, ")"))
        give_number(search, name, pl_java_length(search->jni, value));
    if (depth == PL_MOST_OBJECTS_DEEP || shape == PL_SHAPE_STRING || shape == PL_SHAPE_ARRAY)
        return;
    if (strcmp(declared, value.layout->signature) != 0 && pl_join_path(name, "type(", path, ")"))
        give_label(search, name, value.layout->name);
    enqueue(search, path, value);
}

/* Only one box is opened, since a box may hold itself. */
static void read_value(Search *search, const char *path, PlJavaObject value, const char *declared,
                       unsigned depth)
{
    JNIEnv *jni = search->jni;
    if (!value.layout)
        return;
    if (value.layout->shape != PL_SHAPE_BOX) {
        read_object(search, path, value, declared, depth);
        return;
    }
    give_number(search, path, pl_java_number_in(jni, value.object, value.layout->keys));
    PlJavaObject inner = pl_java_object_in(jni, value.object, value.layout->keys);
    if (inner.layout && inner.layout->shape == PL_SHAPE_BOX)
        give_number(search, path, pl_java_number_in(jni, inner.object, inner.layout->keys));
    else if (inner.layout)
        read_object(search, path, inner, "", depth);
    PL_JNI(DeleteLocalRef, inner.object);
}

static void read_field(Search *search, const char *path, jobject owner, PlJavaField *field, unsigned depth)
{
    JNIEnv *jni = search->jni;
    if (!pl_java_is_reference(field)) {
        give_number(search, path, pl_java_number_in(jni, owner, field));
        return;
    }
    PlJavaObject value = pl_java_object_in(jni, owner, field);
    read_value(search, path, value, field->signature, depth);
    PL_JNI(DeleteLocalRef, value.object);
}

void pl_java_read_argument(JNIEnv *jni, uint64_t call, PlJavaParameter *parameter, jobject argument,
                           unsigned room)
{
    if (!argument || PL_JNI(EnsureLocalCapacity, PL_MOST_OBJECTS + SPARE_REFERENCES) != JNI_OK)
        return;
    Search search;
    search.jni = jni;
    search.call = call;
    search.room = room;
    search.objects = 0;
    PlJavaObject value = { argument, pl_java_layout(jni, argument, &parameter->likely) };
    read_value(&search, parameter->name, value, "", 0);
    for (const Visit *visit = search.queue; visit < search.queue + search.objects; visit++) {
        const PlJavaLayout *layout = visit->value.layout;
        char path[PL_FEATURE_PATH_SIZE];
        for (unsigned i = 0; search.room && i < layout->field_count; i++)
            if (pl_join_path(path, visit->path, ".", layout->fields[i].name))
                read_field(&search, path, visit->value.object, &layout->fields[i],
                           visit == search.queue ? 1 : PL_MOST_OBJECTS_DEEP);
    }
}
