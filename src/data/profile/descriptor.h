/* descriptor.h: what a column of calls means. The recorder or an importer says so once, and no later stage
 * works it out from the column's name. */
#pragma once

#include <glib.h>

/* Profiles store the numbers of all these enums but the last. */
typedef enum {
    PL_ROLE_METRIC = 0,
    PL_ROLE_NUMBER = 1,
    PL_ROLE_LABEL = 2,
    PL_ROLE_CALLER = 3,       /**< A label: the function that made the call. */
    PL_ROLE_HAS_CALLEES = 4,  /**< 1 if the call's direct callees were totalled; a missing total is then 0. */
    PL_ROLE_CALLEE_CALLS = 5, /**< The column's name is the callee's. */
    PL_ROLE_CALLEE_TIME = 6,
    PL_ROLE_REFERENCE_LOOP = 7, /**< A fixed loop's time, which shows the core's speed. */
    PL_ROLES
} PlRole;

/** A feature is read from the program or the machine. The other roles tell of costs, callers and callees. */
static inline gboolean pl_role_is_feature(PlRole role)
{
    return role == PL_ROLE_NUMBER || role == PL_ROLE_LABEL || role == PL_ROLE_REFERENCE_LOOP;
}

/** The columns that analysis looks for. Wall time is what a profile's arcs and totals are in. The simulator's
 * clock is its instructions, so in its profiles they have that quantity, and all that is called ns holds
 * them. */
typedef enum {
    PL_QUANTITY_OTHER,
    PL_QUANTITY_WALL_TIME,
    PL_QUANTITY_THREADS,
    PL_QUANTITY_COMPILED, /**< 1 if a JIT compiler had fully optimised the code in which the call ended. */
    PL_QUANTITIES
} PlQuantity;

/** Where a feature comes from, and how it is derived. With none of these it is an argument. */
typedef enum {
    PL_ORIGIN_GLOBAL = 1 << 0,
    PL_ORIGIN_MACHINE = 1 << 1,
    PL_ORIGIN_FIELD = 1 << 2, /**< A member, an element, or what a pointer leads to. */
    PL_ORIGIN_UNION = 1 << 3, /**< On the way is a union's member that no tag shows to be live. */
    PL_ORIGIN_LENGTH = 1 << 4,
    PL_ORIGIN_SUM = 1 << 5,
    PL_ORIGIN_DISTANCE = 1 << 6,
    PL_ORIGIN_TYPE = 1 << 7,
    PL_ORIGIN_CAST = 1 << 8, /**< It is reached through a pointer that was cast. */
    /** It is no input of the call, but tells of its circumstances: its run, its place in that, or its end. */
    PL_ORIGIN_CONTEXT = 1 << 9,
    PL_ORIGIN_ORDER = 1 << 10, /**< It is the call's index. */
    PL_ORIGIN_FOOTPRINT =
        1 << 11, /**< It is the memory that the call read, of which some is no input of any size. */
} PlOrigin;

/** What the programmer's choice of a name suggests. */
typedef enum {
    PL_HINT_SIZE = 1 << 0,        /**< A field such as `count` or `kind`, on which cost often depends. */
    PL_HINT_CAPACITY = 1 << 1,    /**< Room, which follows size. */
    PL_HINT_SETTING = 1 << 2,     /**< It lies in a structure of options. */
    PL_HINT_CODE = 1 << 3,        /**< Its values name things, and have no order. */
    PL_HINT_BOOKKEEPING = 1 << 4, /**< A count of references, or a thread's id. */
    PL_HINT_HASH = 1 << 5,        /**< Or another number that only identifies something, as a file's does. */
    PL_HINT_RUNNING_TOTAL = 1 << 6,
} PlNameHint;

/** A plain value: its strings are interned. */
typedef struct {
    PlRole role;
    PlQuantity quantity;
    const char *unit;         /**< Of a metric: "ns", "B" or "". NULL for a feature. */
    gboolean is_noisy;        /**< The machine touches it, so equal calls give unequal values. */
    gboolean follows_speed;   /**< A metric that grows when the machine is slower. */
    gboolean may_be_negative; /**< Of a metric that is not one of perflaw's own, so no profile has it. */
    double resolution;        /**< The step in which it is measured; 0 if not known. */
    gboolean is_per_run;      /**< It is the same for all calls of one run. */
    gboolean is_known_at_end; /**< and not when the call starts */
    PlOrigin origin;

    /* These follow from a feature's name, and are not stored. See guess.h. */
    PlNameHint hints;
    guint steps, wrappers; /**< The fields, indices and further operands in it; the len(), * and the like. */
    const char *member;    /**< The last member on its path, with its dot, or NULL. */
    const char *ends[2];   /**< The features between which it is the distance, or NULL. */
} PlDescriptor;

/** Whether the caller chose the feature's value, whereas a field or a global is whatever memory held. */
static inline gboolean pl_is_argument(const PlDescriptor *feature)
{
    return !(feature->origin & (PL_ORIGIN_GLOBAL | PL_ORIGIN_MACHINE | PL_ORIGIN_FIELD | PL_ORIGIN_CONTEXT));
}

/** Whether the metric is a length of time. Others, such as cycles, may follow the machine's speed too. */
static inline gboolean pl_is_duration(const PlDescriptor *metric)
{
    return g_strcmp0(metric->unit, "ns") == 0;
}
