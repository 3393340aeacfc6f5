/* SPDX-License-Identifier: MIT */
#include "guest/python/functions.h"

#include "guest/python/agent.h"

#include <dlfcn.h>

#define FROZEN "<frozen "

enum { MOST_IN_FOREGROUND = 200, NAME_SIZE = PL_MAX_TEXT_BYTES + 1 };

static int (*get_extra)(PyObject *code, Py_ssize_t index, void **extra);
static int (*set_extra)(PyObject *code, Py_ssize_t index, void *extra);
static Py_ssize_t extra_index;

static void free_function(void *function)
{
    if (function)
        free(((PlPyFunction *)function)->call_slots);
    free(function);
}

bool pl_py_functions_start(void)
{
    bool is_renamed = pl_py.minor_version >= 12;
    Py_ssize_t (*request_index)(freefunc) = dlsym(
        RTLD_DEFAULT, is_renamed ? "PyUnstable_Eval_RequestCodeExtraIndex" : "_PyEval_RequestCodeExtraIndex");
    get_extra = dlsym(RTLD_DEFAULT, is_renamed ? "PyUnstable_Code_GetExtra" : "_PyCode_GetExtra");
    set_extra = dlsym(RTLD_DEFAULT, is_renamed ? "PyUnstable_Code_SetExtra" : "_PyCode_SetExtra");
    return request_index && get_extra && set_extra && (extra_index = request_index(free_function)) >= 0;
}

static void append(char *name, const char *part, size_t most)
{
    size_t length = strlen(name), added = strnlen(part, Py_MIN(most, PL_MAX_TEXT_BYTES - length));
    memcpy(name + length, part, added);
    name[length + added] = '\0';
}

static bool is_frozen(const char *path)
{
    return strncmp(path, FROZEN, strlen(FROZEN)) == 0;
}

/* A script is known by its file, whether it was started as the main module or imported. */
static void append_module(char *name, PyObject *globals, const char *path)
{
    if (is_frozen(path)) { /* The import system renames its own modules as it starts. */
        append(name, path + strlen(FROZEN), strcspn(path + strlen(FROZEN), ">"));
        return;
    }
    const char *module = pl_py_text(PyDict_GetItemString(globals, "__name__"));
    if (*module &&
        (*path == '<' || (strcmp(module, "__main__") != 0 && strcmp(module, "__mp_main__") != 0))) {
        append(name, module, NAME_SIZE);
        return;
    }
    const char *package = pl_py_text(PyDict_GetItemString(globals, "__package__")),
               *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    append(name, package, NAME_SIZE);
    append(name, ".", *package != '\0');
    append(name, file, strcspn(file, "."));
}

static void append_without_locals(char *name, const char *qualified)
{
    static const char locals[] = "<locals>.";
    for (const char *mark; (mark = strstr(qualified, locals)); qualified = mark + strlen(locals))
        append(name, qualified, mark - qualified);
    append(name, qualified, NAME_SIZE);
}

/* Comprehensions and the bodies of classes are part of the code around them. So is the import system, which
 * tracebacks leave out too, unless a pattern asks for it. */
static bool stands_alone(const PyObject *code, const char *own_name, const char *path)
{
    static const char import_system[] = FROZEN "importlib._bootstrap";
    if (!pl_agent.has_patterns && strncmp(path, import_system, strlen(import_system)) == 0)
        return false;
    if (!(pl_py_code_flags(code) & CO_OPTIMIZED))
        return strcmp(own_name, "<module>") == 0;
    return *own_name != '<' || strcmp(own_name, "<lambda>") == 0;
}

/* Saves asking the recorder about each of thousands of functions. */
static bool may_be_selected(const char *name)
{
    size_t length = strlen(name);
    for (const char *ending = pl_agent.endings, *end; (end = strchr(ending, '\n')); ending = end + 1) {
        size_t size = end - ending;
        if (size <= length && memcmp(name + length - size, ending, size) == 0)
            return true;
    }
    return !*pl_agent.endings;
}

/* Code without a file is mostly made by a library, as for a named tuple, unless it was given with -c. */
static PlNamedKind kind_of(const char *name, const char *path)
{
    static unsigned in_foreground;
    bool is_library = *path == '<' ? strncmp(name, "__main__.", strlen("__main__.")) != 0
                                   : strstr(path, "/lib/python3") != NULL;
    return pl_agent.has_patterns || (!is_library && in_foreground++ < MOST_IN_FOREGROUND)
               ? PL_NAMED_SCRIPT
               : PL_NAMED_BACKGROUND;
}

static uint32_t find_site(PyObject *code, const PlPyFrame *frame)
{
    const char *path = pl_py_text(PL_AT(PyObject *, code, PL_PY_CODE_FILE)),
               *qualified = pl_py_text(PL_AT(PyObject *, code, PL_PY_CODE_QUALIFIED_NAME)),
               *dot = strrchr(qualified, '.'), *own = dot ? dot + 1 : qualified;
    if (!stands_alone(code, own, path))
        return 0;
    char name[NAME_SIZE] = "", location[PATH_MAX], line[16];
    snprintf(line, sizeof line, ":%d", PL_AT(int, code, pl_py.code.first_line));
    append_module(name, pl_py_frame_object(frame, pl_py.frame.globals), path);
    append(name, ".", 1);
    append_without_locals(name, qualified);
    if (strcmp(own, "<lambda>") == 0) {
        name[strlen(name) - 1] = '\0';
        append(name, line, NAME_SIZE);
        append(name, ">", 1);
    }
    if (!may_be_selected(name)) {
        pl_agent.mention(name);
        return 0;
    }
    snprintf(location, sizeof location, "%s%s", path, line);
    uint32_t site = pl_agent.site(name, kind_of(name, path), location);
    /* Once a subscript is hot, 3.11 enters its method directly, whatever evaluates frames. */
    if (site && pl_py.minor_version == 11 && strcmp(own, "__getitem__") == 0)
        pl_agent.miss_calls(site, false);
    return site;
}

__attribute__((cold, noinline)) static PlPyFunction *meet(PyObject *code, const PlPyFrame *frame)
{
    int errno_before = errno;
    PyObject *type, *value, *traceback; /* One may be on its way into a generator. */
    PyErr_Fetch(&type, &value, &traceback);
    PlPyFunction *function = calloc(1, sizeof *function);
    if (function && set_extra(code, extra_index, function) == 0) {
        function->site = find_site(code, frame);
    } else {
        free(function);
        function = NULL;
    }
    PyErr_Restore(type, value, traceback);
    errno = errno_before;
    return function;
}

PlPyFunction *pl_py_function(PyObject *code, const PlPyFrame *frame)
{
    void *function;
    get_extra(code, extra_index, &function);
    return function ? function : meet(code, frame);
}

uint32_t pl_py_known_site(PyObject *code)
{
    void *function = NULL;
    if (code && PyCode_Check(code))
        get_extra(code, extra_index, &function);
    return function ? ((PlPyFunction *)function)->site : 0;
}
