#include "present/report/html.h"

#include "present/report/data.h"
#include "present/report/graph.h"
#include "present/report/pack.h"
#include "present/report/paths.h"
#include "present/report/sample.h"

#include <math.h>
#include <string.h>

/* The samples of calls share what the rest of the page leaves of this. */
enum { PAGE_BYTES = 9000000, ELEMENT_BYTES = 64, LAW_DIGITS = 15 };
static const char DATA_MARK[] = "<!-- data -->";

/* page/index.html with its style sheet and scripts, from page.S. */
extern const char pl_html_page[];

/* Frees @packed. */
static void append_element(GString *page, const char *id, char *packed)
{
    g_string_append_printf(page, "<script type=\"text/plain\" id=\"%s\">%s</script>\n", id, packed);
    g_free(packed);
}

/* The features that it takes to show @law and compare it with @old, which may be NULL. */
static GPtrArray *needed_features(const PlLaw *law, const PlContract *old)
{
    GPtrArray *names = pl_law_features(law);
    if (old)
        g_ptr_array_extend_and_steal(names, pl_law_features(old->law));
    return names;
}

static void append_sample(GString *page, const char *prefix, guint index, GHashTable *by_function,
                          const PlLaw *law, const GPtrArray *needed, double bytes)
{
    const PlCalls *calls = g_hash_table_lookup(by_function, law->function);
    g_autofree char *id = g_strdup_printf("%s-%u", prefix, index);
    append_element(page, id,
                   pl_html_sample(calls, pl_column_find(calls->metrics, law->metric), needed,
                                  (size_t)fmax(0, bytes - ELEMENT_BYTES)));
}

/* Readers open the costliest functions first, so those get more room. */
static double claim_of_rank(guint rank)
{
    return 1 / sqrt(rank + 1);
}

static void append_samples(GString *page, const PlReport *report)
{
    /* The old calls are only a backdrop. */
    static const double OLD_SHARE = 0.25;
    const GPtrArray *contracts = report->version.contracts;
    const PlVersion *before = report->baseline ? &report->baseline->version : NULL;
    g_autoptr(GHashTable) old_laws = pl_contracts_by_subject(before ? before->contracts : NULL);
    g_autoptr(GHashTable) old_calls = pl_calls_by_function(before ? before->functions : NULL);
    g_autoptr(GHashTable) new_calls = pl_calls_by_function(report->version.functions);
    double claims = 0;
    for (guint i = 0; i < contracts->len; i++)
        claims += claim_of_rank(i);
    for (guint i = 0; i < contracts->len; i++) {
        const PlLaw *law = ((const PlContract *)contracts->pdata[i])->law;
        const PlContract *old = g_hash_table_lookup(old_laws, law);
        g_autoptr(GPtrArray) needed = needed_features(law, old);
        double start = (double)page->len, room = (PAGE_BYTES - start) * claim_of_rank(i) / claims;
        if (old && g_hash_table_contains(old_calls, law->function))
            append_sample(page, "old-calls", i, old_calls, law, needed, room * OLD_SHARE);
        append_sample(page, "calls", i, new_calls, law, needed, room - ((double)page->len - start));
        claims -= claim_of_rank(i);
    }
}

char *pl_report_html(const PlReport *report, GError **error)
{
    json_auto_t *data = pl_html_data(report);
    if (!pl_html_add_graph(data, report, error) || !pl_html_add_paths(data, report, error))
        return NULL;
    const char *mark = strstr(pl_html_page, DATA_MARK);
    GString *page = g_string_new_len(pl_html_page, mark - pl_html_page);
    append_element(page, "report", pl_html_pack(g_steal_pointer(&data), LAW_DIGITS));
    append_samples(page, report);
    return g_string_free(g_string_append(page, mark + strlen(DATA_MARK)), FALSE);
}
