/* SPDX-License-Identifier: MIT */
#include "guest/php/arguments.h"

#include "guest/wire/feature_paths.h"

#include <Zend/zend_enum.h>

typedef struct {
    const zend_object *object;
    unsigned depth;
    char path[PL_FEATURE_PATH_SIZE];
} Visit;

/* The search is breadth first, so the features nearest to the arguments are the ones that fit. */
typedef struct {
    const PlRegionApi *api;
    uint64_t id;
    unsigned features, objects;
    Visit queue[PL_MOST_OBJECTS];
} Search;

static bool take_room(Search *search)
{
    return search->features++ < PL_MAX_ATTACHED;
}

static void give_number(Search *search, const char *name, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (take_room(search))
        search->api->number(search->id, name, bits);
}

static void give_label(Search *search, const char *name, const zend_string *text)
{
    if (take_room(search))
        search->api->label(search->id, name, ZSTR_VAL(text));
}

static void give_length(Search *search, const char *path, size_t length)
{
    char name[PL_FEATURE_PATH_SIZE];
    if (pl_join_path(name, "len(", path, ")"))
        give_number(search, name, length);
}

static void read_object(Search *search, const char *path, zend_object *object, unsigned depth)
{
    char name[PL_FEATURE_PATH_SIZE];
    if (object->ce->ce_flags & ZEND_ACC_ENUM) {
        give_label(search, path, Z_STR_P(zend_enum_fetch_case_name(object)));
        return;
    }
    if (depth < PL_MOST_OBJECTS_DEEP && pl_join_path(name, "type(", path, ")"))
        give_label(search, name, object->ce->name);
    if (depth == PL_MOST_OBJECTS_DEEP || search->objects == PL_MOST_OBJECTS ||
        !object->ce->default_properties_count)
        return;
    /* An object that points back to its owner would only repeat the owner's features. */
    for (unsigned i = 0; depth && i < search->objects; i++)
        if (search->queue[i].object == object)
            return;
    Visit *visit = &search->queue[search->objects];
    visit->object = object;
    visit->depth = depth + 1;
    search->objects += pl_join_path(visit->path, path, "", "");
}

static void read_value(Search *search, const char *path, const zval *value, unsigned depth)
{
    if (Z_ISREF_P(value))
        value = Z_REFVAL_P(value);
    switch (Z_TYPE_P(value)) {
    case IS_FALSE:
    case IS_TRUE:
        give_number(search, path, Z_TYPE_P(value) == IS_TRUE);
        break;
    case IS_LONG:
        give_number(search, path, Z_LVAL_P(value));
        break;
    case IS_DOUBLE:
        give_number(search, path, Z_DVAL_P(value));
        break;
    case IS_STRING:
        give_length(search, path, Z_STRLEN_P(value));
        break;
    case IS_ARRAY:
        give_length(search, path, zend_hash_num_elements(Z_ARRVAL_P(value)));
        break;
    case IS_OBJECT:
        read_object(search, path, Z_OBJ_P(value), depth);
        break;
    default: /* Null, unset or a resource: missing. */
        break;
    }
}

static void read_properties(Search *search, const Visit *visit)
{
    const zend_class_entry *class = visit->object->ce;
    for (int i = 0; class->properties_info_table && i < class->default_properties_count; i++) {
        const zend_property_info *property = class->properties_info_table[i];
        char path[PL_FEATURE_PATH_SIZE];
        if (search->features >= PL_MAX_ATTACHED)
            return;
        if (property &&
            pl_join_path(path, visit->path, ".", zend_get_unmangled_property_name(property->name)))
            read_value(search, path, &visit->object->properties_table[i], visit->depth);
    }
}

static const char *parameter_name(const zend_function *function, uint32_t index)
{
    if (function->type == ZEND_USER_FUNCTION || function->common.fn_flags & ZEND_ACC_USER_ARG_INFO)
        return ZSTR_VAL(function->op_array.arg_info[index].name);
    return function->internal_function.arg_info[index].name;
}

/* Defaults are filled in by the function's first instructions, which have not run yet. */
static const zval *argument(zend_execute_data *frame, uint32_t index)
{
    const zend_function *function = frame->func;
    if (index < ZEND_CALL_NUM_ARGS(frame) || function->common.fn_flags & ZEND_ACC_GENERATOR)
        return ZEND_CALL_ARG(frame, index + 1);
    if (function->type != ZEND_USER_FUNCTION || index >= function->op_array.last)
        return NULL;
    const zend_op *receive = &function->op_array.opcodes[index];
    return receive->opcode == ZEND_RECV_INIT && receive->op1.num == index + 1
               ? RT_CONSTANT(receive, receive->op2)
               : NULL;
}

void pl_php_read_arguments(const PlRegionApi *api, uint64_t id, zend_execute_data *frame)
{
    Search search;
    search.api = api;
    search.id = id;
    search.features = search.objects = 0;
    const zend_function *function = frame->func;
    uint32_t declared = function->common.num_args, passed = ZEND_CALL_NUM_ARGS(frame);
    for (uint32_t i = 0; i < declared; i++) {
        const zval *value = argument(frame, i);
        if (value)
            read_value(&search, parameter_name(function, i), value, 0);
    }
    if (function->common.fn_flags & ZEND_ACC_VARIADIC)
        give_length(&search, parameter_name(function, declared), passed > declared ? passed - declared : 0);
    if (Z_TYPE(frame->This) == IS_OBJECT)
        read_object(&search, "this", Z_OBJ(frame->This), 0);
    for (unsigned i = 0; i < search.objects; i++)
        read_properties(&search, &search.queue[i]);
}
