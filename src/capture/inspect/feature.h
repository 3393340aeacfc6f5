/* feature.h: a function's features, and how each is worked out from the values that the agent reads. */
#pragma once

#include "data/profile/descriptor.h"
#include "guest/wire/reads.h"

#include <glib.h>
#include <math.h>

/** PL_UNTYPED is a whole register, which is missing where it is as large as an address. */
typedef enum { PL_UNSIGNED, PL_SIGNED, PL_UNTYPED, PL_FLOAT, PL_EXTENDED } PlEncoding;

/** A number within one read. */
typedef struct {
    guint read, high_read; /**< The second holds the exponent of a PL_EXTENDED, and is otherwise the same. */
    uint8_t first_bit, bits;
    PlEncoding encoding;
    double factor;
} PlField;

/** The sum of its fields, each times its factor, over @divisor, plus @offset. Features of one name are
 * alternatives: the first that is not missing counts. */
typedef struct {
    char *name;
    PlOrigin origin;
    GArray *fields; /**< PlField */
    double divisor, offset;
    GHashTable *enumerators; /**< Name by value, for an enum; otherwise NULL. */
    gboolean is_vtable;      /**< Its one field is the location of a vtable, which names a type. */
} PlFeature;

typedef struct {
    GArray *reads;       /**< PlRead */
    GArray *bounds;      /**< uint64_t, for PL_READ_IF_AMONG. */
    GPtrArray *features; /**< PlFeature * */
    GArray *thresholds;  /**< double: constants that the function compares with. */
    char *left_out;      /**< What the search had no room for, in words; or NULL. */
    char *location;      /**< "file:line", or NULL. */
    guint8 result_bits;  /**< Of the integer that the function returns; 0 if it returns none. */
    gboolean result_is_signed;
    gboolean has_debug_information, is_unoptimised, may_be_inlined;
} PlFeaturePlan;

PlFeature *pl_feature_new(const char *name, PlOrigin origin);
void pl_feature_free(PlFeature *feature);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlFeature, pl_feature_free)

/** An empty table for a feature's `enumerators`. Of two names for one value, it keeps the first. */
GHashTable *pl_enumerators_new(void);
void pl_enumerators_add(GHashTable *enumerators, uint64_t value, const char *name);

/** NAN if any read that it needs is missing. */
double pl_feature_value(const PlFeature *feature, const uint64_t *values);

/** Most features are one integer, and the recorder works out hundreds for each call. This form lies in one
 * place. */
typedef struct {
    uint16_t read;
    uint8_t first_bit, bits; /**< The second is 0 for any other feature. */
    gboolean is_signed;
} PlInteger;

PlInteger pl_feature_as_integer(const PlFeature *feature);

static inline double pl_integer_value(PlInteger integer, const uint64_t *values)
{
    unsigned unused = 64 - integer.bits;
    uint64_t word = values[integer.read] >> integer.first_bit << unused;
    return values[integer.read] == PL_MISSING ? NAN
           : integer.is_signed                ? (double)((int64_t)word >> unused)
                                              : (double)(word >> unused);
}

/** The exact integer in the one field of an enum or a vtable. */
uint64_t pl_feature_key(const PlFeature *feature, const uint64_t *values);

PlFeaturePlan *pl_feature_plan_new(void);
void pl_feature_plan_free(PlFeaturePlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlFeaturePlan, pl_feature_plan_free)
