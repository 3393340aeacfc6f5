#include "present/report/sweep.h"

#include "base/json.h"
#include "base/names.h"
#include "data/profile/context.h"

#include <math.h>

enum { MOST_OTHERS = 12 };

/* Each run that has both is [its size, the total]. */
static json_t *runs_json(const PlCalls *totals, const char *size)
{
    const PlColumn *sizes = pl_column_find(totals->features, size);
    json_t *runs = json_array();
    for (size_t row = 0; sizes && row < totals->rows; row++) {
        if (sizes->values[row] > 0)
            json_array_append_new(
                runs, json_pack("[ff]", sizes->values[row], ceil(pl_calls_wall_time(totals)->values[row])));
    }
    return runs;
}

static void append_series(json_t *series, const PlLedger *ledger, const PlCalls *table,
                          const PlAccount *account, const GPtrArray *sizes, const char *own_size)
{
    g_autoptr(PlCalls) totals = pl_totals_across_runs(ledger, table, account);
    if (!totals)
        return;
    json_t *by_size = json_array();
    for (guint i = 0; i < sizes->len; i++)
        json_array_append_new(by_size, runs_json(totals, sizes->pdata[i]));
    json_array_append_new(series, json_pack("{so so* so}", "function", pl_text_json(account->function),
                                            "size", pl_text_json(own_size), "runs", by_size));
}

static int costliest_first(gconstpointer left, gconstpointer right)
{
    const PlAccount *a = left, *b = right;
    return a->ns != b->ns ? (a->ns < b->ns) - (a->ns > b->ns) : g_strcmp0(a->function, b->function);
}

json_t *pl_html_sweep(const PlLedger *ledger, const GArray *findings)
{
    const PlFinding *first = (const PlFinding *)findings->data, *end = first + findings->len;
    g_autoptr(GPtrArray) sizes = g_ptr_array_new();
    for (const PlFinding *finding = first; finding < end; finding++) {
        if (finding->across.size)
            pl_names_add(sizes, finding->across.size);
    }
    if (!sizes->len)
        return NULL;
    g_autoptr(PlCalls) table = pl_runs_table(ledger->runs);
    g_autoptr(GList) others = g_list_sort(g_hash_table_get_values(ledger->accounts), costliest_first);
    json_t *series = json_array();
    for (const PlFinding *finding = first; finding < end; finding++) {
        append_series(series, ledger, table, finding->account, sizes, finding->across.size);
        others = g_list_remove(others, finding->account);
    }
    size_t most = json_array_size(series) + MOST_OTHERS;
    for (const GList *each = others; each && json_array_size(series) < most; each = each->next)
        append_series(series, ledger, table, each->data, sizes, NULL);
    return json_pack("{so so}", "sizes", pl_texts_json(sizes), "series", series);
}
