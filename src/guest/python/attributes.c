/* SPDX-License-Identifier: MIT */
#include "guest/python/attributes.h"

#include <structmember.h>

enum { INLINE_VALUES = 1 << 2, MANAGED_DICT = 1 << 4 }; /* flags of a type */

/* The names that a class's instances share. The indices of a hash table come before the entries. */
typedef struct {
    Py_ssize_t references;
    uint8_t log2_size, log2_index_bytes, kind;
    uint32_t version;
    Py_ssize_t usable, count;
    char indices[];
} SharedKeys;

typedef struct {
    PyObject *key, *value;
} KeyEntry;

/* From 3.13 on, these follow the object. */
typedef struct {
    uint8_t capacity, size, is_embedded, is_valid;
    PyObject *values[];
} InlineValues;

/* An instance has either a dictionary, or an array of values in the order of its class's keys. */
typedef struct {
    PyObject *dict, **values;
    Py_ssize_t capacity;
} Storage;

/* A negative offset counts from the end of an object of variable size, as of a subclass of int in 3.11. */
static PyObject *unmanaged_dict(PyObject *object)
{
    const PyTypeObject *type = Py_TYPE(object);
    Py_ssize_t offset = type->tp_dictoffset;
    if (offset < 0 && pl_py.minor_version == 11)
        offset += _Py_SIZE_ROUND_UP(type->tp_basicsize + Py_ABS(Py_SIZE(object)) * type->tp_itemsize,
                                    sizeof(void *));
    return offset > 0 ? PL_AT(PyObject *, object, offset) : NULL;
}

static Storage storage_of(PyObject *object)
{
    const PyTypeObject *type = Py_TYPE(object);
    if (!(type->tp_flags & MANAGED_DICT))
        return (Storage){ .dict = unmanaged_dict(object) };
    void *dict = ((void **)object)[-3];
    if (pl_py.minor_version == 11)
        return (Storage){ dict, ((PyObject ***)object)[-4], PY_SSIZE_T_MAX };
    if (pl_py.minor_version == 12 && (uintptr_t)dict % 2)
        return (Storage){ NULL, (PyObject **)((char *)dict + 1), PY_SSIZE_T_MAX };
    if (dict || pl_py.minor_version == 12 || !(type->tp_flags & INLINE_VALUES))
        return (Storage){ .dict = dict };
    InlineValues *own = &PL_AT(InlineValues, object,
                               pl_py.minor_version == 13 ? (Py_ssize_t)sizeof(PyObject) : type->tp_basicsize);
    return (Storage){ NULL, own->is_valid ? own->values : NULL, own->capacity };
}

static bool visit_slots(PyObject *object, PlPyVisitor visit, void *data)
{
    for (const PyTypeObject *type = Py_TYPE(object); type && type->tp_flags & Py_TPFLAGS_HEAPTYPE;
         type = type->tp_base) {
        for (const PyMemberDef *member = type->tp_members; member && member->name; member++) {
            PyObject *value = member->type == T_OBJECT_EX ? PL_AT(PyObject *, object, member->offset) : NULL;
            if (value && !visit(member->name, value, data))
                return false;
        }
    }
    return true;
}

static bool visit_fields(PyObject *tuple, PlPyVisitor visit, void *data)
{
    PyObject *fields = NULL;
    for (const PyTypeObject *type = Py_TYPE(tuple); !fields && type->tp_flags & Py_TPFLAGS_HEAPTYPE;
         type = type->tp_base)
        fields = type->tp_dict ? PyDict_GetItemString(type->tp_dict, "_fields") : NULL;
    for (Py_ssize_t i = 0; fields && PyTuple_Check(fields) && i < Py_MIN(Py_SIZE(fields), Py_SIZE(tuple));
         i++)
        if (pl_py_tuple_item(tuple, i) &&
            !visit(pl_py_text(pl_py_tuple_item(fields, i)), pl_py_tuple_item(tuple, i), data))
            return false;
    return true;
}

void pl_py_each_attribute(PyObject *object, PlPyVisitor visit, void *data)
{
    if (!visit_slots(object, visit, data) || (PyTuple_Check(object) && !visit_fields(object, visit, data)))
        return;
    Storage storage = storage_of(object);
    const SharedKeys *keys = storage.values ? PL_AT(SharedKeys *, Py_TYPE(object), pl_py.shared_keys) : NULL;
    const KeyEntry *entries =
        keys ? (const KeyEntry *)(keys->indices + ((size_t)1 << keys->log2_index_bytes)) : NULL;
    for (Py_ssize_t i = 0; keys && i < Py_MIN(keys->count, storage.capacity); i++)
        if (storage.values[i] && !visit(pl_py_text(entries[i].key), storage.values[i], data))
            return;
    Py_ssize_t position = 0;
    for (PyObject *key, *value; !keys && storage.dict && PyDict_Next(storage.dict, &position, &key, &value);)
        if (!visit(pl_py_text(key), value, data))
            return;
}
