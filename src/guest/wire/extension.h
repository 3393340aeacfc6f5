/* SPDX-License-Identifier: MIT
 * extension.h: how an interpreter's functions get into a profile.
 *
 * The recorder patches a function that the interpreter calls once, at the right moment of its start-up.
 * There the agent loads the interpreter's extension, which then reports calls as regions do. To add a
 * language, write an extension and give it a row in capture/languages. */
#pragma once

#include "guest/wire/contexts.h"
#include "guest/wire/texts.h"

#include <perflaw.h>
#include <stdbool.h>

enum { PL_EXTENSION_VERSION = 3 };

/** The functions behind the macros of perflaw.h. */
typedef struct perflaw_gate_ PlRegionApi;

typedef struct {
    uint64_t version;
    const PlRegionApi *api; /* for all that follows begin() */
    /** The site for the function @name, defined at @location (or ""), or 0 if it is not to be recorded. */
    uint32_t (*site)(const char *name, PlNamedKind kind, const char *location);
    /** Tells of a function that no pattern can select, so that a mistyped one can be corrected. */
    void (*mention)(const char *name);
    /** Counts a call from the site @caller, or 0. Returns its id if it is being measured. */
    uint64_t (*begin)(uint32_t site, uint32_t caller);
    /** Stops the clocks of the call @id, as when a generator yields. Any thread may take it up again, which
     * it must do before it ends the call. */
    void (*suspend)(uint64_t id);
    void (*take_up)(uint64_t id);
    /** Whether calls of @site need no longer be reported, as the recorder has retired it or has ended. */
    bool (*is_retired)(uint32_t site);
    /** Says that some calls of @site are not counted, and whether that @hides_time in their callers'. */
    void (*miss_calls)(uint32_t site, bool hides_time);
    /** For a language that samples itself: this thread's stack of @sites, the innermost first, is about to
     * change. Returns the tick before which it need not be told again. NULL if no samples are wanted. */
    uint64_t (*sample)(const uint32_t *sites, uint32_t depth);
    /** The clock of calls. */
    uint64_t (*ticks)(void);
    /** Takes @ticks, such as a collector's pause, out of the call @id, which this thread is about to end. */
    void (*exclude)(uint64_t id, uint64_t ticks);
    /** Adds @bytes from the runtime's own heap to this thread's `alloc`. */
    void (*allocated)(uint64_t bytes);
    /** Where this thread's table of counters is kept, or NULL. For code that counts as a trampoline does
     * (slab.h), and calls begin() only if the table is NULL, the key differs or the countdown is at 0. */
    const void *(*counters)(void);
    /** Each followed by a newline. In any letter case, a selected function's own name, without its class,
     * ends in one of them. Empty if any function may be selected. */
    const char *endings;
    bool has_patterns; /* If not, the whole program is recorded. */
    bool keeps_probes; /* No function may be retired. */
    uint32_t metrics;  /* PL_METRIC_BIT of each */
} PlAgent;

#define PL_EXTENSION_ENTRY "perflaw_extension_start"

/** What an extension exports. Returns NULL, or else changes nothing and says why, in words that follow "as"
 * and name the fix. */
const char *perflaw_extension_start(const PlAgent *given);
