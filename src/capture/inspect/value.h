/* value.h: a typed piece of the program's data as it stands at a call's entry, and the ways into it. */
#pragma once

#include "capture/inspect/hierarchy.h"
#include "capture/inspect/plan_builder.h"
#include "capture/inspect/types.h"

enum { PL_MAX_PIECES = 4 };

/** Bytes of a datum that lie in the low end of one read, such as a register. */
typedef struct {
    uint64_t offset, size;
    PlDraft draft;
} PlPiece;

typedef struct {
    Dwarf_Die type; /**< bare */
    /** With no pieces, it lies in memory at @address + @offset; otherwise @offset bytes into the pieces. */
    PlDraft address;
    uint64_t offset;
    guint piece_count;
    PlPiece pieces[PL_MAX_PIECES];
    unsigned first_bit, bits; /**< of a bit-field */
} PlDatum;

/** A datum with a name of its own: a parameter or a global. */
typedef struct {
    char *name;
    PlDatum datum;
    Dwarf_Die die; /**< the function's own entry for a parameter, if it has one */
} PlRoot;

/** An empty array of PlRoot. */
GArray *pl_roots_new(void);

/** The unsigned number of @size bytes, @offset bytes into @datum. */
gboolean pl_datum_bytes(PlCompiler *compiler, const PlDatum *datum, uint64_t offset, unsigned size,
                        PlField *field);

/** The value of a number or an enum. */
gboolean pl_datum_number(PlCompiler *compiler, const PlDatum *datum, PlField *field);

/** The address that the word @offset bytes into @datum holds. */
gboolean pl_datum_address(PlCompiler *compiler, const PlDatum *datum, uint64_t offset, PlDraft *address);

/** What a pointer, a reference, a smart pointer or an iterator leads to. Its type may be only declared. */
gboolean pl_datum_follow(PlCompiler *compiler, const PlDatum *datum, PlDatum *target);

/** The field or base @part of a record. */
gboolean pl_datum_part(PlCompiler *compiler, const PlDatum *record, Dwarf_Die *part, PlDatum *datum);

/** The field called @name, in @record, its bases or its anonymous members. */
gboolean pl_datum_field(PlCompiler *compiler, const PlDatum *record, const char *name, PlDatum *datum);

/** Element @index of an array, counting through all its dimensions. */
gboolean pl_datum_element(const PlDatum *array, uint64_t index, PlDatum *element);

/** The fields that @layer adds to the object @base. They are missing unless its dynamic type has them. */
gboolean pl_datum_layer(PlCompiler *compiler, const PlDatum *base, const PlLayer *layer, PlDatum *datum);

/** Makes @datum missing unless @condition, a PL_READ_IF_*, holds for @subject. */
void pl_datum_guard(PlCompiler *compiler, PlDatum *datum, PlRead condition, PlDraft subject);
