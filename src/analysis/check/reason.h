/* reason.h: reasons, and the calls and inputs that illustrate them. */
#pragma once

#include "analysis/check/contract_test.h"

/** A reason with no figures yet, which the verdict owns. */
PlReason *pl_add_reason(PlContractTest *test, PlReasonKind kind, PlEffect effect, int case_index);
void pl_reason_free(PlReason *reason);
void pl_reason_set_range(PlReason *reason, const char *feature, double low, double high);

/** Whether any of its reasons, from number @first on, has that @effect. */
gboolean pl_verdict_has_effect(const PlVerdict *verdict, guint first, PlEffect effect);

/** Adds a few typical calls among those of @batch that are @marked, with the costs @expected of them. */
void pl_reason_add_examples(PlReason *reason, const PlContractTest *test, const PlBatch *batch,
                            const gboolean *marked, const double *expected);

/** Sets @reason's inputs, if one feature's range or label holds most of the @marked calls and few others. */
void pl_reason_locate(PlReason *reason, const PlContractTest *test, const PlBatch *batch,
                      const gboolean *marked);
