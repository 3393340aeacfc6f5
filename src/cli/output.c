#include "cli/output.h"

#include "base/error.h"
#include "data/law/json.h"
#include "data/profile/profile.h"

#include <sys/stat.h>

void pl_cli_print_json(FILE *out, json_t *json)
{
    json_dumpf(json, out, PL_JSON_FLAGS);
    fputc('\n', out);
    json_decref(json);
}

static gboolean is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

gboolean pl_cli_check_output(const char *option, const char *path, char *const *inputs, GError **error)
{
    gboolean precious = path && pl_profile_sniff(path);
    for (; path && inputs && *inputs; inputs++)
        precious |= is_same_file(path, *inputs);
    return !precious ||
           pl_fail(error, "%s would replace %s, which is a profile or an input; name another file", option,
                   path);
}
