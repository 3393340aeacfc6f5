#include "present/json/excess.h"

#include "base/json.h"

json_t *pl_excess_json(PlExcess excess)
{
    return json_pack("{so* so* so*}", "expected", json_real(excess.expected), "value",
                     json_real(excess.value), "error", json_real(excess.error));
}

static json_t *calls_json(const PlFunctionTotal *function)
{
    return !function ? json_integer(0) : function->is_counted ? pl_number_json(function->calls) : NULL;
}

json_t *pl_comparison_json(const PlComparison *comparison)
{
    json_t *functions = json_array();
    g_autoptr(GPtrArray) changes = pl_largest_changes(comparison);
    for (guint i = 0; i < changes->len; i++) {
        const PlFunctionExcess *change = changes->pdata[i];
        json_array_append_new(
            functions,
            json_pack("{so so so so* so*}", "function", pl_text_json(pl_excess_function(change)->name), "own",
                      pl_excess_json(change->own), "total", pl_excess_json(change->total), "old_calls",
                      calls_json(change->old), "calls", calls_json(change->new)));
    }
    return json_pack("{so sb so* so so}", "metric", pl_text_json(comparison->new->metric), "same_input",
                     !comparison->other_input, "machine_ratio", json_real(comparison->machine.speed),
                     "excess", pl_excess_json(pl_excess_at(comparison, 0)->total), "functions", functions);
}
