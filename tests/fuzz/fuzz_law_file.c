/* Any bytes must give an error that names its place, or laws that write and read back as the same text,
 * and whose growth can be put into words. */
#include "data/law/file.h"
#include "data/law/file_text.h"
#include "data/law/growth.h"

#include <stdint.h>
#include <string.h>

static char *canonical_text(const PlLawFile *file)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < file->contracts->len; i++) {
        g_autofree char *contract = pl_contract_text(file->contracts->pdata[i]);
        g_string_append(text, contract);
    }
    return g_string_free(text, FALSE);
}

static PlLawFile *must_parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    PlLawFile *file = pl_law_file_parse("written", text, strlen(text), &error);
    g_assert_no_error(error);
    return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PlLawFile) file = pl_law_file_parse("input", (const char *)data, size, &error);
    if (!file) {
        g_assert_true(g_str_has_prefix(error->message, "input:") &&
                      g_utf8_validate(error->message, -1, NULL));
        return 0;
    }
    g_autofree char *first = canonical_text(file);
    g_autoptr(PlLawFile) again = must_parse(first);
    g_autofree char *second = canonical_text(again);
    g_assert_cmpstr(first, ==, second);
    for (guint i = 0; i < file->contracts->len; i++)
        g_array_unref(pl_law_growth(((const PlContract *)file->contracts->pdata[i])->law));

    g_autoptr(GPtrArray) none = pl_contract_array_new();
    g_autofree char *kept = pl_law_file_text(none, file->totals, file);
    pl_law_file_free(must_parse(kept));
    return 0;
}
