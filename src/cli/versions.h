/* versions.h: loads the old and the new version that `check`, `diff` and `report` compare. */
#pragma once

#include "analysis/excess/version.h"
#include "analysis/findings/ledger.h"

typedef struct {
    GPtrArray *contracts; /**< PlContract *: a law file's, or those inferred from @functions; else NULL. */
    GPtrArray *functions; /**< PlCalls *; NULL for a law file. */
    GPtrArray *totals;    /**< PlTotals *; NULL until they are loaded. */
    PlLedger *ledger;     /**< Unless it is NULL, loading the calls charges their time to it. Borrowed. */
} PlLoadedVersion;

static inline PlVersion pl_version_of(const PlLoadedVersion *version)
{
    return (PlVersion){ version->contracts, version->functions, version->totals };
}

void pl_loaded_version_clear(PlLoadedVersion *version);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlLoadedVersion, pl_loaded_version_clear)

/** Sets the contracts of @version if @path is a law file, and leaves it alone if it is any other input. */
gboolean pl_cli_load_version_laws(PlLoadedVersion *version, const char *path, char *const *metrics,
                                  GError **error);

/** Loads the inputs at @paths, unless @version is a law file. Without @metrics, the @other version's
 * contracts say which of a table's columns are costs. */
gboolean pl_cli_load_version_calls(PlLoadedVersion *version, char *const *paths, char *const *metrics,
                                   const PlLoadedVersion *other, GError **error);

/** Keeps the functions that match @patterns, which may be NULL. If one version is then about one function,
 * and the other comes from a table that names none, that table is about the same. */
gboolean pl_cli_match_versions(PlLoadedVersion *old, PlLoadedVersion *new, char *const *patterns,
                               GError **error);

/** Infers the contracts of @version, unless it has them. */
gboolean pl_cli_infer_version(PlLoadedVersion *version, char *const *metrics, GError **error);

/** Loads the totals of the profiles at @paths, unless @version is a law file. With @patterns it has none. */
gboolean pl_cli_load_version_totals(PlLoadedVersion *version, char *const *paths, char *const *metrics,
                                    char *const *patterns, GError **error);
