/* examined_file.h: which ways of measuring suit one program, library or script. It is read, and never run. */
#pragma once

#include "capture/doctor/techniques.h"

/** @name is a path, or a command on PATH. */
PlPatient *pl_patient_open(const char *name, GError **error);
void pl_patient_free(PlPatient *patient); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlPatient, pl_patient_free)

PlFitness pl_patient_patching(const PlPatient *patient);
PlFitness pl_patient_regions(const PlPatient *patient);
PlFitness pl_patient_blocks(const PlPatient *patient);
PlFitness pl_patient_interpreter(const PlPatient *patient);
PlFitness pl_patient_sampling(const PlPatient *patient);
PlFitness pl_patient_counters(const PlPatient *patient);
