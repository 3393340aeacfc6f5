/* techniques.h: perflaw's techniques of measuring, and how `doctor` tries each. */
#pragma once

#include "capture/doctor/examined_file.h"

enum { PL_MOST_TRIALS = 3 };

/** Compares a workload of the trial program, under perflaw or alone, with a baseline that runs alone. */
typedef struct {
    const char *key;     /**< For JSON. */
    const char *what;    /**< Follows the figure in a sentence. */
    const char *options; /**< For `record`; NULL to run the workload alone. */
    const char *workload, *baseline;
    const char *unit;
} PlTrial;

typedef struct {
    const char *key, *title, *kind;
    const char *gives, *needs, *usage;
    const char *part, *build_package; /**< An optional file that no trial uses, or NULL; and what makes it. */
    PlTrial trials[PL_MOST_TRIALS];   /**< Those in use come first. */
    PlSuitability (*examine)(const PlExaminedFile *examined);
    const PlLanguage
        *language; /**< In place of that, for an interpreter. Its workload is its trial script. */
} PlTechnique;

/** A new array of PlTechnique, with one for each interpreted language. */
GArray *pl_techniques_list(void);

PlSuitability pl_technique_examine(const PlTechnique *technique, const PlExaminedFile *examined);
