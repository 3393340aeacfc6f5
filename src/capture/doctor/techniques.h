/* techniques.h: perflaw's techniques of measuring, and how `doctor` tries each. */
#pragma once

#include "capture/inspect/binary.h"

enum { PL_MOST_TRIALS = 3 };

/** Compares a workload of the trial program, under perflaw or alone, with a baseline that runs alone. */
typedef struct {
    const char *key;     /**< For JSON. */
    const char *what;    /**< Follows the figure in a sentence. */
    const char *options; /**< For `record`; NULL to run the workload alone. */
    const char *workload, *baseline;
    const char *unit;
} PlTrial;

/** Whether a technique can be used, and what there is to say about that. */
typedef struct {
    gboolean works;
    char *detail; /**< May be NULL. */
} PlSuitability;

/** The file that the user asked about. */
typedef struct {
    char *path;
    PlBinary *binary; /**< It, or the interpreter that runs it. */
    gboolean is_script;
    char *obstacle; /**< Why the agent cannot be loaded into it, or NULL. */
} PlExaminedFile;

typedef struct {
    const char *key, *title, *kind;
    const char *gives, *needs, *usage;
    PlTrial trials[PL_MOST_TRIALS]; /**< Those in use come first. */
    PlSuitability (*examine)(const PlExaminedFile *examined);
} PlTechnique;

enum { PL_TECHNIQUE_COUNT = 6 };
extern const PlTechnique pl_techniques[PL_TECHNIQUE_COUNT];

/** The workload that is a PHP script. */
#define PL_PHP_WORKLOAD "php"
