#include "base/error.h"
#include "cli/commands.h"
#include "cli/pushing.h"
#include "data/fleet/tables.h"

#include <errno.h>
#include <stdio.h>

static char *ttl, *cluster;
static gboolean removes, only_prepares, prints_schema;
static PlPushOptions settings;

static const GOptionEntry options[] = {
    PL_TTL_OPTION(&ttl),
    PL_NO_ARGUMENTS_OPTION(&settings.hides_arguments),
    { "remove", 0, 0, G_OPTION_ARG_NONE, &removes, "Remove each file once the engine has it", NULL },
    { "unfinished", 0, 0, G_OPTION_ARG_NONE, &settings.takes_unfinished,
      "Also push profiles whose recorder was stopped short", NULL },
    { "prepare", 0, 0, G_OPTION_ARG_NONE, &only_prepares, "Only create the tables, and drop what has expired",
      NULL },
    { "cluster", 0, 0, G_OPTION_ARG_STRING, &cluster, "Create the tables as shards of this cluster", "NAME" },
    { "print-schema", 0, 0, G_OPTION_ARG_NONE, &prints_schema, "Only print the SQL that creates the tables",
      NULL },
    { 0 },
};

typedef struct {
    guint stored, known, refused;
    guint64 calls;
} Tally;

static void settle(PlPushed *file, Tally *tally)
{
    tally->stored += file->outcome == PL_PUSH_STORED;
    tally->known += file->outcome == PL_PUSH_KNOWN;
    if (removes && file->outcome != PL_PUSH_NOT_DONE && remove(file->path) != 0 && errno != ENOENT)
        pl_fail(&file->refusal, "%s is stored, but cannot be removed: %s", file->path, g_strerror(errno));
    if (file->refusal) {
        tally->refused++;
        pl_cli_fail(file->refusal);
        g_clear_error(&file->refusal);
    }
}

static gboolean push_all(PlEngine *engine, char *const *paths, Tally *tally, GError **error)
{
    guint total = g_strv_length((char **)paths);
    gboolean is_up = TRUE;
    for (guint first = 0; first < total && is_up; first += PL_MOST_PUSHED_AT_ONCE) {
        PlPushed files[PL_MOST_PUSHED_AT_ONCE];
        guint count = MIN(total - first, PL_MOST_PUSHED_AT_ONCE);
        for (guint i = 0; i < count; i++)
            files[i] = (PlPushed){ .path = paths[first + i] };
        pl_cli_progress("Pushing: %u of %u done", first, total);
        is_up = pl_fleet_push(engine, files, count, settings, &tally->calls, error);
        for (guint i = 0; i < count; i++)
            settle(&files[i], tally);
    }
    return is_up;
}

static int push(PlEngine *engine, char *const *paths)
{
    g_autoptr(GError) error = NULL;
    Tally tally = { 0 };
    gboolean is_done = push_all(engine, paths, &tally, &error);
    if (tally.stored)
        pl_cli_say("stored %u profile%s, with %" G_GUINT64_FORMAT " calls", tally.stored,
                   tally.stored == 1 ? "" : "s", tally.calls);
    if (tally.known)
        pl_cli_say("%u profile%s there already, and stay%s as first pushed", tally.known,
                   tally.known == 1 ? " was" : "s were", tally.known == 1 ? "s" : "");
    if (!is_done)
        pl_cli_say("%s\nRun the same command again to store the rest; nothing will count twice.",
                   error->message);
    return is_done && !tally.refused ? PL_EXIT_OK : PL_EXIT_FAILED;
}

static gboolean check_operands(char **operands, char **program, GError **error)
{
    if (program || !operands[0] || !pl_is_url(operands[0]))
        return pl_fail(error,
                       "push takes a URL and then profiles: `perflaw push clickhouse://HOST:PORT/DATABASE "
                       "calls.perflaw`");
    for (char **path = operands + 1; *path; path++)
        if (pl_is_url(*path))
            return pl_fail(error, "push takes one URL, and after it only files");
    return !operands[1] || !(only_prepares || prints_schema) ||
           pl_fail(error, "--prepare and --print-schema push nothing; leave out the profiles");
}

static int run(char **operands, char **program)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PlFleetUrl) url =
        check_operands(operands, program, &error) && pl_cli_parse_ttl(ttl, &settings.ttl_days, &error)
            ? pl_cli_parse_push_url(operands[0], &error)
            : NULL;
    if (!url)
        return pl_cli_fail(error);
    if (prints_schema) {
        g_autoptr(GPtrArray) statements = pl_fleet_schema(url->database, cluster, TRUE);
        for (guint i = 0; i < statements->len; i++)
            printf("%s%s;\n", i ? "\n" : "", (const char *)statements->pdata[i]);
        return PL_EXIT_OK;
    }
    g_autoptr(PlEngine) engine = pl_engine_new(url, &error);
    if (!engine || !pl_fleet_prepare(engine, cluster, &error))
        return pl_cli_fail(error);
    gboolean is_tidy = pl_cli_drop_expired(engine);
    if (only_prepares)
        return is_tidy ? PL_EXIT_OK : PL_EXIT_FAILED;
    return push(engine, operands[1] ? operands + 1 : (char *[]){ PL_DEFAULT_PROFILE, NULL });
}

const PlCommand pl_cmd_push = {
    .name = "push",
    .summary = "Store profiles in ClickHouse, to read a whole fleet's as one input",
    .operands = "URL [PROFILE...]",
    .description = "Stores each PROFILE, by default calls.perflaw, and creates the tables if need be. URL is "
                   "clickhouse://HOST:PORT/DATABASE, with the port of the HTTP interface, or clickhouses:// "
                   "for TLS. Labels after "
                   "a ? are added to the profiles' own. A profile is seen whole or not at all, and counts "
                   "once however often it is "
                   "pushed.\n"
                   "The URL is then an input of `info`, `infer`, `check`, `diff`, `explain`, `graph` and "
                   "`report`. There, "
                   "`?LABEL=VALUE&since=2h&until=1h` selects profiles.\n"
                   "Credentials come from CLICKHOUSE_USER and CLICKHOUSE_PASSWORD, or from ~/.netrc. The "
                   "programs' arguments are "
                   "stored, unless `--no-arguments` is given.",
    .examples =
        "# Store a recording, with a label\n"
        "perflaw push 'clickhouse://localhost/perf?version=1.5' calls.perflaw\n"
        "# Judge a canary\n"
        "perflaw diff 'clickhouse://localhost/perf?version=1.4' 'clickhouse://localhost/perf?version=1.5'\n"
        "# Set up one server of a cluster\n"
        "perflaw push --prepare --cluster main clickhouse://localhost/perf",
    .options = options,
    .run = run,
};
