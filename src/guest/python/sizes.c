/* SPDX-License-Identifier: MIT */
#include "guest/python/sizes.h"

/* The start of a NumPy array, which is part of its stable interface. */
typedef struct {
    PyObject header;
    char *data;
    int dimensions;
    const Py_ssize_t *extents;
} NumPyArray;

const PyTypeObject *pl_py_base_named(const PyTypeObject *type, const char *name)
{
    while (type && strcmp(type->tp_name, name) != 0)
        type = type->tp_base;
    return type;
}

/* A class that a script defines is mutable, and may have any name. */
static const PyTypeObject *built_in_base(const PyObject *object)
{
    const PyTypeObject *type = object->ob_type;
    while (!(type->tp_flags & Py_TPFLAGS_IMMUTABLETYPE) && type->tp_base)
        type = type->tp_base;
    return type;
}

static Py_ssize_t length_of_range(PyObject *range)
{
    int overflow;
    return PyLong_AsLongAndOverflow(((PyObject **)(range + 1))[3],
                                    &overflow); /* after start, stop and step */
}

Py_ssize_t pl_py_length(PyObject *object)
{
    const PyTypeObject *type = built_in_base(object);
    if (PyUnicode_Check(object))
        return ((PyASCIIObject *)object)->length;
    if (PyDict_Check(object))
        return ((PyDictObject *)object)->ma_used;
    if (PyList_Check(object) || PyTuple_Check(object) || PyBytes_Check(object) || type == &PyByteArray_Type)
        return Py_SIZE(object);
    if (type == &PyBaseObject_Type)
        return -1;
    if (type == &PySet_Type || type == &PyFrozenSet_Type)
        return ((PySetObject *)object)->used;
    if (type == &PyRange_Type)
        return length_of_range(object);
    if (type == &PyDictKeys_Type || type == &PyDictValues_Type || type == &PyDictItems_Type)
        return type->tp_as_sequence->sq_length(object);
    return pl_py_base_named(type, "collections.deque") || pl_py_base_named(type, "array.array")
               ? Py_SIZE(object)
               : -1;
}

PlPyShape pl_py_shape(PyObject *object)
{
    const PyTypeObject *type = built_in_base(object);
    if (type == &PyMemoryView_Type) { /* It has its own copy of the shape, which outlasts a release. */
        const Py_buffer *view = &((PyMemoryViewObject *)object)->view;
        return (PlPyShape){ view->ndim, view->shape };
    }
    const NumPyArray *array = (const NumPyArray *)object;
    return pl_py_base_named(type, "numpy.ndarray") ? (PlPyShape){ array->dimensions, array->extents }
                                                   : (PlPyShape){ 0 };
}
