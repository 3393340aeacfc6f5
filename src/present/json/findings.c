#include "present/json/findings.h"

#include "data/law/text.h"

#include <math.h>

enum { SHARE_DIGITS = 3 };

static json_t *place_json(const PlPortion *portion)
{
    return portion ? json_pack("{s:s, s:s*, s:o*}", "function", portion->name, "line", portion->line, "calls",
                               portion->calls ? json_integer((json_int_t)portion->calls) : NULL)
                   : NULL;
}

static json_t *finding_json(const PlFinding *finding)
{
    static const char *const sources[] = {
        [PL_GROWTH_UNKNOWN] = NULL, [PL_GROWTH_WITHIN_RUN] = "calls", [PL_GROWTH_ACROSS_RUNS] = "runs"
    };
    const PlAccount *account = finding->account;
    return json_pack(
        "{s:s, s:s*, s:s*, s:f, s:o*, s:o*, s:s*, s:s*, s:o*, s:o*}", "function", account->function,
        "location", account->location, "inside", finding->library_call ? finding->library_call->name : NULL,
        "share", pl_round_digits(finding->share, SHARE_DIGITS), "power",
        isnan(finding->power) ? NULL : json_real(finding->power), "passes",
        json_real(pl_round_digits(finding->passes, SHARE_DIGITS)), "growth_from", sources[finding->source],
        "size", finding->source == PL_GROWTH_ACROSS_RUNS ? finding->across.size : NULL, "place",
        place_json(finding->place), "caller", place_json(finding->caller));
}

json_t *pl_findings_json(const GArray *findings)
{
    json_t *array = json_array();
    for (guint i = 0; i < findings->len; i++)
        json_array_append_new(array, finding_json(&g_array_index(findings, PlFinding, i)));
    return array;
}
