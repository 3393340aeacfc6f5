#include "capture/languages/rows.h"

static const PlInterpreter interpreter = {
    .key = "php",
    .id = PL_EXTENSION_PHP,
    /* After all other extensions have started, and just before the list of observers is closed. */
    .start_up = "zend_observer_post_startup",
    .extension = "perflaw-php.so",
    .build_package = "php-dev",
    .command_package = "php-cli",
    .command = "php",
    .script_start = "<?php",
    .script_suffix = ".php",
    .features = "arguments, lengths and properties",
    .example = "CLASS::METHOD",
    .needs = "perflaw built with the php-dev of the PHP that runs",
    .trial_script = "trial.php",
    .trial_option = "-n", /* With no php.ini, no optimiser takes the empty call away. */
};

static const PlAllocator allocators[] = {
    { PL_HOOK_ALLOC_FIRST, "_emalloc _emalloc_large _emalloc_huge" },
    { PL_HOOK_ALLOC_SECOND, "_erealloc _erealloc2 _estrndup" },
    { PL_HOOK_CALLOC, "_ecalloc" },
    { PL_HOOK_ALLOC_TAILED, "_safe_emalloc" },
    { PL_HOOK_REALLOC_TAILED, "_safe_erealloc" },
    { 0 },
};

static const guint32 sizes[] = { 8,   16,   24,   32,   40,   48,   56,   64,   80,  96,  112,
                                 128, 160,  192,  224,  256,  320,  384,  448,  512, 640, 768,
                                 896, 1024, 1280, 1536, 1792, 2048, 2560, 3072, 0 };

const PlLanguage pl_php = {
    .name = "PHP",
    .interpreter = &interpreter,
    .spelling = { .scope_separators = PL_LIST("\\", "->"), .ignores_case = TRUE },
    .allocators = allocators,
    .fixed_allocator = "_emalloc_",
    .fixed_sizes = sizes,
};
