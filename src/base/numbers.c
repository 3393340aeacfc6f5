#include "base/numbers.h"

#include <glib.h>
#include <math.h>
#include <string.h>

double pl_typed_number(const char *text)
{
    static const char prefixes[] = "kmg";
    char *end;
    double number = g_ascii_strtod(text, &end);
    const char *prefix = *end ? strchr(prefixes, g_ascii_tolower(*end)) : NULL;
    if (prefix) {
        gboolean is_binary = *++end == 'i';
        number *= pow(is_binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
        end += is_binary;
    }
    return g_ascii_isdigit(*text) && !*end && isfinite(number) ? number : NAN;
}

double pl_typed_duration(const char *text)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = { { "", 1e9 },     { "ms", 1e6 },   { "s", 1e9 },    { "m", 60e9 },
                  { "min", 60e9 }, { "h", 3600e9 }, { "d", 86400e9 } };
    char *end;
    double number = g_ascii_strtod(text, &end);
    for (size_t i = 0; i < G_N_ELEMENTS(units) && g_ascii_isdigit(text[*text == '.']); i++)
        if (g_ascii_strcasecmp(end + strspn(end, " "), units[i].name) == 0 && isfinite(number * units[i].ns))
            return number * units[i].ns;
    return NAN;
}

const char *pl_value_in_argument(const char *word)
{
    const char *equals = strchr(word, '=');
    return equals ? equals + 1 : word[0] == '-' && g_ascii_isalpha(word[1]) ? word + 2 : word;
}
