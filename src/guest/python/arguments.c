/* SPDX-License-Identifier: MIT */
#include "guest/python/arguments.h"

#include "guest/python/agent.h"
#include "guest/python/attributes.h"
#include "guest/python/sizes.h"
#include "guest/wire/feature_paths.h"

enum { MOST_VALUES = 256, MOST_DIMENSIONS = 4 };

typedef struct {
    PyObject *object;
    unsigned depth;
    char path[PL_FEATURE_PATH_SIZE];
} Visit;

/* The search is breadth first, so the features nearest to the arguments are the ones that fit. */
typedef struct {
    uint64_t id;
    unsigned features, objects, values;
    const Visit *current;
    Visit queue[PL_MOST_OBJECTS];
} Search;

static void give_number(Search *search, const char *before, const char *path, const char *after, double value)
{
    char name[PL_FEATURE_PATH_SIZE];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (pl_join_path(name, before, path, after) && search->features++ < PL_MAX_ATTACHED)
        pl_agent.api->number(search->id, name, bits);
}

static void give_label(Search *search, const char *before, const char *path, const char *after,
                       const char *text)
{
    char name[PL_FEATURE_PATH_SIZE];
    if (*text && pl_join_path(name, before, path, after) && search->features++ < PL_MAX_ATTACHED)
        pl_agent.api->label(search->id, name, text);
}

static void give_integer(Search *search, const char *path, PyObject *integer)
{
    int overflow;
    long value = PyLong_AsLongAndOverflow(integer, &overflow);
    if (overflow)
        give_number(search, "", path, ".bit_length", (double)_PyLong_NumBits(integer));
    else
        give_number(search, "", path, "", (double)value);
}

static void give_shape(Search *search, const char *path, PlPyShape shape)
{
    static const char *const extents[MOST_DIMENSIONS] = { ".shape[0]", ".shape[1]", ".shape[2]",
                                                          ".shape[3]" };
    double size = 1;
    for (int i = 0; i < shape.dimensions; i++) {
        size *= (double)shape.extents[i];
        if (i < MOST_DIMENSIONS && shape.dimensions > 1)
            give_number(search, "", path, extents[i], (double)shape.extents[i]);
    }
    give_number(search, "", path, ".size", size);
}

static bool take_enums_name(const char *name, PyObject *value, void *text)
{
    bool is_it = strcmp(name, "_name_") == 0;
    if (is_it)
        *(const char **)text = pl_py_text(value);
    return !is_it;
}

static void enqueue(Search *search, const char *path, PyObject *object, unsigned depth)
{
    /* An object that points back to its owner would only repeat the owner's features. */
    for (unsigned i = 0; depth && i < search->objects; i++)
        if (search->queue[i].object == object)
            return;
    if (depth == PL_MOST_OBJECTS_DEEP || search->objects == PL_MOST_OBJECTS)
        return;
    Visit *visit = &search->queue[search->objects];
    visit->object = object;
    visit->depth = depth + 1;
    search->objects += pl_join_path(visit->path, path, ".", "");
}

static void read_object(Search *search, const char *path, PyObject *object, unsigned depth)
{
    const PyTypeObject *type = Py_TYPE(object);
    Py_ssize_t length = pl_py_length(object);
    PlPyShape shape = length < 0 ? pl_py_shape(object) : (PlPyShape){ 0 };
    if (length >= 0)
        give_number(search, "len(", path, ")", (double)length);
    else if (shape.dimensions)
        give_shape(search, path, shape);
    bool is_instance = type->tp_flags & Py_TPFLAGS_HEAPTYPE;
    if (depth == 0 || (is_instance && depth < PL_MOST_OBJECTS_DEEP))
        give_label(search, "type(", path, ")", type->tp_name);
    if (is_instance || (type->tp_dictoffset && !type->tp_call))
        enqueue(search, path, object, depth);
}

static void read_value(Search *search, const char *path, PyObject *value, unsigned depth)
{
    if (value && Py_TYPE(value) == &PyCell_Type)
        value = ((PyCellObject *)value)->ob_ref;
    if (!value || value == Py_None || PyType_Check(value) || PyModule_Check(value))
        return;
    const PyTypeObject *metaclass = Py_TYPE(Py_TYPE(value));
    if (metaclass != &PyType_Type && pl_py_base_named(metaclass, "EnumType")) {
        const char *name = "";
        pl_py_each_attribute(value, take_enums_name, &name);
        give_label(search, "", path, "", name);
    } else if (PyLong_Check(value)) {
        give_integer(search, path, value);
    } else if (PyFloat_Check(value)) {
        give_number(search, "", path, "", ((PyFloatObject *)value)->ob_fval);
    } else {
        read_object(search, path, value, depth);
    }
}

static bool read_attribute(const char *name, PyObject *value, void *data)
{
    Search *search = data;
    char path[PL_FEATURE_PATH_SIZE];
    if (*name && pl_join_path(path, search->current->path, name, ""))
        read_value(search, path, value, search->current->depth);
    return search->features < PL_MAX_ATTACHED && search->values++ < MOST_VALUES;
}

/* The variables of enclosing functions come last among its own. */
static void read_closure(Search *search, const PlPyFrame *frame, const PyObject *variables)
{
    PyObject *function = pl_py_frame_object(frame, pl_py.frame.function);
    PyObject *cells = function && PyFunction_Check(function) ? PyFunction_GetClosure(function) : NULL;
    for (Py_ssize_t i = 0; cells && i < Py_SIZE(cells); i++)
        read_value(search, pl_py_text(pl_py_tuple_item(variables, Py_SIZE(variables) - Py_SIZE(cells) + i)),
                   pl_py_tuple_item(cells, i), 1);
}

static void read_globals(Search *search, const PlPyFrame *frame, const PyObject *names)
{
    PyObject *globals = pl_py_frame_object(frame, pl_py.frame.globals);
    for (Py_ssize_t i = 0; i < Py_SIZE(names) && search->features < PL_MAX_ATTACHED; i++) {
        PyObject *name = pl_py_tuple_item(names, i), *value = PyDict_GetItem(globals, name);
        char path[PL_FEATURE_PATH_SIZE];
        if (value && pl_join_path(path, "::", pl_py_text(name), ""))
            read_value(search, path, value, PL_MOST_OBJECTS_DEEP);
    }
}

void pl_py_read_arguments(uint64_t id, const PlPyFrame *frame)
{
    Search search;
    search.id = id;
    search.features = search.objects = search.values = 0;
    const PyObject *code = pl_py_frame_code(frame),
                   *variables = PL_AT(PyObject *, code, PL_PY_CODE_VARIABLES);
    if (!(pl_py_code_flags(code) & CO_OPTIMIZED))
        return;
    for (int i = 0; i < pl_py_code_parameters(code); i++)
        read_value(&search, pl_py_text(pl_py_tuple_item(variables, i)),
                   pl_py_frame_object(frame, pl_py.frame.locals + i * (int)sizeof(void *)), 0);
    read_closure(&search, frame, variables);
    read_globals(&search, frame, PL_AT(PyObject *, code, PL_PY_CODE_NAMES));
    for (search.current = search.queue; search.current < search.queue + search.objects; search.current++)
        pl_py_each_attribute(search.current->object, read_attribute, &search);
}
