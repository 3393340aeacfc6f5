#include "capture/languages/rows.h"

static const PlInterpreter interpreter = {
    .key = "java",
    .id = PL_EXTENSION_JAVA,
    /* By its return the JVM runs Java code, but has loaded none of the program's. */
    .start_up = "JNI_CreateJavaVM",
    .loads_after = TRUE,
    .library = "libjli.so",
    .hides_runtime = TRUE,
    .extension = "perflaw-java.so",
    .build_package = "default-jdk-headless and libasm-java",
    .command_package = "default-jre-headless",
    .command = "java",
    .script_suffix = ".java",
    .needs = "OpenJDK 17 or later; perflaw built with default-jdk-headless and libasm-java",
    .features = "arguments, lengths and fields",
    .example = "CLASS.METHOD",
    .trial_script = "trial.jar",
    .trial_option = "-jar",
};

const PlLanguage pl_java = {
    .name = "Java",
    .interpreter = &interpreter,
    .spelling = { .scope_separators = PL_LIST(".", "$", "#") },
};
