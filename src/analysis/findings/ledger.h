/* ledger.h: charges all of a job's time to the functions that a user could change.
 *
 * A function answers for its own code, for code that was inlined into it, and for its calls into libraries.
 * Samples say where the processor's time went. Probes add what samples miss: the kernel, waiting, and runs
 * too short to sample. Several profiles may be added, as one job. */
#pragma once

#include "analysis/trend/trend.h"
#include "data/profile/contents.h"

/** Some of an account's time, by a name that it goes with. */
typedef struct {
    const char *name;
    const char *line; /**< "file:line" where most of it was, or NULL. */
    double ns, line_ns;
    guint64 calls; /**< 0 if not known. */
} PlPortion;

/** An account in one run. */
typedef struct {
    double sampled_ns;
    double traded_ns; /**< Sampled in the accounts that it gains time from, or loses it to, by retirement. */
    double timed_ns;  /**< By a clock, if nearly all that it timed is the account's; otherwise 0. */
} PlRunCost;

typedef struct {
    const char *function; /**< `[NAME]` for time that is in no named function of the program. */
    const char *location; /**< "file:line", or NULL. */
    double ns;
    double unsampled_ns; /**< The part in the kernel or waiting. */
    /* PlPortion by name: */
    GHashTable *library_calls, *callers;
    GHashTable *unprobed_libraries; /**< In place of a line, each has the call that leads there. */
    GHashTable *places; /**< Inlined functions, or those of `[NAME]`, which have only an address. */
    GHashTable *by_run; /**< PlRunCost by PlRun * */
    PlLoading loading;  /**< Under the simulator, from the profile in which it loaded most. */
    PlTrend trend;
    const char *trend_function; /**< Whose calls show it: this function, its library call or a caller. */
    double trend_ns;            /**< The account's time in the profile that the trend is from. */
} PlAccount;

/** An account with less of the time is never a finding. */
#define PL_LEAST_FINDING_SHARE 0.02

typedef struct {
    GHashTable *accounts; /**< PlAccount by function */
    GPtrArray *runs;      /**< PlRun * */
    GHashTable *probed;   /**< The set of the functions that were called. */
    double ns;
    double kernel_ns, waiting_ns; /**< What the accounts' unsampled time consists of. */
    gboolean
        is_partial; /**< Some input was not a profile of a whole program, so the accounts mean nothing. */
    gboolean is_simulated; /**< All that is called ns in it holds instructions. */
    gboolean has_warm_up;  /**< A JIT compiler made the code faster as it ran. */
    GStringChunk *strings;
} PlLedger;

PlLedger *pl_ledger_new(void);
void pl_ledger_free(PlLedger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlLedger, pl_ledger_free)

/** A copy of @text, or NULL, that lasts as long as @ledger. */
const char *pl_ledger_keep(PlLedger *ledger, const char *text);

/** Finds or adds the account. */
PlAccount *pl_ledger_account(PlLedger *ledger, const char *function);
PlRunCost *pl_account_in_run(PlAccount *account, const PlRun *run);
PlRunCost pl_cost_in_run(const PlAccount *account, const PlRun *run);
/** The run in which @account has most time; NULL if it has none in any. */
const PlRun *pl_costliest_run(const PlLedger *ledger, const PlAccount *account);

/** Adds @ns to the portion of that @name in @portions. @line may be NULL. */
PlPortion *pl_ledger_add_portion(PlLedger *ledger, GHashTable *portions, const char *name, const char *line,
                                 double ns);

/** NULL if there is none. */
const PlPortion *pl_largest_portion(GHashTable *portions);

/** Adds all that @other has to @ledger. */
void pl_ledger_merge(PlLedger *ledger, const PlLedger *other);
