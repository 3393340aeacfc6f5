/* SPDX-License-Identifier: MIT
 * attributes.h: the attributes that an object holds, read where they lie, so that no code of its class runs.
 */
#pragma once

#include "guest/python/layout.h"

/** Returns whether to go on. Both are borrowed. */
typedef bool (*PlPyVisitor)(const char *name, PyObject *value, void *data);

/** Visits the slots of @object, the fields of a named tuple, and then what is or would be in its __dict__. */
void pl_py_each_attribute(PyObject *object, PlPyVisitor visit, void *data);
