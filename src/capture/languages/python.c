#include "capture/languages/rows.h"

static const PlInterpreter interpreter = {
    .key = "python",
    .id = PL_EXTENSION_PYTHON,
    .start_up = "Py_InitializeFromConfig",
    .loads_after = TRUE,
    .library = "libpython3",
    .samples_itself = TRUE,
    .extension = "perflaw-python.so",
    .build_package = "python3-dev",
    .command_package = "python3",
    .command = "python3",
    .script_suffix = ".py",
    .features = "arguments, lengths and attributes",
    .example = "CLASS.METHOD",
    .needs = "CPython 3.11 to 3.14, with the GIL; perflaw built with python3-dev",
    .trial_script = "trial.py",
    .trial_option = "-S",
};

const PlLanguage pl_python = {
    .name = "Python",
    .interpreter = &interpreter,
    .spelling = { .scope_separators = PL_LIST(".") },
};
