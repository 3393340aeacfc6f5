/* SPDX-License-Identifier: MIT
 * sizes.h: how much a built-in container holds. A subclass's __len__ is never called. */
#pragma once

#include "guest/python/layout.h"

typedef struct {
    int dimensions;
    const Py_ssize_t *extents;
} PlPyShape;

/** -1 if @object is no container that is known. */
Py_ssize_t pl_py_length(PyObject *object);

/** That of a NumPy array or a memoryview. Anything else has no dimensions. */
PlPyShape pl_py_shape(PyObject *object);

/** The class called @name that @type is or is built on, or NULL. */
const PyTypeObject *pl_py_base_named(const PyTypeObject *type, const char *name);
