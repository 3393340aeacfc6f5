#include "present/terminal/fleet_info.h"

static void append_count(GString *text, const char *before, guint64 count, const char *noun)
{
    g_string_append_printf(text, "%s%" G_GUINT64_FORMAT " %s%s", before, count, noun, count == 1 ? "" : "s");
}

void pl_fleet_info_text(GString *text, const PlProfile *profile)
{
    const PlFleetSums *fleet = profile->fleet;
    append_count(text, "in all, over ", fleet->runs, "run");
    append_count(text, "\nmerged    ", fleet->profiles, "profile");
    append_count(text, " of ", fleet->hosts, "host");
    g_string_append_printf(text, "; the last started %s\n",
                           (const char *)g_hash_table_lookup(profile->facts, "last_started"));
    const char *key, *value;
    json_t *values, *uses;
    json_object_foreach (fleet->labels, key, values) {
        json_object_foreach (values, value, uses) {
            g_string_append_printf(text, "label     %s=%s", key, value);
            append_count(text, " in ", json_integer_value(uses), "profile");
            g_string_append_c(text, '\n');
        }
    }
}

json_t *pl_fleet_info_json(const PlProfile *profile)
{
    const PlFleetSums *fleet = profile->fleet;
    return fleet
               ? json_pack("{sI sI sI sO}", "profiles", (json_int_t)fleet->profiles, "hosts",
                           (json_int_t)fleet->hosts, "runs", (json_int_t)fleet->runs, "labels", fleet->labels)
               : NULL;
}
