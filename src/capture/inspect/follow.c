#include "capture/inspect/follow.h"

#include "capture/inspect/dialect.h"

gboolean pl_is_reference(const PlPlanBuilder *builder, Dwarf_Die *type)
{
    PlKind kind = pl_type_kind(type);
    return kind == PL_KIND_REFERENCE || (kind == PL_KIND_POINTER && builder->dialect->is_reference &&
                                         builder->dialect->is_reference(type));
}

gboolean pl_value_follow(PlPlanBuilder *builder, const PlValue *value, PlValue *target)
{
    Dwarf_Die type = value->type;
    PlKind kind = pl_type_kind(&type);
    PlValue found = { 0 };
    if (kind == PL_KIND_RECORD
            ? !builder->dialect->follow || !builder->dialect->follow(builder, value, &found)
            : (kind != PL_KIND_POINTER && kind != PL_KIND_REFERENCE) || !pl_type_of(&type, &found.type) ||
                  !pl_value_address(builder, value, 0, &found.address))
        return FALSE;
    found.origin = value->origin;
    if (!pl_is_reference(builder, &type) && !pl_pointer_stands_for(&found.type))
        found.origin |= PL_ORIGIN_FIELD;
    *target = found;
    return TRUE;
}

gboolean pl_value_unwrap(PlPlanBuilder *builder, const PlValue *value, PlValue *content)
{
    Dwarf_Die type = value->type;
    return pl_type_kind(&type) == PL_KIND_RECORD && builder->dialect->unwrap &&
           builder->dialect->unwrap(builder, value, content);
}
