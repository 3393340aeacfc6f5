#include "capture/inspect/dialects.h"

#include "capture/inspect/feature_kinds.h"
#include "capture/inspect/fortran_types.h"
#include "capture/inspect/library_types.h"
#include "capture/inspect/rust_types.h"
#include "capture/languages/rows.h"

static gboolean add_length(PlPlanBuilder *builder, const PlValue *value, const char *name)
{
    return pl_library_type_add_length(builder, value, name) || pl_add_text_feature(builder, value, name);
}

/* It also serves the languages that have none of their own. */
static const PlDialect c_and_cxx = {
    .is_opaque = pl_library_type_is_opaque,
    .add_length = add_length,
    .add_type = pl_add_class_feature,
    .follow = pl_library_type_follow,
    .unwrap = pl_library_type_unwrap,
    .is_like_c = TRUE,
};

const PlDialect *pl_dialect_of(Dwarf_Die *function)
{
    const PlLanguage *language = pl_die_language(function);
    return language == &pl_rust      ? &pl_rust_dialect
           : language == &pl_fortran ? &pl_fortran_dialect
                                     : &c_and_cxx;
}
