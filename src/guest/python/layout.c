/* SPDX-License-Identifier: MIT */
#include "guest/python/layout.h"

#include <dlfcn.h>

static const PlPyLayout layouts[] = {
    { 11, { 32, 48, 0, 8, 72 }, { 56, 64, 72 }, 8, 80, 872, 48 },
    { 12, { 0, 8, 16, 24, 72 }, { 52, 60, 68 }, 0, 72, 880, 40 },
    { 13, { 0, 8, 16, 24, 72 }, { 52, 60, 68 }, 72, 72, 880, 40 },
    { 14, { 0, 8, 16, 24, 80 }, { 52, 60, 68 }, 72, 72, 880, 40 },
};

PlPyLayout pl_py;

const char *pl_py_layout_choose(void)
{
    static char refusal[128];
    const char *version = Py_GetVersion();
    /* Each of these builds has other headers on its objects, and exports a function of its own. */
    if (dlsym(RTLD_DEFAULT, "_Py_DecRefShared"))
        return "this Python is a free-threaded build; use one with the GIL, or add --native";
    char *rest;
    long major = strtol(version, &rest, 10), minor = strtol(rest + 1, &rest, 10);
    strtol(rest + 1, &rest, 10);
    if (minor <= 12 && dlsym(RTLD_DEFAULT, "_Py_ForgetReference"))
        return "this Python was built --with-trace-refs; use another build, or add --native";
    /* Layouts still change between the betas of a version. */
    for (size_t i = 0; major == 3 && !strchr("ab", *rest) && i < sizeof layouts / sizeof *layouts; i++) {
        if (layouts[i].minor_version == minor) {
            pl_py = layouts[i];
            return NULL;
        }
    }
    snprintf(refusal, sizeof refusal, "this is Python %.*s; use 3.11 to 3.14, or add --native",
             (int)strcspn(version, " "), version);
    return refusal;
}

const char *pl_py_text(PyObject *text)
{
    if (!text || !PyUnicode_Check(text))
        return "";
    if (PyUnicode_IS_COMPACT_ASCII(text))
        return (const char *)text + pl_py.ascii_text;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    const char *bytes = PyUnicode_AsUTF8(text);
    PyErr_Restore(type, value, traceback);
    return bytes ? bytes : "";
}
