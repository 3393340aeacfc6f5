#include "capture/inspect/follow.h"

#include "capture/inspect/library_types.h"

gboolean pl_value_follow(PlPlanBuilder *builder, const PlValue *value, PlValue *target)
{
    Dwarf_Die type = value->type;
    PlKind kind = pl_type_kind(&type);
    PlValue found = { 0 };
    if (kind == PL_KIND_RECORD
            ? !pl_library_type_follow(builder, value, &found)
            : (kind != PL_KIND_POINTER && kind != PL_KIND_REFERENCE) || !pl_type_of(&type, &found.type) ||
                  !pl_value_address(builder, value, 0, &found.address))
        return FALSE;
    found.origin = value->origin;
    if (kind != PL_KIND_REFERENCE && !pl_pointer_stands_for(&found.type))
        found.origin |= PL_ORIGIN_FIELD;
    *target = found;
    return TRUE;
}
